import { type Child, createContext } from "hono/jsx";
import type { Services } from "../platform/config/env.ts";
import { pages } from "../platform/config/pages.ts";
import type { PageQuery } from "../platform/db/page.ts";
import type { FormValues } from "./form-input.ts";

export type Section = "overview" | "review" | "drafts" | "jobs" | "tasks" | "debates" | "keys";

/** Whoever signs in holds the admin key, and the history calls them this. */
export const ADMIN = "admin";

export interface PageRequest {
  services: Services;
  url: URL;
  /** The path's `:name`, which is a valid skill name, and its `:id`. Empty where the path has none. */
  name: string;
  id: string;
  /** Without the values that are empty. */
  query: Record<string, string | undefined>;
  pagination: PageQuery;
  /** What a form held, if it has just been refused. */
  rejectedForm?: FormValues;
}

export interface PageView {
  title: string;
  section?: Section;
  /** The browser keeps the page up to date. */
  autoRefresh?: boolean;
  body: Child;
}

/** What follows a form. By default it is the same page again. */
export interface ActionResult {
  redirect?: string;
  notice?: string;
  /** Stands above the page in this one answer, for what must not be stored or put in an address. */
  oneTimeContent?: Child;
}

export type FormAction = (request: PageRequest, form: FormValues) => Promise<ActionResult>;

/** One page with its forms. A form posts to its own page, so a refusal can show the form again as it was. */
export interface DashboardPage {
  path: string;
  view(request: PageRequest): Promise<PageView>;
  actions?: Record<string, FormAction>;
}

/** What any component may need to know of the request. */
export interface Scene {
  url: URL;
  hasModel: boolean;
  rejectedForm?: FormValues;
}

export const RenderContext = createContext<Scene>({ url: new URL("http://localhost"), hasModel: false });

export type QueryParams = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: QueryParams): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

export const paths = {
  ...pages,
  skillTab: (name: string, tab: string, query: QueryParams = {}): string =>
    withQuery(tab ? `${pages.skill(name)}/${tab}` : pages.skill(name), query),
  version: (name: string, to: number, layer?: string | null): string => paths.skillTab(name, "versions", { to, layer }),
  draft: (id: string): string => `/drafts/${encodeURIComponent(id)}`,
  outputs: (jobId: string, query: QueryParams = {}): string => withQuery(`${pages.job(jobId)}/outputs`, query),
};
