// How well Analyze and Evolve learn with no model key, through the HTTP API. See docs/internals/performance.md.
import { hash } from "node:crypto";
import { parseArgs } from "node:util";
import { readRows } from "./data.ts";
import { english, HABITS, habitless, korean, planted } from "./habits.mjs";
import { holds, type TextPair } from "./learn/held-out.ts";
import { startServer } from "./server.ts";

interface Pattern {
  key: string;
  rule: string;
  outcome: string;
}
type Draft = { ai_draft: string; human_final: string };

const { values } = parseArgs({
  options: {
    sets: { type: "string", default: "20" },
    splits: { type: "string", default: "10" },
    seed: { type: "string", default: "5001" },
  },
});
const seeds = (count: string): number[] =>
  Array.from({ length: Number(count) }, (_, index) => Number(values.seed) + index);
const pairsOf = (file: string, draft: string, final: string): TextPair[] =>
  readRows(file).map((row) => [row[draft], row[final]] as TextPair);

/** `needsReview` marks a habit that may change the meaning, so it must be proposed and not applied. */
type Planted = { from: string; to: string; followed: number; needsReview?: boolean };
const KOREAN_HABITS: Planted[] = [
  { from: "금일", to: "오늘", followed: 0.9 },
  { from: "말할 필요도 없이", to: "", followed: 0.9 },
  { from: "당사", to: "저희", followed: 0.4 },
  { from: "고객님께서", to: "회원님께서", followed: 0.9, needsReview: true },
];
const CORPORA: [language: string, pairs: TextPair[], habits: Planted[]][] = [
  ["English", english(), [...HABITS, { from: "folks", to: "colleagues", followed: 0.9, needsReview: true }]],
  ["Korean", korean(), KOREAN_HABITS],
];
const REAL: [name: string, pairs: TextPair[], expected?: string][] = [
  ["LAMP", english()],
  ["LAMP, three writers", pairsOf("lamp/three_writers.jsonl", "preedit", "postedit")],
  ["German", pairsOf("mlqe-pe/en-de.dev.jsonl", "mt", "pe")],
  ["Chinese", pairsOf("mlqe-pe/en-zh.dev.jsonl", "mt", "pe"), "replace:.>。"],
  ["Korean", pairsOf("cocoa-mt/en-ko.jsonl", "formal", "informal"), "feature:korean_honorific>korean_plain"],
];

const server = await startServer();
let skills = 0;

async function learn(drafts: Draft[]): Promise<Pattern[]> {
  const skill = `bench-${++skills}`;
  await server.call("PUT", `/v1/skills/${skill}`, { content: "# Guidelines\n\nWrite for the reader.\n" });
  await server.call("POST", "/v1/drafts/batch", {
    drafts: drafts.map((draft, index) => ({ id: `${skill}-${index}`, skill, ...draft })),
  });
  const job = await server.finish(await server.call("POST", `/v1/skills/${skill}/learn`, {}));
  if (job.status !== "done") throw new Error(`Learning failed: ${JSON.stringify(job.error)}`);
  return job.result.patterns;
}

const appliedIn = (patterns: Pattern[]): Pattern[] => patterns.filter(({ outcome }) => outcome === "applied");

function report(what: string, results: boolean[], target: "at least" | "at most", share: number): void {
  const hits = results.filter(Boolean).length;
  const met = target === "at least" ? hits / results.length >= share : hits / results.length <= share;
  if (!met) process.exitCode = 1;
  console.log(`${met ? "ok    " : "MISSED"} ${what}: ${hits} of ${results.length} (${target} ${share * 100}%)`);
}

async function plantedHabits(language: string, pairs: TextPair[], habits: Planted[]): Promise<void> {
  const [frequent, asked, rare, falsePositives]: [boolean[], boolean[], boolean[], boolean[]] = [[], [], [], []];
  for (const seed of seeds(values.sets)) {
    const patterns = await learn(planted(pairs, habits, { seed }));
    for (const { from, to, followed, needsReview } of habits) {
      const quoted = [from, to].filter(Boolean).map((phrase) => `"${phrase.replace(/께서$/, "")}"`);
      const outcome = patterns.find(({ rule }) => quoted.every((phrase) => rule.includes(phrase)))?.outcome;
      if (needsReview) asked.push(outcome === "proposed");
      else if (followed >= 0.7) frequent.push(outcome === "applied");
      else rare.push(appliedIn(patterns).some(({ rule }) => rule.includes(from)));
    }
    falsePositives.push((await learn(habitless(pairs, { seed }))).length > 0);
  }
  report(`${language}: safe habits followed 90% of the time that are applied`, frequent, "at least", 0.95);
  report(`${language}: other habits followed 90% of the time that are asked about`, asked, "at least", 0.95);
  report(`${language}: habits followed 40% of the time that are applied`, rare, "at most", 0);
  report(`${language}: habitless sets with a rule proposed or applied`, falsePositives, "at most", 0.05);
}

function shuffled(pairs: TextPair[], seed: number): TextPair[] {
  const keyed = pairs.map((pair, index) => ({ pair, sortKey: hash("sha256", `${seed} ${index}`) }));
  return keyed.sort((a, b) => a.sortKey.localeCompare(b.sortKey)).map(({ pair }) => pair);
}

async function realHabits(): Promise<void> {
  const held: boolean[] = [];
  const written: string[] = [];
  for (const [name, pairs, expected] of REAL) {
    const found: boolean[] = [];
    for (const seed of seeds(values.splits)) {
      const half = shuffled(pairs, seed);
      const otherHalf = half.splice(half.length / 2);
      const patterns = await learn(half.map(([ai_draft, human_final]) => ({ ai_draft, human_final })));
      held.push(...appliedIn(patterns).map(({ key }) => holds(key, otherHalf)));
      found.push(appliedIn(patterns).some(({ key }) => key === expected));
      written.push(...patterns.map(({ rule, outcome }) => `${name}, ${outcome}: ${rule}`));
    }
    if (expected) report(`${name}: halves in which its known habit is applied`, found, "at least", 1);
  }
  report("Applied rules that hold in the other half", held, "at least", 0.9);
  console.log("\nEvery rule written for the real sets, and in how many halves:");
  for (const [line, same] of Map.groupBy(written, (line) => line))
    console.log(`${String(same.length).padStart(4)}  ${line}`);
}

try {
  for (const corpus of CORPORA) await plantedHabits(...corpus);
  await realHabits();
} finally {
  await server.close();
}
