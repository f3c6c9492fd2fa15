// Compares the mechanical checks with IFEval's strict verdicts, for each kind of instruction that a check can state.
import { RE2JS } from "re2js";
import { readChecklist } from "../src/evals/checklist.ts";
import { checkMechanically } from "../src/evals/mechanical.ts";
import { readRows } from "./data.ts";

const times = (text, relation, n) => ({
  [relation === "at least" ? "regex" : "not_regex"]: `(?is)(?:${RE2JS.quote(text.trim())}.*){${n}}`,
});

const ITEMS = {
  "length_constraints:number_words": (a) => ({
    words: a.relation === "at least" ? { min: a.num_words } : { max: a.num_words - 1 },
  }),
  "keywords:existence": (a) => ({ contains: a.keywords }),
  "keywords:forbidden_words": (a) => ({ lacks: a.forbidden_words, whole_words: true }),
  "keywords:frequency": (a) => times(a.keyword, a.relation, a.frequency),
  "keywords:letter_frequency": (a) => times(a.letter, a.let_relation, a.let_frequency),
  "punctuation:no_comma": () => ({ lacks: "," }),
  // IFEval takes a code fence off first, which `json: true` does not.
  "detectable_format:json_format": () => ({ json: "allow_fence" }),
  "detectable_format:title": () => ({ regex: "<<[^\\n]+>>" }),
  "detectable_format:constrained_response": () => ({ regex: "My answer is (yes|no|maybe)\\." }),
  "detectable_content:postscript": (a) => ({ contains: a.postscript_marker }),
  "detectable_content:number_placeholders": (a) => ({ regex: `(?s)(?:\\[[^\\]\\n]*\\].*){${a.num_placeholders}}` }),
  "startend:end_checker": (a) => ({ regex: `(?i)${RE2JS.quote(a.end_phrase.trim())}"*$` }),
  "startend:quotation": () => ({ regex: '(?s)^".*"$' }),
  "change_case:english_lowercase": () => ({ not_regex: "\\p{Lu}" }),
  "change_case:english_capital": () => ({ not_regex: "\\p{Ll}" }),
};

const responses = new Map(readRows("ifeval/eval_results_strict.jsonl").map((row) => [row.prompt, row]));
const table = {};
const disagreements = [];
for (const { key, prompt, instruction_id_list, kwargs } of readRows("ifeval/input_data.jsonl")) {
  const { response, follow_instruction_list } = responses.get(prompt);
  for (const [index, kind] of instruction_id_list.entries()) {
    if (!ITEMS[kind]) continue;
    const [item] = readChecklist({ items: [{ id: "check", ...ITEMS[kind](kwargs[index]) }] }).items;
    const { result, reason } = checkMechanically(item, response);
    const agrees = (result === "PASS") === follow_instruction_list[index];
    for (const row of [kind, "all"]) {
      table[row] ??= { verdicts: 0, agree: 0 };
      table[row].verdicts += 1;
      table[row].agree += Number(agrees);
    }
    if (!agrees) disagreements.push(`${kind} ${key} ${JSON.stringify(kwargs[index])}: ${result} here. ${reason}`);
  }
}

const { all, ...kinds } = table;
console.table({ ...kinds, all });
console.log(disagreements.sort().join("\n"));
