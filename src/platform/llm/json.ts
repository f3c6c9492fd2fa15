export const THINKING_END = "</think>";
/** Where a JSON object, or a list of objects, begins. A brace in prose, as in {name}, does not match. */
const OPENING = /\{\s*["}]|\[\s*\{/g;
const CLOSING_FOR: Record<string, string> = { "{": "}", "[": "]" };

/** A reply without the reasoning that some servers leave at its start. Reasoning that never ends leaves nothing. */
export function withoutThinking(text: string): string {
  if (!text.trimStart().startsWith("<think>")) return text;
  const end = text.indexOf(THINKING_END);
  return end < 0 ? "" : text.slice(end + THINKING_END.length).trimStart();
}

/** The place just past the bracket that closes the one at `start`, or null if none does. */
function endOf(text: string, start: number): number | null {
  const awaited: string[] = [];
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === "\\" ? 1 : 0;
    else if (character in CLOSING_FOR) awaited.push(CLOSING_FOR[character] as string);
    else if (character === "}" || character === "]") {
      if (awaited.pop() !== character) return null;
      if (awaited.length === 0) return at + 1;
    }
  }
  return null;
}

/**
 * The outermost pieces of a text that look like JSON, whether they stand alone, in a code fence or in prose. Null if
 * one of them never closes: neither its inner parts nor what came before it can stand in for it.
 */
export function jsonPassages(text: string): string[] | null {
  const opening = new RegExp(OPENING);
  let passages: string[] = [];
  for (let from = 0; ; ) {
    opening.lastIndex = from;
    const start = opening.exec(text)?.index;
    // Where the server's chat template opened the reasoning, only its end shows in the reply.
    if (text.slice(from, start).includes(THINKING_END)) passages = [];
    if (start === undefined) return passages;
    const end = endOf(text, start);
    if (end === null) return null;
    passages.push(text.slice(start, end));
    from = end;
  }
}

/** Only a quotation mark that JSON could go on from ends a string. */
const STRING_OR_LAST_COMMA = /(:\s*)?"((?:[^"\\]|\\.|"(?!\s*[,:}\]]|\s+"))*)"|,(?=\s*[}\]])/gs;

/**
 * Parses a passage, forgiving the slips that change no value: a bare line break in a string, a bare quotation mark
 * in a field's text, and a comma too many.
 */
export function parsePassage(passage: string): unknown {
  const mended = (_found: string, colon = "", text?: string): string => {
    // In a list, such a mark more likely stands between two entries.
    const bare = colon ? /\\.|[\n\r\t"]/gs : /\\.|[\n\r\t]/gs;
    const escaped = text?.replace(bare, (found) => (found.length > 1 ? found : JSON.stringify(found).slice(1, -1)));
    return escaped === undefined ? "" : `${colon}"${escaped}"`;
  };
  return JSON.parse(passage.replace(STRING_OR_LAST_COMMA, mended));
}
