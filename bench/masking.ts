// How many of the addresses on stdin are masked, and the false positives in the public data sets.
import { readFileSync } from "node:fs";
import { findContacts } from "../src/lib/text/mask.ts";
import { readRows } from "./data.ts";

type Row = Record<"locale" | "street" | "whole", string>;

const PROSE: [file: string, field: string][] = [
  ["lamp/pairs.jsonl", "postedit"],
  ["ifeval/eval_results_strict.jsonl", "response"],
  ["mlqe-pe/en-de.dev.jsonl", "pe"],
  ["mlqe-pe/en-zh.dev.jsonl", "pe"],
  ["cocoa-mt/en-ko.jsonl", "formal"],
];

function addressesIn(text: string): string[] {
  return findContacts(text).flatMap(({ kind, start, end }) => (kind === "address" ? text.slice(start, end) : []));
}

function percentMasked(rows: Row[], form: "street" | "whole"): number {
  return Math.round((100 * rows.filter((row) => addressesIn(row[form]).length > 0).length) / rows.length);
}

const lines = readFileSync(0, "utf8").trim().split("\n");
const rows = lines.map((line): Row => JSON.parse(line));
for (const [locale, own] of Map.groupBy(rows, (row) => row.locale).set("all", rows)) {
  console.log(`${locale}: ${percentMasked(own, "whole")}% whole, ${percentMasked(own, "street")}% street only`);
}
for (const [file, field] of PROSE) {
  // The Chinese set has spaces between its words, which real text does not.
  const texts = readRows(file).map((row) => (row[field] ?? "").replace(/(?<=\p{sc=Han}) | (?=\p{sc=Han})/gu, ""));
  console.log(`${file}: ${texts.join("").length} characters,`, texts.flatMap(addressesIn));
}
