// A scripted model for each stage of a task, and the calls that a person makes.
import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { apiError } from "./fake-model.ts";
import { api, model } from "./worker.ts";

export const REQUEST = "Write a note to Mina that moves our call to Friday, in at most 30 words.";
export const NOTE = "Hi Mina, could we move our call to Friday? Thank you.";

export const rated = (goal, constraints = goal, criteria = goal, questions = []) => ({
  kind: "task",
  goal_clarity: goal,
  constraints_clarity: constraints,
  criteria_clarity: criteria,
  questions,
  reply: "",
});
export const criterion = (question, check = "judge", value = "", advice = "") => ({ question, check, value, advice });
export const seedWith = (acceptance_criteria, more = {}) => ({
  goal: "Move the call",
  constraints: ["Keep it friendly"],
  assumptions: [],
  acceptance_criteria,
  ...more,
});

/** A judge that fails the checks with these ids. */
export const failing =
  (...ids) =>
  ({ user }) => ({
    items: Array.from(
      user
        .split("\nChecks:\n")
        .at(-1)
        .matchAll(/^(\S+): /gm),
      ([, id]) => ({
        id,
        ...(ids.includes(id) ? { reason: "It is not there.", result: "FAIL" } : { reason: "Fine.", result: "PASS" }),
      }),
    ),
  });

const STAGE_BY_FIELD = {
  goal_clarity: "interview",
  acceptance_criteria: "seed",
  items: "judge",
  reworded_criteria: "adopt",
  criteria: "criteria",
  cases: "cases",
  changes: "mutate",
  additions: "screen",
};
const stageOf = ({ fields }) => fields.map((field) => STAGE_BY_FIELD[field]).find(Boolean) ?? "execute";

const DEFAULTS = {
  interview: rated(0.9),
  seed: seedWith([
    criterion("Is it polite?"),
    criterion("Is it at most 30 words?", "max_words", "30"),
    criterion("Does it propose Friday?", "judge", "", "Say which time on Friday suits you."),
  ]),
  execute: NOTE,
  screen: { additions: [] },
  judge: failing(),
  adopt: {
    name: "Meeting Notes!",
    description: "Writes short notes that move a meeting.",
    instructions: "---\nname: other\n---\nWrite a short, friendly note.",
    reworded_criteria: [{ id: "c3", question: "Does it propose the day that the input names?" }],
  },
  cases: { cases: Array.from({ length: 20 }, (_, n) => ({ input: `Move meeting number ${n} to next week.` })) },
};

/** Sets each stage's reply: a value, a function of the request, or a list of those, whose last item repeats. */
export function script(replies = {}) {
  const counts = {};
  model.respond = (request) => {
    const stage = stageOf(request);
    const turns = [replies[stage] ?? DEFAULTS[stage] ?? apiError(401, `this test has no reply for ${stage}`)].flat();
    counts[stage] = (counts[stage] ?? 0) + 1;
    const reply = turns[Math.min(counts[stage], turns.length) - 1];
    return typeof reply === "function" ? reply(request) : reply;
  };
}

export const stages = () => model.requests.map(stageOf);
export const callsTo = (stage) => model.requests.filter((request) => stageOf(request) === stage);

export const waitForTask = ({ id }) => api("GET", `/tasks/${id}?wait=50`);
export const ask = async (request = REQUEST, more = {}) =>
  waitForTask(await api("POST", "/tasks", { request, ...more }));
export const answer = async ({ id }, text, more = {}) =>
  waitForTask(await api("POST", `/tasks/${id}/answers`, { answer: text, ...more }));
export const resume = async ({ id }, options = {}) => waitForTask(await api("POST", `/jobs/${id}/resume`, options));

export const STAGES = ["interview", "seed", "execute", "judge"];
export const vague = (...questions) => rated(0.3, 0.2, 0.1, questions);
export const restart = ({ id }) =>
  runInDurableObject(env.JOBS.getByName(`job:${id}`), (_object, state) => state.abort("restart")).catch(() => {});
