/** Cards, lists, tables, badges and notices. */
export const blocks = /* css */ `
.stack { display: flex; flex-direction: column; gap: 20px; }
.stack.tight { gap: 14px; }
.stack:empty, .buttons:empty { display: none; }
.columns { display: grid; grid-template-columns: 1fr 350px; gap: 20px; align-items: start; }
@media (min-width: 901px) {
  .columns:has(> .side + *) { grid-template-rows: auto 1fr; }
  .columns > .side:not(:last-child) { grid-row: span 2; }
}
.halves { display: grid; grid-template-columns: 1fr 1fr; gap: 20px; align-items: start; }
.heading, .row { display: flex; justify-content: space-between; align-items: start; gap: 10px 16px; }
.heading { flex-wrap: wrap; align-items: center; }
.heading > :first-child { display: grid; flex: 1 1 220px; gap: 5px; }
.above { color: var(--muted); font-size: 13px; font-weight: 500; }
.above a { text-decoration: none; }
.title, .buttons { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
.title { gap: 6px 12px; }
.card, .stats { background: var(--card); border: 1px solid var(--line); border-radius: 12px; box-shadow: 0 1px 2px #0000000a; }
.card { padding: 20px; }
.aside { flex: none; font-size: 13px; }
body:has([data-refused]) .unsent { display: none; }

.stats { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; overflow: hidden; }
.stats > div { padding: 16px 20px; box-shadow: -1px 0 var(--line), 0 -1px var(--line); }
.stats dt { color: var(--muted); font-size: 13px; font-weight: 500; }
.value { font-size: 25px; font-weight: 620; letter-spacing: -0.02em; line-height: 1.4; }
.value a { color: inherit; text-decoration: none; }
.value small { color: var(--muted); font-size: 14px; font-weight: 450; letter-spacing: 0; }
meter { display: block; width: 100%; height: 6px; margin-top: 7px; appearance: none; background: var(--line); border-radius: 3px; }
meter::-webkit-meter-bar { height: 6px; border: 0; background: var(--line); }
meter::-webkit-meter-optimum-value { background: var(--accent); }
meter::-moz-meter-bar { background: var(--accent); }
.better { color: var(--good); }
.poorer { color: var(--bad); }

.rows > li { display: grid; gap: 8px; padding: 12px 0; border-top: 1px solid var(--line); }
.rows > li:first-child { padding-top: 0; border: 0; }
.rows > li:last-child { padding-bottom: 0; }
.row > .buttons { flex: none; max-width: 50%; justify-content: end; }
.name { color: var(--ink); font-weight: 520; text-decoration: none; }
a.name:hover { color: var(--accent); text-decoration: underline; }
.facts { display: block; color: var(--muted); font-size: 13px; font-weight: 400; }
.facts > :not(:last-child)::after { content: " · "; margin: 0 2px; }
.bullets { display: grid; gap: 6px; padding-left: 18px; list-style: disc; }
.bullets ::marker { color: var(--edge); }
.empty { display: grid; gap: 4px; justify-items: center; padding: 26px 16px; border-radius: 8px; background: var(--well); text-align: center; }
.empty p { max-width: 52ch; color: var(--muted); font-size: 14px; }
.filter { position: relative; display: flex; gap: 6px; overflow-x: auto; scrollbar-width: none; }
.filter a { flex: none; padding: 5px 12px; border-radius: 16px; color: var(--muted); font-size: 13px; font-weight: 500; text-decoration: none; outline-offset: -2px; }
.filter a:hover { background: var(--line); color: var(--ink); }
.filter a[aria-current] { background: var(--ink); color: var(--card); }

.skills > li { grid-template-columns: 1fr 130px 180px; align-items: center; gap: 8px 20px; padding: 16px 0; }
.skills .name { font-size: 16px; font-weight: 600; }
.skills .editing { text-align: right; }
.skills .value { font-size: 21px; line-height: 1.25; }
.timeline > li { position: relative; padding: 0 0 18px 22px; border: 0; }
.timeline > li::before, .timeline > li:not(:last-child)::after { content: ""; position: absolute; }
.timeline > li::before { top: 7px; left: 0; width: 10px; height: 10px; border: 2px solid var(--edge); border-radius: 50%; box-sizing: border-box; }
.timeline > li:not(:last-child)::after { inset: 21px auto -3px 4px; width: 2px; background: var(--line); }
.timeline > li:has([aria-current])::before { border-color: var(--accent); background: var(--accent); }

summary { position: relative; padding: 2px 0 2px 18px; list-style: none; color: var(--muted); font-size: 14px; font-weight: 500; cursor: pointer; }
summary::-webkit-details-marker { display: none; }
summary::before { content: ""; position: absolute; top: 10px; left: 1px; width: 5px; height: 5px; border: solid; border-width: 0 1.5px 1.5px 0; rotate: -45deg; }
[open] > summary::before { rotate: 45deg; }
summary:hover { color: var(--ink); }
details > .stack { padding-top: 12px; }
.rounds > details { padding: 10px 0; border-top: 1px solid var(--line); scroll-margin-top: 12px; }
.rounds > details:first-child { padding-top: 0; border: 0; }
.rounds > details > .stack { padding: 12px 0 8px 18px; }
.abreast { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 20px; align-items: start; }
.card .abreast { column-gap: 40px; }
.abreast th a { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; font-weight: 400; overflow-wrap: anywhere; }
.abreast td { width: 70px; }
.scroll { position: relative; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 8px 0 8px 16px; border-top: 1px solid var(--line); text-align: right; white-space: nowrap; }
th:first-child { padding-left: 0; text-align: left; font-weight: 500; white-space: normal; }
thead th { padding-top: 0; border: 0; color: var(--muted); font-size: 12.5px; font-weight: 500; }

.badge, .notice { --tone: var(--muted); --wash: color-mix(in srgb, var(--tone) 10%, var(--card)); background: var(--wash); }
.badge {
  display: inline-flex; flex: none; align-items: center; gap: 5px; padding: 1px 9px; border: 1px solid transparent; border-radius: 12px;
  color: var(--tone); font-size: 12.5px; font-weight: 560; letter-spacing: 0; white-space: nowrap;
}
.notice { display: flex; gap: 10px; padding: 11px 16px; border: 1px solid color-mix(in srgb, var(--tone) 30%, var(--card)); border-radius: 10px; }
.notice > div { flex: 1; white-space: pre-line; }
.notice::before { color: var(--tone); font-weight: 700; }
:is(.badge, .notice):not(.plain)::before { content: var(--sign) / ""; flex: none; }
:is(.badge, .notice).good { --tone: var(--good); --sign: "✓"; }
:is(.badge, .notice).worse { --tone: var(--bad); --sign: "↓"; }
:is(.badge, .notice).failed { --tone: var(--bad); --sign: "✕"; }
:is(.badge, .notice).unproven { --tone: var(--doubt); --sign: "?"; }
:is(.badge, .notice).busy { --tone: var(--busy); --sign: "●"; }
:is(.badge, .notice).waiting { --tone: var(--ask); --sign: "◆"; }
:is(.badge, .notice).unscored { --sign: "–"; background: none; border: 1px dashed var(--muted); }
:is(.badge, .notice).risky { --tone: var(--doubt); --sign: "!"; }
.badge.risky { background: none; border-color: var(--doubt); }
.badge.failed { background: var(--bad); color: var(--card); }
.badge:is(.busy, .waiting)::before { font-size: 9px; }
@media (prefers-reduced-motion: no-preference) { .busy::before { animation: pulse 1s infinite alternate; } }
@keyframes pulse { to { opacity: 0.25; } }

@media (max-width: 900px) { .columns, .halves { grid-template-columns: 1fr; } }
@media (max-width: 640px) {
  .stack, .columns, .halves { gap: 16px; }
  .card { padding: 16px; }
  .heading > :first-child { flex-basis: auto; }
  .abreast td { width: 56px; }
  .abreast :is(td, thead th:not(:first-child)) { padding-left: 8px; }
  .stats { grid-auto-flow: row; grid-template-columns: 1fr 1fr; }
  .stats > div { padding: 12px 16px; }
  .stats > div:last-child:nth-child(odd) { grid-column: span 2; }
  .value { font-size: 21px; }
  .skills > li { grid-template-columns: 1fr 110px; gap: 4px 16px; }
  .skills .editing { grid-area: 2 / 1; text-align: left; }
  .value small { display: inline-block; font-size: 13px; }
  .skills > li > :first-child { grid-column: span 2; }
}
`;
