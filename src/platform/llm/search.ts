// Runs a model call with web search. The provider may pause a long search, which is then resumed in another turn.
// A failure of kind `cut` means that the search did not finish, and `unreadable` that it gave no usable result.

import type { ModelFailure, ModelRequest, ModelResult } from "./request.ts";

export interface WebSource {
  url: string;
  title: string;
}

/** The result of one call with web search. Job journals store this type, so its field names must not change. */
export interface SearchTurn {
  /** The model's text, with the URL of each cited page after the passage that cites it. */
  text: string;
  /** The pages that the searches returned, whether or not the text cites them. */
  sources: WebSource[];
  /** The error codes of failed searches, which do not fail the call. */
  errors: string[];
  /** If the provider paused the turn, the opaque content blocks to send back to resume the turn. */
  paused: unknown[] | null;
}

const MAX_SEARCHES_PER_TURN = 3;
const MAX_TURNS = 3;

export type SearchResult = ({ ok: true } & Pick<SearchTurn, "text" | "sources">) | { ok: false; failure: ModelFailure };

/**
 * Lets a model search the web, and returns its text with any pages that were found. A paused turn resumes in a
 * separate call, so that each turn's cost is reserved and settled, and its result journalled, as for any other call.
 */
export async function searchWeb(
  tryAsk: (turn: number, request: ModelRequest<SearchTurn>) => Promise<ModelResult<SearchTurn>>,
  request: Omit<ModelRequest, "schema" | "search" | "validate">,
): Promise<SearchResult> {
  const turns: SearchTurn[] = [];
  for (;;) {
    const resumeFrom = turns.flatMap(({ paused }) => paused ?? []);
    const result = await tryAsk(turns.length + 1, {
      ...request,
      search: { maxUses: MAX_SEARCHES_PER_TURN, resumeFrom },
    });
    if (!result.ok) return result;
    turns.push(result.value);
    if (!result.value.paused) break;
    if (turns.length === MAX_TURNS) {
      return {
        ok: false,
        failure: { kind: "cut", message: `The web search was still unfinished after ${MAX_TURNS} turns.` },
      };
    }
  }
  const sources = [...new Map(turns.flatMap((turn) => turn.sources).map((page) => [page.url, page])).values()];
  const errors = [...new Set(turns.flatMap((turn) => turn.errors))];
  if (sources.length === 0 && errors.length > 0) {
    return { ok: false, failure: { kind: "unreadable", message: `The web search failed (${errors.join(", ")}).` } };
  }
  return { ok: true, text: turns.map(({ text }) => text).join("\n"), sources };
}
