import type { Answer, Api } from "../../client/index.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import { pages } from "../../platform/config/pages.ts";
import { askChoice, askText } from "../ask.ts";
import { skillNameOf } from "../files/skill-folder.ts";
import { EXIT, Failure, isInteractive, type Outcome, say, sayDiff, sayError } from "../output.ts";
import { allOf, type Server, type Session } from "../session.ts";

type Proposal = Answer<"GET /proposals/{id}">;

interface Decision {
  approve?: string;
  reject?: string;
  text?: string;
  reason?: string;
}

export async function runReview(session: Session, options: Decision & { skill?: string }): Promise<Outcome> {
  if (options.approve === "" || options.reject === "") throw new Failure("The proposal's id is empty.");
  if (options.text !== undefined && !options.approve) throw new Failure("--text goes with --approve.");
  const skill = options.skill && skillNameOf(options.skill);
  const server = await session.server({ callsModel: false });
  const { api } = server;
  if (options.approve ?? options.reject) return { json: await decide(api, options) };

  const items = await allOf((query) => api("GET /proposals", { query: { ...query, skill, status: "pending" } }));
  let exit: Outcome["exit"];
  for (const proposal of items.toReversed()) {
    sayProposal(server, proposal);
    const decision = isInteractive() ? await askAbout(proposal) : {};
    if (!decision) break;
    if (!decision.approve && !decision.reject) continue;
    // One that was decided on a phone meanwhile, or no longer fits, should not end the review.
    await decide(api, { ...decision, reason: options.reason }).catch((error: Error) => {
      sayError(error.message);
      exit = EXIT.failure;
    });
  }
  if (items.length === 0) say("No proposal waits.");
  else if (!isInteractive()) say("Decide with whetstone review --approve ID or --reject ID.");
  return { json: { items }, exit };
}

async function decide(api: Api, { approve, reject = "", text, reason }: Decision): Promise<Proposal> {
  const proposal = await (approve
    ? api("POST /proposals/{id}/approve", { params: { id: approve }, body: { new_text: text, reason } })
    : api("POST /proposals/{id}/reject", { params: { id: reject }, body: { reason } }));
  if (approve)
    say(["green", "Approved"], ` as version ${proposal.version} of ${proposal.skill}. Pull to update your file.`);
  else say(["red", "Rejected"], ". It will not be raised again.");
  return proposal;
}

function sayProposal(server: Server, { id, skill, layer, summary, evidence, reasons, diff }: Proposal): void {
  say(["bold", `${skill}${layer ? ` (for ${layer})` : ""}: ${summary}`]);
  say(evidence.figures);
  for (const { before, after } of evidence.examples?.slice(0, 3) ?? []) {
    say(["dim", `  ${JSON.stringify(before)} → ${JSON.stringify(after)}`]);
  }
  const [sample] = (evidence.pretest as Pretest | undefined)?.samples ?? [];
  if (sample)
    say([
      "dim",
      `  without the new rules: ${JSON.stringify(sample.without)}\n  with them: ${JSON.stringify(sample.with)}`,
    ]);
  for (const { detail } of reasons) say(["yellow", "risky: "], detail);
  sayDiff(diff);
  say(["dim", `${id}  ${server.link(pages.proposal(id))}\n`]);
}

/** Null ends the review. */
async function askAbout({ id, changes }: Proposal): Promise<Decision | null> {
  const [change, ...others] = changes;
  const canReword = change?.new_text && !change.new_text.includes("\n") && others.length === 0;
  const choice = await askChoice("Decide", ["skip", "approve", ...(canReword ? ["reword"] : []), "reject", "quit"]);
  if (choice === "quit") return null;
  if (choice !== "reword") return choice === "skip" ? {} : { [choice]: id };
  const text = await askText("Your wording, or nothing to skip", change?.new_text);
  return text.trim() ? { approve: id, text } : {};
}
