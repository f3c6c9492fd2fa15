// The interface that every dashboard page implements, the context in which pages are rendered, and their URLs.

import { type Child, createContext } from "hono/jsx";
import type { Services } from "../platform/config/env.ts";
import { pagePaths } from "../platform/config/pages.ts";
import type { PageQuery } from "../platform/db/page.ts";
import type { FieldLabels } from "./form-errors.ts";
import type { FormValues } from "./form-input.ts";

export type Section = "overview" | "review" | "drafts" | "jobs" | "tasks" | "debates" | "spend" | "admin";

/** The author recorded for changes made in the dashboard. Only the admin key can sign in. */
export const DASHBOARD_AUTHOR = "admin";

export interface PageRequest {
  services: Services;
  url: URL;
  /** The path parameters `:name` (a valid skill name) and `:id`. Each is empty if the route does not have it. */
  name: string;
  id: string;
  /** The query parameters, without empty ones. */
  query: Record<string, string | undefined>;
  pagination: PageQuery;
  /** The submitted values, if the page is being shown again because its form was rejected. */
  rejectedForm?: FormValues;
  /** In a multi-step form, the content of the next step, as returned by the action that has just run. */
  nextStep?: Child;
}

export interface PageView {
  title: string;
  section?: Section;
  /** Makes the browser poll for updates. */
  autoRefresh?: boolean;
  body: Child;
}

/** What happens after a form succeeds. The default is a redirect to the same page. */
export interface ActionResult {
  redirect?: string;
  notice?: string;
  /** Shown above the page in this response only, for secrets that must not go into a cookie or a URL. */
  oneTimeContent?: Child;
  /** The next step of a multi-step form, such as a preview. It is passed to the page's view in this response only. */
  nextStep?: Child;
  /** A file for the browser to save. The page stays as it is. */
  download?: { name: string; type: string; body: ReadableStream };
}

export type FormAction = (request: PageRequest, form: FormValues) => Promise<ActionResult>;

/** One page with its forms. A form posts to its own page, so a rejected form can be shown again with its values. */
export interface DashboardPage {
  path: string;
  view(request: PageRequest): Promise<PageView>;
  /** The handler of each form, keyed by the value of the form's hidden `intent` field. */
  actions?: Record<string, FormAction>;
}

/** The request state that is available to every component. */
export interface RenderState {
  url: URL;
  /** Whether a model is configured. */
  hasModel: boolean;
  rejectedForm?: FormValues;
  /** The names of the rejected form's invalid fields. */
  invalidFields?: PropertyKey[];
  /** Collects the labels of the rejected form's fields as they are rendered, for use in the error message. */
  fieldLabels?: FieldLabels;
}

export const RenderContext = createContext<RenderState>({ url: new URL("http://localhost"), hasModel: false });

type QueryParams = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: QueryParams): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

export const paths = {
  ...pagePaths,
  skillTab: (name: string, tab: string, query: QueryParams = {}): string =>
    withQuery(tab ? `${pagePaths.skill(name)}/${tab}` : pagePaths.skill(name), query),
  /** The Versions tab, showing the diff that ends at `version`. */
  version: (name: string, version: number, layer?: string | null): string =>
    paths.skillTab(name, "versions", { to: version, layer }),
  jobs: (query: QueryParams): string => withQuery("/jobs", query),
  draft: (id: string): string => `/drafts/${encodeURIComponent(id)}`,
  spend: (query: QueryParams): string => withQuery("/spend", query),
  /** The table of a job's results, with a row for each case and a column for each check. */
  grid: (jobId: string, query: QueryParams = {}): string => withQuery(`${pagePaths.job(jobId)}/grid`, query),
  /** The outputs of an eval. Here, a run is one execution of the skill on one case. */
  evalRuns: (jobId: string, query: QueryParams = {}): string => withQuery(`${pagePaths.job(jobId)}/runs`, query),
  /** The outputs of an optimiser run. */
  outputs: (jobId: string, query: QueryParams = {}): string => withQuery(`${pagePaths.job(jobId)}/outputs`, query),
};
