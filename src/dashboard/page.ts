import { type Child, createContext } from "hono/jsx";
import type { Services } from "../platform/config/env.ts";
import { pages } from "../platform/config/pages.ts";
import type { PageQuery } from "../platform/db/page.ts";
import type { Typed } from "./form-input.ts";

export type Section = "overview" | "review" | "drafts" | "jobs" | "tasks" | "debates" | "keys";

/** Whoever signs in holds the admin key, and the history calls them this. */
export const ADMIN = "admin";

export interface Visit {
  services: Services;
  url: URL;
  /** The path's `:name`, which is a valid skill name, and its `:id`. Empty where the path has none. */
  name: string;
  id: string;
  /** Without the values that are empty. */
  query: Record<string, string | undefined>;
  page: PageQuery;
  /** What a form held, if it has just been refused. */
  refused?: Typed;
}

export interface View {
  title: string;
  section?: Section;
  /** The browser keeps the page up to date. */
  live?: boolean;
  body: Child;
}

/** What follows a form. By default it is the same page again. */
export interface Outcome {
  to?: string;
  notice?: string;
  /** Stands above the page in this one answer, for what must not be stored or put in an address. */
  once?: Child;
}

export type Action = (visit: Visit, typed: Typed) => Promise<Outcome>;

/** One page with its forms. A form posts to its own page, so a refusal can show the form again as it was. */
export interface Screen {
  path: string;
  view(visit: Visit): Promise<View>;
  actions?: Record<string, Action>;
}

/** What any component may need to know of the request. */
export interface Scene {
  url: URL;
  hasModel: boolean;
  refused?: Typed;
}

export const SceneContext = createContext<Scene>({ url: new URL("http://localhost"), hasModel: false });

export type Query = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: Query): string {
  const filled = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return filled.length > 0 ? `${path}?${new URLSearchParams(filled)}` : path;
}

export const paths = {
  ...pages,
  skillTab: (name: string, tab: string, query: Query = {}): string =>
    withQuery(tab ? `${pages.skill(name)}/${tab}` : pages.skill(name), query),
  version: (name: string, to: number, layer?: string | null): string => paths.skillTab(name, "versions", { to, layer }),
  draft: (id: string): string => `/drafts/${encodeURIComponent(id)}`,
  outputs: (jobId: string, query: Query = {}): string => withQuery(`${pages.job(jobId)}/outputs`, query),
};
