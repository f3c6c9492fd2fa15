import type { Child } from "hono/jsx";
import type { Services } from "../platform/config/env.ts";
import type { PageQuery } from "../platform/db/page.ts";
import type { Typed } from "./typed.ts";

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
