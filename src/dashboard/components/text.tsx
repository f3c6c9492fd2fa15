// Components that display text: plain text, diffs, timestamps and copyable snippets.

import type { FC } from "hono/jsx";
import { type DiffSegment, measureEdit, toSegments } from "../../lib/diff/word-diff.ts";
import { timeAgo } from "../format.ts";

/** The language is detected from this many characters at the start of a text. */
const LANGUAGE_SAMPLE_CHARS = 500;
/** For a diff, the language is detected from this many characters of each segment, so that no segment dominates. */
const SEGMENT_SAMPLE_CHARS = 50;

/** The `lang` attribute for a text, so that Korean text gets Korean glyphs and, in a screen reader, a Korean voice. */
export function langOf(text: string): "ko" | undefined {
  return /\p{Script=Hangul}/u.test(text.slice(0, LANGUAGE_SAMPLE_CHARS)) ? "ko" : undefined;
}

/** A block of plain text, such as a draft, with its line breaks preserved. */
export const Text: FC<{ children: string }> = ({ children }) => (
  <div class="text" dir="auto" lang={langOf(children)}>
    {children}
  </div>
);

export const DiffSegments: FC<{ segments: DiffSegment[] }> = ({ segments }) => (
  <>{segments.map(({ op, text }) => (op === "keep" ? text : op === "add" ? <ins>{text}</ins> : <del>{text}</del>))}</>
);

/** A text with a person's deletions and insertions marked inline. */
export const InlineDiff: FC<{ segments: DiffSegment[] }> = ({ segments }) => (
  <div class="text" dir="auto" lang={langOf(segments.map(({ text }) => text.slice(0, SEGMENT_SAMPLE_CHARS)).join(""))}>
    <DiffSegments segments={segments} />
  </div>
);

export const Timestamp: FC<{ at: string }> = ({ at }) => (
  <time datetime={at} title={`${at.slice(0, 10)} ${at.slice(11, 16)} UTC`}>
    {timeAgo(at)}
  </time>
);

/** A button that copies exactly `text`. The button stays hidden until assets/copy.js has run. */
export const CopyButton: FC<{ text: string; label?: string }> = ({ text, label = "Copy" }) => (
  <button type="button" data-copy={JSON.stringify(text)} data-label={label} aria-live="polite">
    {label}
  </button>
);

/** A command or a secret, with a copy button. */
export const Snippet: FC<{ children: string }> = ({ children }) => (
  <div class="snippet">
    <pre>{children}</pre>
    <CopyButton text={children} />
  </div>
);

export const Bullets: FC<{ items: string[] }> = ({ items }) => (
  <ul class="bullets">
    {items.map((item) => (
      <li lang={langOf(item)}>{item}</li>
    ))}
  </ul>
);

/** Only this much changed text gets a word-level diff. The rest is shown as whole lines. */
const MAX_WORD_DIFF_CHARS = 30_000;
/** Above this edit ratio, highlighting individual words is only noise. */
const MAX_EDIT_RATIO_FOR_WORD_DIFF = 0.7;
/** A block of a diff with more lines than this is rendered as one element, with a single + or − sign. */
const MAX_LINES_TO_SPLIT = 200;
const KIND_BY_LINE_PREFIX: Record<string, DiffBlock["kind"] | undefined> = {
  " ": "same",
  "-": "removed",
  "+": "added",
  "@": "gap",
};

interface DiffBlock {
  /** A gap stands for the unchanged lines that are omitted between two hunks. */
  kind: "same" | "removed" | "added" | "gap";
  text: string;
  /** The block's word-level diff, if one was computed. */
  wordDiff?: DiffSegment[];
}

function parseDiff(diff: string): DiffBlock[] {
  const blocks: DiffBlock[] = [];
  // Skip the two file headers and the first hunk header.
  for (const line of diff.split(/\r?\n/).slice(3)) {
    const kind = KIND_BY_LINE_PREFIX[line.charAt(0)];
    const last = blocks.at(-1);
    if (kind && last?.kind === kind) last.text += `\n${line.slice(1)}`;
    else if (kind) blocks.push({ kind, text: kind === "gap" ? "⋯" : line.slice(1) });
  }
  // Add a word-level diff wherever a removed block is directly followed by an added one.
  let charsLeft = MAX_WORD_DIFF_CHARS;
  blocks.forEach((removed, index) => {
    const added = blocks[index + 1];
    if (removed.kind !== "removed" || added?.kind !== "added") return;
    charsLeft -= removed.text.length + added.text.length;
    const edit = charsLeft >= 0 && measureEdit(removed.text, added.text);
    if (!edit || edit.ratio > MAX_EDIT_RATIO_FOR_WORD_DIFF) return;
    const segments = toSegments(removed.text, added.text, edit.runs);
    removed.wordDiff = segments.filter(({ op }) => op !== "add");
    added.wordDiff = segments.filter(({ op }) => op !== "remove");
  });
  return blocks;
}

/** A block with a word-level diff is not split, because a change can span its lines. */
function splitIntoLines(block: DiffBlock): DiffBlock[] {
  const lines = block.text.split("\n");
  return block.wordDiff || lines.length > MAX_LINES_TO_SPLIT ? [block] : lines.map((text) => ({ ...block, text }));
}

/** A unified diff, with the changed words highlighted. */
export const Diff: FC<{ diff: string }> = ({ diff }) =>
  diff === "" ? (
    <p class="muted">The texts are the same.</p>
  ) : (
    <div class="diff">
      {parseDiff(diff)
        .flatMap(splitIntoLines)
        .map(({ kind, text, wordDiff }) => (
          <div class={kind} lang={langOf(text)}>
            {(kind === "added" || kind === "removed") && <span class="visually-hidden">{kind}: </span>}
            {wordDiff ? <DiffSegments segments={wordDiff} /> : text}
            {"\n"}
          </div>
        ))}
    </div>
  );
