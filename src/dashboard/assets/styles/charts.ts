export const charts = /* css */ `
svg { overflow: visible; }
svg text { fill: var(--muted); font-size: 11.5px; }
svg text.strong { fill: var(--ink); font-weight: 600; }
svg .grid { stroke: var(--line); }
svg .mark { stroke: var(--edge); stroke-dasharray: 3 3; }
svg .line { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
svg .area { fill: var(--accent); opacity: 0.08; }
svg .band { fill: var(--accent); opacity: 0.13; }
svg .dot { fill: var(--card); stroke: var(--accent); stroke-width: 2; }
.plot { padding: 24px 14px 28px 42px; }
.plot > svg { display: block; width: 100%; height: 210px; }
.sparkline { display: block; width: 100%; height: 38px; }

.interval { --tone: var(--doubt); display: block; width: 100%; height: 76px; }
.interval.good { --tone: var(--accent); }
.interval.worse { --tone: var(--bad); }
.interval .range { stroke: var(--tone); stroke-width: 6; stroke-linecap: round; opacity: 0.4; }
.interval circle { fill: var(--tone); }

.verdict { fill: var(--card); stroke: var(--edge); stroke-width: 1.5; }
.verdict.plain { fill: var(--edge); stroke: var(--card); }
.verdict.good { fill: var(--accent); stroke: var(--card); }
.verdict.busy { stroke: var(--busy); }
.verdict.failed { stroke: var(--bad); stroke-width: 2; }
.verdict.unscored { stroke: var(--muted); stroke-dasharray: 2 2; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px; color: var(--muted); font-size: 12.5px; }
.legend li { display: flex; align-items: center; gap: 6px; }
.legend svg { width: 12px; height: 12px; }

.checks table { width: auto; border-collapse: separate; border-spacing: 2px; font-size: 12.5px; }
.checks :is(th, td) { padding: 6px 7px; border: 0; border-radius: 4px; text-align: center; }
.checks th:first-child { position: sticky; left: 0; padding: 6px 14px 6px 0; background: var(--card); text-align: left; white-space: nowrap; }
.checks thead a { display: block; min-width: 24px; padding: 3px 0; color: var(--muted); text-decoration: none; }
.checks thead th { padding-block: 0; }
.checks thead a.kept { border-radius: 12px; background: var(--accent); color: var(--on-accent); font-weight: 600; }
.checks td { background: var(--well); color: var(--muted); }
.checks td.none { background: none; }
.checks td:is(.up, .down, .base) { color: var(--ink); }
.checks td.up { background: color-mix(in srgb, var(--good) 14%, var(--card)); }
.checks td.up.much { background: color-mix(in srgb, var(--good) 32%, var(--card)); }
.checks td.down { background: color-mix(in srgb, var(--bad) 14%, var(--card)); }
.checks td.down.much { background: color-mix(in srgb, var(--bad) 32%, var(--card)); }
`;
