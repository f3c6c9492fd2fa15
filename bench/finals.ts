// How often a final without an id is matched to its own draft, and how often to a wrong one. It runs the product's
// shortlist and decision in this process. Each final meets all the open drafts, and none is closed by a match.

import { join } from "node:path";
import { type Candidate, chooseDraft, type FinalToMatch, shortlist, sketchOf } from "../src/drafts/finals/match.ts";
import { seededRandom } from "../src/lib/stats/random.ts";
import { readData, readRows } from "./data.ts";
import { edit, ticket } from "./house-style.mjs";

interface Pair {
  draft: string;
  final: string;
  input?: string;
  author?: string;
  format?: "text" | "html";
}

const NOW = "2027-01-04T09:00:00.000Z";
const FIXTURES = join(import.meta.dirname, "../test/fixtures/edits");
const SPLITS = 5;
const OPEN_SHARE = 0.8;
/** Another value gives other splits. */
const SEED = process.argv[2] ?? "report";

function match(pair: Pair, open: (Candidate & { sketch: Int32Array })[]): Candidate | undefined {
  const final: FinalToMatch = {
    ...{ human_final: pair.final, format: pair.format ?? "text", author: pair.author ?? null },
    ...{ context: null, sent_at: NOW },
  };
  return chooseDraft(final, shortlist(final, open));
}

function candidateOf({ draft, input, author, format = "text" }: Pair, id: number): Candidate & { sketch: Int32Array } {
  const facts = { id: String(id), author: author ?? null, context: null, created_at: NOW, isOpen: true };
  return { ...facts, ai_draft: draft, format, input: input ?? null, sketch: sketchOf(draft, format) };
}

/** A set may have one draft several times. A stranger is a final whose draft has no open copy. */
function measure(name: string, pairs: Pair[]): object {
  const counts = { finals: 0, matched: 0, strangers: 0, wrong: 0, alone: 0, wrongAlone: 0 };
  const candidates = pairs.map(candidateOf);
  for (let split = 0; split < SPLITS; split++) {
    const random = seededRandom(`${SEED}:${name}:${split}`);
    const shuffled = pairs.map((_, index) => [random(), index]).sort(([a], [b]) => a - b);
    const keyOf = (index: number): string => `${pairs[index].author}:${pairs[index].draft}`;
    const chosen = [...new Map(shuffled.map(([, index]) => [keyOf(index), index])).values()].slice(0, 100);
    const open = chosen.slice(0, Math.round(chosen.length * OPEN_SHARE)).map((index) => candidates[index]);
    for (const [position, index] of chosen.entries()) {
      const found = match(pairs[index], open);
      counts[position < open.length ? "finals" : "strangers"]++;
      if (found) counts[found.id === String(index) ? "matched" : "wrong"]++;
      // With one open draft, no rival shows which phrases are stock.
      const other = chosen[(position + 1) % chosen.length];
      counts.alone++;
      if (match(pairs[index], [candidates[other]])) counts.wrongAlone++;
    }
  }
  const { finals, matched, strangers, wrong, alone, wrongAlone } = counts;
  const rate = `${((100 * matched) / finals).toFixed(1)}%`;
  return {
    name,
    finals,
    matched: rate,
    strangers,
    wrong,
    "wrong, one unrelated draft open": `${wrongAlone} of ${alone}`,
  };
}

const pairsOf = (file: string, draft: string, final: string): Pair[] =>
  readRows(file).map((row) => ({ draft: row[draft], final: row[final] }));
const toPair = ({ ai_draft, human_final }: Record<string, string>): Pair => ({ draft: ai_draft, final: human_final });
const unspaced = ({ draft, final }: Pair): Pair => ({
  draft: draft.replaceAll(" ", ""),
  final: final.replaceAll(" ", ""),
});

const SIGNATURE = `Mina Park | Customer Care | Example Ltd
+44 20 7946 0000 | www.example.com

This email and any attachments are confidential and intended only for the addressee. If you have received it in error, please tell the sender and delete it.`;

