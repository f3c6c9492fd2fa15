import { api, finish } from "./worker.ts";

const TOPICS = "kettle pan whisk grater apron blender scale knife ladle sieve oven toaster".split(" ");

/** Invented emails in which people always turn `from` into `to`. */
export function edits(skill, from, to, { count = 8, ...more } = {}) {
  return Array.from({ length: count }, (_, n) => {
    const [thing, other] = [TOPICS[n % TOPICS.length], TOPICS[(n * 5 + 3) % TOPICS.length]];
    const lead = ["The guide says you", "Most owners", "We think you", "For the best result you"][n % 4];
    const text = (words) =>
      `${lead} ${words} ${["the", "a", "this"][n % 3]} ${thing} with any ${other}. It ships from our store soon.`;
    return { skill, ai_draft: text(from), human_final: text(to), ...more };
  });
}

export const safeEdits = (skill, more = {}) => edits(skill, "utilize", "use", more);
/** These change a number, so they are never applied without approval. */
export const riskyEdits = (skill, more = {}) => edits(skill, "get 30", "get 60", more);

export function post(...drafts) {
  return api("POST", "/drafts/batch", { drafts: drafts.flat() });
}

/** Runs a learn job and returns its analysis. */
export async function learn(skill, options = {}) {
  const job = await finish(await api("POST", `/skills/${skill}/learn`, options));
  if (job.status !== "done") throw new Error(`The job is ${job.status}: ${job.error}`);
  return job.result;
}

/** The pending proposals, newest first. Proposals of examples are left out unless `source` asks for them. */
export async function pending(skill, source = undefined) {
  const { items } = await api("GET", `/proposals?skill=${skill}&status=pending`);
  return items.filter((proposal) => (source ? proposal.source === source : proposal.source !== "examples"));
}

export async function approveAll(proposals) {
  for (const { id } of proposals.toReversed()) await api("POST", `/proposals/${id}/approve`);
}

export const promptOf = async (skill, query = "") => (await api("GET", `/skills/${skill}/prompt?${query}`)).prompt;

export async function learnFrom(skill, content, ...drafts) {
  await api("PUT", `/skills/${skill}`, { content });
  await post(drafts.flat().map((draft) => ({ ...draft, skill })));
  return learn(skill);
}
