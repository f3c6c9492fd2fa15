/** The palette, the type and the frame of every page. */
export const base = /* css */ `
:root {
  color-scheme: light dark;
  --page: light-dark(#f7f6f3, #121413);
  --card: light-dark(#ffffff, #1a1d1c);
  --well: light-dark(#f5f4f0, #222625);
  --line: light-dark(#e5e3dd, #2e3332);
  --edge: light-dark(#aeaba2, #5b6361);
  --ink: light-dark(#1c1f1e, #e9ecea);
  --muted: light-dark(#5f6461, #a0a8a5);
  --accent: light-dark(#0d6b64, #5fd0c1);
  --on-accent: light-dark(#ffffff, #0b1f1c);
  --good: light-dark(#14663a, #7bd8a0);
  --bad: light-dark(#a9261c, #ff9d92);
  --doubt: light-dark(#7d5200, #eec26a);
  --busy: light-dark(#1d55b0, #93bbff);
  --ask: light-dark(#6538b5, #c4abff);
  --mono: ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "DejaVu Sans Mono", "Noto Sans CJK KR", monospace;
  --gutter: max(16px, 3vw, calc(50vw - 580px));
}
* { box-sizing: border-box; margin: 0; min-width: 0; }
[hidden] { display: none !important; }
body {
  background: var(--page); color: var(--ink);
  font: 15px/1.55 Inter, system-ui, "Apple SD Gothic Neo", "Malgun Gothic", "Noto Sans CJK KR", sans-serif;
  word-break: keep-all; overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
}
h1 { font-size: 27px; line-height: 1.2; font-weight: 650; letter-spacing: -0.022em; }
h1.long { font-size: 21px; line-height: 1.35; letter-spacing: -0.012em; }
h2 { font-size: 16px; font-weight: 620; letter-spacing: -0.008em; }
h3 { font-size: 13px; font-weight: 600; color: var(--muted); }
a { color: var(--accent); text-decoration-thickness: 1px; text-underline-offset: 3px; }
strong { font-weight: 600; }
ul, ol { padding: 0; list-style: none; }
code, pre { font: 13px/1.6 var(--mono); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
main:focus-visible { outline: none; }
.muted { color: var(--muted); }
.hint { color: var(--muted); font-size: 13px; font-weight: 400; }
.unseen, .skip:not(:focus) { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
.skip:focus { position: absolute; z-index: 1; margin: 8px; padding: 8px 12px; background: var(--card); }

.top {
  display: flex; align-items: center; gap: 0 28px; padding: 0 var(--gutter);
  background: var(--card); border-bottom: 1px solid var(--line);
}
.brand {
  display: flex; flex: none; align-items: center; gap: 9px; height: 54px;
  color: var(--ink); font-size: 16px; font-weight: 650; letter-spacing: -0.015em; text-decoration: none;
}
.top form { flex: none; margin-left: auto; }
.top nav, .tabs { position: relative; display: flex; gap: 22px; overflow-x: auto; scrollbar-width: none; }
.top nav a, .tabs a {
  display: flex; flex: none; align-items: center; gap: 6px; height: 54px;
  color: var(--muted); font-size: 14px; font-weight: 500; text-decoration: none; outline-offset: -2px;
}
.tabs { box-shadow: inset 0 -1px var(--line); margin-top: -8px; }
.tabs a { height: 42px; }
:is(.top nav, .tabs) a:is(:hover, [aria-current]) { color: var(--ink); }
:is(.top nav, .tabs) a[aria-current] { box-shadow: inset 0 -2px var(--accent); }
.count { padding: 0 6px; border-radius: 9px; background: var(--ask); color: var(--card); font-size: 12px; font-weight: 600; }
main { padding: 30px var(--gutter) 72px; }
main > :not(:last-child) { margin-bottom: 20px; }
main.alone { display: grid; gap: 8px; max-width: 420px; margin: 12vh auto 0; padding: 16px; }
.stale::after {
  content: "Whetstone is not answering, so this page may be out of date. Trying again.";
  position: fixed; inset: auto 0 0; padding: 8px 16px; background: var(--doubt); color: var(--card); text-align: center;
}

@media (max-width: 800px) {
  .top { flex-wrap: wrap; }
  .top nav { order: 1; width: 100%; }
  .top nav, .tabs { gap: 18px; padding-right: 28px; mask: linear-gradient(to left, transparent, #000 28px); }
  .top nav a { height: 40px; }
  .brand { height: 48px; }
  main { padding-top: 20px; }
  h1 { font-size: 23px; }
  h1.long { font-size: 19px; }
}
`;
