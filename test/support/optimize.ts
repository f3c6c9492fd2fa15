// A skill, evals and a fake model for optimize jobs. The model ends with a next step only once a rule tells it to.
import { safetyReply } from "./safety.ts";
import { api, finish } from "./worker.ts";

export const CONTENT = "---\nname: replies\ndescription: Replies.\n---\n# Replies\n\nBe kind.\n";
export const RULE = "- End with a clear next step.";

export const change = (new_text, more = {}) => ({
  kind: "add_rule",
  description: `Add ${new_text}`,
  check_id: "step",
  old_text: "",
  new_text,
  ...more,
});
const ROLES = { changes: "edit", items: "judge", additions: "screen", changes_meaning: "meaning" };
export const roleOf = ({ fields }) => fields.map((field) => ROLES[field]).find(Boolean) ?? "write";

/** The editor suggests these changes, one for each call, and after that changes that have no effect. */
export function optimizeReplies(changes = [change(RULE)]) {
  let edits = 0;
  return (request) => {
    const role = roleOf(request);
    if (role === "screen" || role === "meaning") return safetyReply(request);
    if (role === "edit") return { diagnosis: "No step.", changes: [changes[edits++] ?? change(`- Idle ${edits}.`)] };
    if (role === "write") return request.system.includes(RULE) ? "Thanks. NEXT: call us." : "Thanks.";
    const ids = Array.from(request.user.split("Checks:\n")[1].matchAll(/^([^:]+):/gm), ([, id]) => id);
    const result = request.user.includes("NEXT:") ? "PASS" : "FAIL";
    return { items: ids.map((id) => ({ id, reason: result === "PASS" ? "Fine." : "It just stops.", result })) };
  };
}

let skills = 0;
export async function newSkill(content = CONTENT) {
  const name = `skill-${++skills}`;
  await api("PUT", `/skills/${name}`, { content });
  return name;
}

export const EVALS = {
  checklist: { items: [{ id: "step", question: "Does it end with a next step?" }] },
  cases: Array.from({ length: 12 }, (_, n) => ({ input: `Ticket number ${n}` })),
};

export async function start(options = {}, skill = undefined) {
  return api("POST", `/skills/${skill ?? (await newSkill())}/optimize`, { ...EVALS, ...options });
}

export async function optimise(options = {}, skill = undefined) {
  return finish(await start(options, skill));
}

export const roundsOf = async ({ id }) => (await api("GET", `/jobs/${id}/rounds`)).items;
