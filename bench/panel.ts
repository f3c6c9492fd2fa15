// Compares the real panel with a single shuffled ballot on simulated matches. The simulated model is right 85% of
// the time when the better output is first and 65% when it is second. Usage: node bench/panel.ts [seed] [matches]
import { ballotRequest, readBallot } from "../src/evals/ballot.ts";
import { askPanel, DEFAULT_JUDGES, rotationsOf } from "../src/evals/panel.ts";
import { seededRandom } from "../src/lib/stats/random.ts";
import { NO_USAGE } from "../src/platform/llm/request.ts";

const ACCURACY_BY_POSITION = [0.85, 0.65];
const [BETTER, WORSE] = ["The better output.", "The worse output."];
const [MODEL, AXES] = ["simulated", ["quality"]];

const [seed = "1", matches = "20000"] = process.argv.slice(2);
const random = seededRandom(seed);
let calls = 0;

/** The simulated judge, which sees only the request. */
function reply({ user }) {
  calls += 1;
  const shown = Array.from(user.matchAll(/<candidate label="(\w)">(.*?)<\/candidate>/g), ([, label, text]) => ({
    label,
    text,
  }));
  const better = shown.findIndex(({ text }) => text === BETTER);
  const { label, text } = shown[random() < ACCURACY_BY_POSITION[better] ? better : 1 - better];
  return { quote: text, reason: "It reads better.", winner: label };
}

async function singleBallot(candidates) {
  const [ordering] = rotationsOf(candidates, random);
  return readBallot(reply(ballotRequest(MODEL, AXES, ordering)), ordering).winner;
}

async function panel(candidates, match) {
  const job = {
    id: `${seed}:${match}`,
    resumes: 0,
    step: async (_key, work) => work(),
    all: (work) => Promise.all(work),
    tryAsk: async (_key, request) => ({ ok: true, value: reply(request), usage: NO_USAGE }),
  };
  const question = { model: MODEL, axes: AXES, candidates, judges: DEFAULT_JUDGES, rule: "first" };
  return (await askPanel(job, "match", question)).winner;
}

/** The challenger is the better output in every second match. */
async function measure(decide) {
  const count = Number(matches);
  let [right, wrong, undecided] = [0, 0, 0];
  calls = 0;
  for (let match = 0; match < count; match++) {
    const isBetter = match % 2 === 0;
    const candidates = [
      { name: "champion", text: isBetter ? WORSE : BETTER, input: null },
      { name: "challenger", text: isBetter ? BETTER : WORSE, input: null },
    ];
    const winner = await decide(candidates, match);
    if (winner === null) undecided += 1;
    if (winner === "challenger" && isBetter) right += 1;
    if (winner === "challenger" && !isBetter) wrong += 1;
  }
  return { right: (2 * right) / count, wrong: (2 * wrong) / count, undecided: undecided / count, calls: calls / count };
}

const percent = (share) => `${(share * 100).toFixed(1)}%`;
const row = ({ right, wrong, undecided, calls }) => ({
  "better challengers accepted": percent(right),
  "worse challengers accepted": percent(wrong),
  undecided: percent(undecided),
  "calls a match": calls.toFixed(2),
});

const [single, whole] = [await measure(singleBallot), await measure(panel)];
console.log(`${matches} simulated matches each, seed ${seed}`);
console.table({ "single shuffled ballot": row(single), panel: row(whole) });

const targets = {
  "at most half the wrong replacements": whole.wrong <= single.wrong / 2,
  "at least as many right ones": whole.right >= single.right,
  "at most 3.5 calls a match": whole.calls <= 3.5,
};
for (const [target, isMet] of Object.entries(targets)) console.log(`${isMet ? "met" : "MISSED"}: ${target}`);
if (Object.values(targets).includes(false)) process.exitCode = 1;
