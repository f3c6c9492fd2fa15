// Connects a command to its server: the remote server at WHETSTONE_URL, or a local server for the data folder.

import { resolve } from "node:path";
import { type Api, createApi, type SkillView, WhetstoneError } from "../client/index.ts";
import { redactedRootCause } from "../lib/errors.ts";
import { SECOND } from "../lib/time.ts";
import { connectToDataFolder } from "./local/attach.ts";
import { DEFAULT_FOLDER, DEFAULT_SERVE_URL } from "./local/paths.ts";
import { CliError, commandHint } from "./output.ts";

export interface Server {
  api: Api;
  /**
   * The server's origin, or "local" for a data folder. In `.whetstone.json`, the record of the last push or pull with
   * this server is stored under this name.
   */
  name: string;
  /** True for the server at WHETSTONE_URL. Apps may be using that server, so a change there can affect other people. */
  isShared: boolean;
  /** An embedded server runs only while commands use it, and does only the work that they request. */
  isEmbedded: boolean;
  /** The URL of a page of the dashboard. */
  pageUrl(page: string): string;
  /** The page's URL for printing, followed by a note if the user must run `whetstone serve` before opening it. */
  pageUrlWithHint(page: string): string;
}

/** One command's access to its server. It connects to the server, or starts one, only when `server()` is called. */
export class Session {
  /** The server's URL, from WHETSTONE_URL. Undefined if the command works on a local data folder. */
  readonly url: string | undefined;
  /** The absolute path of the data folder. */
  readonly folder: string;
  #server: Promise<Server> | undefined;
  /** Tells an embedded server that this command has finished with it. Undefined for any other server. */
  #releaseEmbeddedServer: (() => Promise<void>) | undefined;

  constructor({ data }: { data?: string }) {
    this.url = data === undefined ? process.env.WHETSTONE_URL?.trim() || undefined : undefined;
    this.folder = resolve(data ?? DEFAULT_FOLDER);
  }

  /** With `callsModel: false`, the command may use a running local server whose model settings differ from its own. */
  server({ callsModel = true } = {}): Promise<Server> {
    this.#server ??= this.url ? this.#connectRemote(this.url) : this.#connectLocal(callsModel);
    return this.#server;
  }

  async close(): Promise<void> {
    await this.#releaseEmbeddedServer?.();
  }

  async #connectRemote(url: string): Promise<Server> {
    const key = process.env.WHETSTONE_KEY;
    if (!key) throw new CliError("WHETSTONE_URL is set, but WHETSTONE_KEY is not. Set it to that server's admin key.");
    const api = createApi({ url, key });
    const { origin } = new URL(url);
    const pageUrl = (page: string): string => origin + page;
    return { api, name: origin, isShared: true, isEmbedded: false, pageUrl, pageUrlWithHint: pageUrl };
  }

  async #connectLocal(callsModel: boolean): Promise<Server> {
    const { url, key, release } = await connectToDataFolder(this.folder, callsModel);
    this.#releaseEmbeddedServer = release;
    const isEmbedded = Boolean(release);
    // An embedded server will have exited before anyone opens the link, so link to the URL of `whetstone serve`.
    const pageUrl = (page: string): string => (isEmbedded ? DEFAULT_SERVE_URL : url) + page;
    const link = (page: string): string => pageUrl(page) + (isEmbedded ? ` (after ${commandHint("serve")})` : "");
    return {
      api: createApi({ url, key }),
      name: "local",
      isShared: false,
      isEmbedded,
      pageUrl,
      pageUrlWithHint: link,
    };
  }
}

export function nullIfNotFound<Result>(call: Promise<Result>): Promise<Result | null> {
  return call.catch((error: unknown) => {
    if (error instanceof WhetstoneError && error.status === 404) return null;
    throw error;
  });
}

export async function requireServerSkill(api: Api, name: string): Promise<SkillView> {
  const live = await nullIfNotFound(api("GET /skills/{name}", { params: { name } }));
  if (live) return live;
  throw new CliError(`"${name}" has no version on the server. Check the name, or push it.`);
}

/** Fetches all the items of a paginated list. */
export async function fetchAll<Item>(
  fetchPage: (query: {
    cursor: string | null;
    limit: number;
  }) => Promise<{ items: Item[]; next_cursor: string | null }>,
): Promise<Item[]> {
  const all: Item[] = [];
  let cursor: string | null = null;
  do {
    const { items, next_cursor } = await fetchPage({ cursor, limit: 200 });
    all.push(...items);
    cursor = next_cursor;
  } while (cursor);
  return all;
}

/** Calls the server's health endpoint. Returns an error message, or null if it is healthy. */
export async function fetchHealthError(url: string): Promise<string | null> {
  try {
    const response = await fetch(new URL("/health", url), { signal: AbortSignal.timeout(10 * SECOND) });
    const { status, detail } = Object(await response.json().catch(() => null)) as Record<string, string>;
    if (response.ok && status === "ok") return null;
    return detail ?? `${response.url} returned status ${response.status}, and does not look like a Whetstone server.`;
  } catch (error) {
    return `${url} could not be reached: ${redactedRootCause(error)}`;
  }
}
