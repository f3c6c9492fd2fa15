import type { FC } from "hono/jsx";
import type { Segment } from "../../lib/diff/edit.ts";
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

export const Segments: FC<{ of: Segment[] }> = ({ of }) => (
  <>{of.map(({ op, text }) => (op === "keep" ? text : op === "add" ? <ins>{text}</ins> : <del>{text}</del>))}</>
);

/** A text with what a person struck out and put in. */
export const Redline: FC<{ of: Segment[] }> = ({ of }) => (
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
