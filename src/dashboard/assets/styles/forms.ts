export const forms = /* css */ `
fieldset { padding: 0; border: 0; }
button, input, select, textarea { font: inherit; color: inherit; }
button, .button {
  display: inline-flex; align-items: center; min-height: 36px; padding: 0 14px; border: 1px solid var(--edge); border-radius: 8px;
  background: var(--card); color: var(--ink); font-size: 14px; font-weight: 540; text-decoration: none; white-space: nowrap; cursor: pointer;
}
button:hover, .button:hover { background: var(--well); }
:is(button, .button).primary { border-color: transparent; background: var(--accent); color: var(--on-accent); }
:is(button, .button).primary:hover { background: color-mix(in srgb, var(--accent) 85%, var(--ink)); }
button.danger { color: var(--bad); }
button.quiet { min-height: 28px; padding: 0 8px; border-color: transparent; background: none; color: var(--muted); font-size: 13px; }
button.quiet:hover { background: var(--well); color: var(--ink); }
.rows button:not(.quiet) { min-height: 30px; padding: 0 10px; font-size: 13px; }
fieldset:disabled :is(button, .field, .check) { opacity: 0.55; cursor: not-allowed; }
[aria-busy] button { opacity: 0.7; cursor: progress; }
[aria-busy] button::after { content: "…"; }
.blocked { padding: 9px 12px; border: 1px dashed var(--edge); border-radius: 8px; color: var(--muted); font-size: 14px; }

.field { display: grid; gap: 5px; align-content: start; }
.field > :first-child { font-size: 13.5px; font-weight: 550; }
.field :is(input, select, textarea) { width: 100%; min-height: 38px; padding: 7px 10px; border: 1px solid var(--edge); border-radius: 8px; background: var(--card); outline-offset: -1px; }
.field input[type="number"] { max-width: 280px; }
textarea { resize: vertical; }
textarea.code { font: 13.5px/1.65 var(--mono); }
::placeholder { color: var(--muted); opacity: 0.8; }
.fields { display: grid; grid-template-columns: repeat(auto-fit, minmax(130px, 1fr)); gap: 14px; }
.fields > button { align-self: end; justify-self: start; min-height: 38px; }
.check { display: flex; gap: 10px; font-size: 14px; font-weight: 500; }
.check input { flex: none; width: 17px; height: 17px; margin-top: 2px; accent-color: var(--accent); }
.check .hint { display: block; }
.estimate { display: grid; gap: 2px; padding: 12px 14px; border-radius: 8px; background: var(--well); }

/* A phone zooms in on any field with smaller type. */
@media (max-width: 640px) { .fields:has([type="text"]) { grid-template-columns: 1fr; } .field :is(input, select, textarea, textarea.code) { font-size: 16px; } }
`;
