import type { FC } from "hono/jsx";
import { type DiffSegment, measureEdit, toSegments } from "../../lib/diff/word-diff.ts";
import { ago } from "../format.ts";

/** Lets the browser pick Korean glyphs, and a screen reader a Korean voice. */
export function langOf(text: string): "ko" | undefined {
  return /\p{Script=Hangul}/u.test(text.slice(0, 500)) ? "ko" : undefined;
}

/** A stored text, with its line breaks. */
export const Text: FC<{ children: string }> = ({ children }) => (
  <div class="text" dir="auto" lang={langOf(children)}>
    {children}
  </div>
);

export const Segments: FC<{ of: DiffSegment[] }> = ({ of }) => (
  <>{of.map(({ op, text }) => (op === "keep" ? text : op === "add" ? <ins>{text}</ins> : <del>{text}</del>))}</>
);

/** A text with what a person struck out and put in. */
export const Redline: FC<{ of: DiffSegment[] }> = ({ of }) => (
  <div class="text" dir="auto" lang={langOf(of.map(({ text }) => text.slice(0, 50)).join(""))}>
    <Segments of={of} />
  </div>
);

export const When: FC<{ at: string }> = ({ at }) => (
  <time datetime={at} title={`${at.slice(0, 10)} ${at.slice(11, 16)} UTC`}>
    {ago(at)}
  </time>
);

/** Something to paste elsewhere. The script shows the button. */
export const Snippet: FC<{ children: string }> = ({ children }) => (
  <div class="snippet">
    <pre>{children}</pre>
    <button type="button" data-copy hidden>
      Copy
    </button>
  </div>
);

export const Bullets: FC<{ of: string[] }> = ({ of }) => (
  <ul class="bullets">
    {of.map((item) => (
      <li lang={langOf(item)}>{item}</li>
    ))}
  </ul>
);

/** Words are compared in this much changed text. The rest shows as whole lines. */
const MAX_COMPARED = 30_000;
/** Past this share, marks on single words are only noise. */
const MOSTLY_REWRITTEN = 0.7;
/** A longer block gets one sign for all its lines. */
const MAX_SIGNED_LINES = 200;
const KINDS: Record<string, Block["kind"] | undefined> = { " ": "same", "-": "removed", "+": "added", "@": "gap" };

interface Block {
  kind: "same" | "removed" | "added" | "gap";
  text: string;
  words?: DiffSegment[];
}

function blocksOf(diff: string): Block[] {
  const blocks: Block[] = [];
  // The first three lines name the two texts and the first hunk.
  for (const line of diff.split(/\r?\n/).slice(3)) {
    const kind = KINDS[line.charAt(0)];
    const last = blocks.at(-1);
    if (kind && last?.kind === kind) last.text += `\n${line.slice(1)}`;
    else if (kind) blocks.push({ kind, text: kind === "gap" ? "⋯" : line.slice(1) });
  }
  let room = MAX_COMPARED;
  blocks.forEach((removed, index) => {
    const added = blocks[index + 1];
    if (removed.kind !== "removed" || added?.kind !== "added") return;
    room -= removed.text.length + added.text.length;
    const edit = room >= 0 && measureEdit(removed.text, added.text);
    if (!edit || edit.ratio > MOSTLY_REWRITTEN) return;
    const segments = toSegments(removed.text, added.text, edit.runs);
    removed.words = segments.filter(({ op }) => op !== "add");
    added.words = segments.filter(({ op }) => op !== "remove");
  });
  return blocks;
}

/** Lines that were compared word by word stay together, since a change can span them. */
function lineByLine(block: Block): Block[] {
  const lines = block.text.split("\n");
  return block.words || lines.length > MAX_SIGNED_LINES ? [block] : lines.map((text) => ({ ...block, text }));
}

/** A unified diff, with the changed words marked. */
export const Diff: FC<{ of: string }> = ({ of }) =>
  of === "" ? (
    <p class="muted">The texts are the same.</p>
  ) : (
    <div class="diff">
      {blocksOf(of)
        .flatMap(lineByLine)
        .map(({ kind, text, words }) => (
          <div class={kind} lang={langOf(text)}>
            {(kind === "added" || kind === "removed") && <span class="visually-hidden">{kind}: </span>}
            {words ? <Segments of={words} /> : text}
            {"\n"}
          </div>
        ))}
    </div>
  );
