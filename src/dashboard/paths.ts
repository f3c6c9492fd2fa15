import { pages } from "../platform/config/pages.ts";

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
