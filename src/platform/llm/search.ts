import type { ContentBlock, ContentBlockParam, Message } from "@anthropic-ai/sdk/resources/messages";
import type { Failure, ModelRequest, Outcome } from "./request.ts";

export interface Source {
  url: string;
  title: string;
}

/** What one call with web search gave. */
export interface SearchTurn {
  /** The model's words, with the address of each cited page after the passage that cites it. */
  text: string;
  /** The pages that the searches really returned. */
  sources: Source[];
  /** A search that fails is reported inside a 200, by a code. */
  errors: string[];
  /** The reply as it came, if the provider paused it. */
  paused: ContentBlockParam[] | null;
}

const MAX_SEARCHES = 3;
const MAX_TURNS = 3;

function citedText(block: ContentBlock): string {
  if (block.type !== "text") return "";
  const urls = (block.citations ?? []).flatMap((cited) =>
    cited.type === "web_search_result_location" ? cited.url : [],
  );
  return block.text + [...new Set(urls)].map((url) => ` [${url}]`).join("");
}

export function readSearchTurn({ content, stop_reason }: Message): SearchTurn {
  const results = content.flatMap((block) =>
    block.type === "web_search_tool_result" ? [block.content ?? []].flat() : [],
  );
  return {
    text: content.map(citedText).join("").toWellFormed(),
    sources: results.flatMap((result) =>
      // Sources become links, so only web addresses pass.
      "url" in result && /^https?:\/\//i.test(result.url) ? { url: result.url, title: result.title } : [],
    ),
    errors: results.flatMap((result) => ("error_code" in result ? result.error_code : [])),
    paused: stop_reason === "pause_turn" ? (content as ContentBlockParam[]) : null,
  };
}

export type SearchResult = ({ ok: true } & Pick<SearchTurn, "text" | "sources">) | { ok: false; failure: Failure };

/**
 * Lets a model search the web, and gives its notes with the pages that were found, which may be none. A paused turn
 * goes on in a call of its own, so that each is reserved, settled and journalled like any other.
 */
export async function searchWeb(
  tryAsk: (turn: number, request: ModelRequest<SearchTurn>) => Promise<Outcome<SearchTurn>>,
  request: Omit<ModelRequest, "schema" | "search" | "validate">,
): Promise<SearchResult> {
  const turns: SearchTurn[] = [];
  for (;;) {
    const soFar = turns.flatMap(({ paused }) => paused ?? []);
    const outcome = await tryAsk(turns.length + 1, { ...request, search: { maxUses: MAX_SEARCHES, soFar } });
    if (!outcome.ok) return outcome;
    turns.push(outcome.value);
    if (!outcome.value.paused) break;
    if (turns.length === MAX_TURNS) {
      return { ok: false, failure: { kind: "cut", message: `The web search had not ended after ${MAX_TURNS} turns.` } };
    }
  }
  const sources = [...new Map(turns.flatMap((turn) => turn.sources).map((page) => [page.url, page])).values()];
  const errors = [...new Set(turns.flatMap((turn) => turn.errors))];
  if (sources.length === 0 && errors.length > 0) {
    return { ok: false, failure: { kind: "unreadable", message: `The web search failed (${errors.join(", ")}).` } };
  }
  return { ok: true, text: turns.map(({ text }) => text).join("\n"), sources };
}
