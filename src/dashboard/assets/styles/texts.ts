/** Stored texts: outputs, redlines, diffs and a skill with its rules. */
export const texts = /* css */ `
.text, .diff > div, .source > div, .edits span { white-space: pre-wrap; }
.text { padding: 12px 14px; border-radius: 8px; background: var(--well); font-size: 14.5px; line-height: 1.65; }
del, ins { padding: 1px 2px; border-radius: 3px; box-decoration-break: clone; }
del { background: color-mix(in srgb, var(--bad) 13%, var(--card)); color: var(--bad); text-decoration-thickness: 1px; }
ins { background: color-mix(in srgb, var(--good) 15%, var(--card)); color: var(--good); text-decoration-thickness: 1px; text-underline-offset: 3px; }
del + ins { margin-left: 2px; }
.edits > li { display: flex; justify-content: space-between; gap: 16px; padding: 8px 0; border-top: 1px solid var(--line); font-size: 14px; }
.edits > li:first-child { padding-top: 0; border: 0; }
.edits a { flex: none; max-width: 35%; overflow: hidden; font-size: 13px; text-overflow: ellipsis; white-space: nowrap; }

.diff { padding: 6px 0; border: 1px solid var(--line); border-radius: 8px; font: 13px/1.7 var(--mono); }
.diff > div { position: relative; padding: 0 12px 0 30px; }
.diff > div::before { position: absolute; left: 11px; font-weight: 700; }
.diff :is(.same, .gap) { color: var(--muted); }
.diff .added { background: color-mix(in srgb, var(--good) 10%, var(--card)); }
.diff .removed { background: color-mix(in srgb, var(--bad) 8%, var(--card)); }
.diff .added::before { content: "+" / ""; color: var(--good); }
.diff .removed::before { content: "−" / ""; color: var(--bad); }
.diff ins { background: color-mix(in srgb, var(--good) 26%, var(--card)); color: var(--ink); }
.diff del { background: color-mix(in srgb, var(--bad) 22%, var(--card)); color: var(--ink); }

.source { font-size: 14.5px; line-height: 1.65; }
.source .front { margin-bottom: 4px; padding: 10px 12px; border-radius: 8px; background: var(--well); color: var(--muted); font: 12.5px/1.6 var(--mono); }
.source .blank { height: 10px; }
.source .head { font-weight: 650; }
.source .rule { margin: 6px 0; padding: 7px 12px; border-left: 3px solid var(--accent); border-radius: 0 8px 8px 0; background: color-mix(in srgb, var(--accent) 7%, var(--card)); }
.snippet { display: flex; align-items: start; gap: 8px; padding: 12px 12px 12px 14px; border-radius: 8px; background: var(--well); }
.snippet pre { flex: 1; white-space: pre-wrap; word-break: normal; }
.snippet button { flex: none; min-height: 28px; padding: 0 10px; font-size: 12.5px; }
`;