/** Each final gets a signature, and quotes the whole of another draft. */
function inThreads(pairs: Pair[]): Pair[] {
  return pairs.map(({ draft, final }, index) => {
    const earlier = pairs[(index + 7) % pairs.length].draft;
    const thread =
      index % 2
        ? `On Mon, 4 Jan 2027 at 08:12, Tom <tom@example.com> wrote:\n${earlier.replace(/^/gm, "> ")}`
        : `From: Tom <tom@example.com>\nSent: Monday, January 4, 2027 8:12 AM\nTo: Mina\nSubject: Re: Hello\n\n${earlier}`;
    return { draft, final: `${final}\n\nBest,\n${SIGNATURE}\n\n${thread}` };
  });
}

const NAMES = "Ana Ben Cleo Dev Eli Fay Gus Hana Ivo Jun Kit Lea Max Nia Oli Pia Raj Sue Tom Uma".split(" ");
const ITEMS = "kettle toaster blender lamp chair".split(" ");

/** One template with these details filled in, lightly edited. */
function canned(detailsOf: (n: number) => { name?: string; order?: number; item?: string; author?: string }): Pair[] {
  return Array.from({ length: 100 }, (_, n) => {
    const { name = "there", order = "", item = "parcel", author } = detailsOf(n);
    const draft = `Hi ${name},\n\nWe apologise for the delay to your order ${order}. Your ${item} left our warehouse today, and you can track it online. Please let us know if there is anything else that we can do.\n\nKind regards,\nSupport`;
    return { draft, final: draft.replace("We apologise", "Sorry").replace(/ Please let.*/, ""), author };
  });
}

const lamp = pairsOf("lamp/pairs.jsonl", "preedit", "postedit");
const sets: Record<string, Pair[]> = {
  LAMP: lamp,
  "LAMP, with its instructions": readRows("lamp/pairs.jsonl").map((row, index) => ({
    ...lamp[index],
    input: row.instruction,
  })),
  // The writers' copies of one draft differ in typing errors, so they all get the first copy.
  "LAMP, three writers": readRows("lamp/three_writers.jsonl").map((row, _, rows) => ({
    draft: rows.find(({ instruction, source }) => instruction === row.instruction && source === row.source).preedit,
    final: row.postedit,
  })),
  "LAMP, signed and quoting another draft": inThreads(lamp),
  "MLQE-PE German": pairsOf("mlqe-pe/en-de.dev.jsonl", "mt", "pe"),
  "MLQE-PE Chinese": pairsOf("mlqe-pe/en-zh.dev.jsonl", "mt", "pe").map(unspaced),
  "CoCoA-MT Korean": pairsOf("cocoa-mt/en-ko.jsonl", "formal", "informal"),
  "Support replies": JSON.parse(readData(`${FIXTURES}/support.json`)).pairs.map(toPair),
  "Granite drafts": readRows(`${FIXTURES}/granite-drafts.jsonl`).map((row) => ({
    draft: row.ai_draft,
    input: ticket(row.ticket).input,
    final: edit(row.ai_draft, ticket(row.ticket)),
  })),
  "Commit messages": readRows(`${FIXTURES}/commits.jsonl`).map(toPair),
  "Mail clients": readRows<{ format: Pair["format"]; pairs: Record<string, string>[] }>(
    `${FIXTURES}/mail.jsonl`,
  ).flatMap(({ format, pairs }) => pairs.map((pair) => ({ ...toPair(pair), format }))),
  "Canned, by name and order": canned((n) => ({ name: NAMES[n % 20], order: 48_100 + n })),
  "Canned, by name and item": canned((n) => ({ name: NAMES[n % 20], item: ITEMS[Math.floor(n / 20)] })),
  "Canned, by item": canned((n) => ({ item: ITEMS[n % 5] })),
  "Canned, by item, with input": canned((n) => ({ item: ITEMS[n % 5] })).map((pair, n) => ({
    ...pair,
    input: `Where is the ${ITEMS[n % 5]} that I ordered?`,
  })),
  "Canned, by author": canned((n) => ({ author: NAMES[n % 20] })),
};
const only = new RegExp(process.argv[3] ?? "");
console.table(Object.entries(sets).flatMap(([name, pairs]) => (only.test(name) ? measure(name, pairs) : [])));
