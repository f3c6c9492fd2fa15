// A simulated model for the arena. A text's quality is the number after "q", as in "Reply q7".
import { message } from "./fake-model.ts";

export function candidatesIn(user) {
  return Array.from(user.matchAll(/<candidate label="(\w+)">([\s\S]*?)<\/candidate>/g), ([, label, text]) => ({
    label,
    text,
  }));
}

export const isBallot = ({ fields }) => fields.includes("winner");
export const qualityOf = (text) => Number(/q(\d+)/.exec(text)?.[1] ?? 0);

export function voteFor({ label, text }, more = {}) {
  return { quote: text, reason: `It says ${text}.`, winner: label, ...more };
}

/** Picks the highest quality, and the first candidate in a tie. */
export function fairBallot({ user }, more = {}) {
  return voteFor(candidatesIn(user).toSorted((a, b) => qualityOf(b.text) - qualityOf(a.text))[0], more);
}

export const GUIDE = "https://example.org/guide";

export function searchResult(content) {
  return [
    { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: "how experts do it" } },
    { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content },
  ];
}

export const page = (url) => ({
  type: "web_search_result",
  url,
  title: "A guide",
  encrypted_content: "abc",
  page_age: null,
});

export function searchReply(content, stop_reason = "end_turn", web_search_requests = 1) {
  const usage = { input_tokens: 1000, output_tokens: 100, server_tool_use: { web_search_requests } };
  return message("", { content, stop_reason, usage });
}

export const cited = (text, url) => ({ type: "text", text, citations: [{ type: "web_search_result_location", url }] });
