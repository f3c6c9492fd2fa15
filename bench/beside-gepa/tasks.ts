// The skills that both optimisers improve. Inputs and outputs are short, so that a model on a CPU can finish them.

import { type Check, checksFor, readChecklist, scoreOf } from "../../src/evals/checklist.ts";
import { checkMechanically } from "../../src/evals/mechanical.ts";

const THINGS = `bicycle kettle telescope compass violin umbrella magnet dictionary thermometer candle backpack hammock
  lantern toaster helmet blanket calculator ladder mirror pillow wallet camera drill tent skateboard teapot notebook
  stapler harmonica wheelbarrow microscope suitcase blender doormat keyboard kite lamp mattress necklace oven printer
  radio saucepan scarf sofa spade torch trampoline vase watch whistle wardrobe yo-yo zip apron barbecue bookcase broom
  canoe clock corkscrew cushion drum fan fridge globe guitar hammer kayak mug`.split(/\s+/);
const CASE_COUNT = 30;

export interface Task {
  name: string;
  skill: string;
  checklist: object;
  checks: Check[];
  /** The inputs that the optimisers get. */
  cases: string[];
  /** The inputs that the results are scored on, which neither optimiser sees. */
  fresh: string[];
}

function defineTask(
  name: string,
  skill: string,
  inputFor: (thing: string, at: number) => string,
  items: object[],
): Task {
  const inputs = THINGS.map(inputFor);
  const checklist = { items };
  const checks = checksFor(readChecklist(checklist));
  return { name, skill, checklist, checks, cases: inputs.slice(0, CASE_COUNT), fresh: inputs.slice(CASE_COUNT) };
}

const COMPLAINTS = ["arrived broken", "has not arrived", "is the wrong colour"];

export const TASKS = [
  defineTask("glossary", "You write entries for a glossary. Answer in one sentence.", (thing) => `Define: ${thing}`, [
    { id: "label", question: 'Does it start with "Definition:"?', regex: "^Definition:" },
    { id: "short", words: { min: 5, max: 20 } },
    { id: "purpose", question: "Does it say what the thing is used for?", contains: "used" },
    { id: "no-hedges", lacks: ["typically", "usually", "often"] },
  ]),
  defineTask(
    "support",
    "You answer customers of an online shop. Reply in one or two sentences.",
    (thing, at) => `My ${thing} ${COMPLAINTS[at % COMPLAINTS.length]}.`,
    [
      { id: "thanks", question: "Does it open with thanks?", regex: "^Thank" },
      { id: "no-apology", lacks: ["sorry", "apolog"] },
      { id: "refund", question: "Does it offer a refund?", contains: "refund" },
      { id: "short", words: { min: 5, max: 30 } },
    ],
  ),
  defineTask("slogan", "You write a slogan for the product.", (thing) => `Product: ${thing}`, [
    { id: "short", words: { min: 3, max: 10 } },
    { id: "no-quotes", question: "Is it free of quotation marks?", not_regex: '["“”]' },
    { id: "reader", question: 'Does it say "you" or "your"?', regex: "(?i)\\byour?\\b" },
    { id: "exclaims", question: "Does it end with an exclamation mark?", regex: '!"?$' },
  ]),
];

/** Scores an output with the product's own checks. The failures are worded as Whetstone's editor reads them. */
export function scoreOutput({ checks }: Task, output: string): { score: number; failures: string[] } {
  const results = checks.map((check) => checkMechanically(check, output));
  return {
    score: scoreOf(checks, results) ?? 0,
    failures: results.flatMap(({ id, result, reason }) => (result === "FAIL" ? `${id}: ${reason}` : [])),
  };
}
