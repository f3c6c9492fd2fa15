import { resolve } from "node:path";
import { type Api, createApi, type SkillView, WhetstoneError } from "../client/index.ts";
import { rootCause } from "../lib/errors.ts";
import { SECOND } from "../lib/time.ts";
import { attach } from "./local/attach.ts";
import { DEFAULT_FOLDER, SERVE_URL } from "./local/paths.ts";
import { Failure } from "./output.ts";

export interface Server {
  api: Api;
  /** Its address, or "local" for a data folder. A file's base is remembered under this name. */
  name: string;
  /** Reached by WHETSTONE_URL, so that apps may depend on it. */
  isShared: boolean;
  /** It runs only while commands use it, and does only the work that they ask for. */
  isEmbedded: boolean;
  /** A link to a page of the dashboard. */
  link(page: string): string;
}

/** What every command is given. The server is reached, or started, only when a command asks for it. */
export class Session {
  /** Set unless the command works on a local data folder. */
  readonly url: string | undefined;
  readonly folder: string;
  #server: Promise<Server> | undefined;
  #release: (() => Promise<void>) | undefined;

  constructor({ data }: { data?: string }) {
    this.url = data === undefined ? process.env.WHETSTONE_URL?.trim() || undefined : undefined;
    this.folder = resolve(data ?? DEFAULT_FOLDER);
  }

  /** A command that starts no model call says so, and can then share a local server that has other model settings. */
  server({ callsModel = true } = {}): Promise<Server> {
    this.#server ??= this.url ? this.#remote(this.url) : this.#local(callsModel);
    return this.#server;
  }

  async close(): Promise<void> {
    await this.#release?.();
  }

  async #remote(url: string): Promise<Server> {
    const key = process.env.WHETSTONE_KEY;
    if (!key) throw new Failure("WHETSTONE_URL is set, but WHETSTONE_KEY is not. Set it to that server's admin key.");
    const api = createApi({ url, key });
    const { origin } = new URL(url);
    return { api, name: origin, isShared: true, isEmbedded: false, link: (page) => origin + page };
  }

  async #local(callsModel: boolean): Promise<Server> {
    const { url, key, release } = await attach(this.folder, callsModel);
    this.#release = release;
    // An embedded server is gone by the time that anyone follows a link.
    const link = (page: string): string => (release ? `${SERVE_URL}${page} (after whetstone serve)` : url + page);
    return { api: createApi({ url, key }), name: "local", isShared: false, isEmbedded: Boolean(release), link };
  }
}

/** Null where the server has no such thing. */
export function unlessMissing<Answer>(call: Promise<Answer>): Promise<Answer | null> {
  return call.catch((error: unknown) => {
    if (error instanceof WhetstoneError && error.status === 404) return null;
    throw error;
  });
}

export async function liveVersionOf(api: Api, name: string): Promise<SkillView> {
  const live = await unlessMissing(api("GET /skills/{name}", { params: { name } }));
  if (live) return live;
  throw new Failure(`"${name}" has no version on the server. Check the name, or push it.`);
}

/** Every item of a list, however many pages it has. */
export async function allOf<Item>(
  page: (query: { cursor: string | null; limit: number }) => Promise<{ items: Item[]; next_cursor: string | null }>,
): Promise<Item[]> {
  const all: Item[] = [];
  let cursor: string | null = null;
  do {
    const { items, next_cursor } = await page({ cursor, limit: 200 });
    all.push(...items);
    cursor = next_cursor;
  } while (cursor);
  return all;
}

/** Why the server at `url` is not a healthy Whetstone, or null if it is one. */
export async function healthFault(url: string): Promise<string | null> {
  try {
    const response = await fetch(new URL("/health", url), { signal: AbortSignal.timeout(10 * SECOND) });
    const { status, detail } = Object(await response.json().catch(() => null)) as Record<string, string>;
    if (response.ok && status === "ok") return null;
    return detail ?? `${response.url} answered with status ${response.status}, and not as Whetstone does.`;
  } catch (error) {
    return `${url} could not be reached: ${rootCause(error)}`;
  }
}
