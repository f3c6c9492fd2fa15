// `whetstone review` lists proposals, and approves, rejects or reopens them.

import type { Api, ApiResponse } from "../../client/index.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { isUndecided } from "../../skills/proposals/status.ts";
import { askChoice, askText } from "../ask.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import {
  CliError,
  type CommandResult,
  commandHint,
  EXIT,
  isInteractive,
  print,
  printDiff,
  printError,
  printWarning,
} from "../output.ts";
import { fetchAll, type Server, type Session } from "../session.ts";
import { askBeforeEndingTrial, requireConsentToEndTrial } from "../trials.ts";
import { describeEdit } from "./learn.ts";

type Proposal = ApiResponse<"GET /proposals/{id}">;

interface Decision {
  /** The id of the proposal to approve or to reject. If neither is set, the proposal is skipped. */
  approve?: string;
  reject?: string;
  /** The reviewer's own wording, to approve in place of the proposed text. */
  text?: string;
  reason?: string;
  /** Approves an optimiser run's result even if the result of another run went live after this run started. */
  force?: boolean;
}

interface Options extends Omit<Decision, "approve" | "reject"> {
  skill?: string;
  approve?: string[];
  reject?: string[];
  reopen?: string;
  /** `--rejected`: list the rejected proposals. */
  rejected?: boolean;
  yes?: boolean;
}

export async function runReview(session: Session, options: Options): Promise<CommandResult> {
  const { approve, reject, reopen } = options;
  if (reopen === "") throw new CliError("The proposal's id is empty.");
  if (options.text !== undefined && approve?.length !== 1) throw new CliError("--text requires --approve with one id.");
  if (options.force && approve?.length !== 1) throw new CliError("--force requires --approve with one id.");
  const skill = options.skill && resolveSkillName(options.skill);
  const server = await session.server({ callsModel: false });
  const { api } = server;
  if (reopen) {
    const proposal = await api("POST /proposals/{id}/reopen", { params: { id: reopen } });
    print(`Reopened for review: ${proposal.summary}`);
    return { json: proposal };
  }
  if (options.rejected) return listRejected(api, skill);
  const ids = approve ?? reject;
  if (!ids) return reviewPending(server, skill, options);

  if (approve) await warnBeforeApproving(api, approve, options);
  if (ids.length === 1)
    return { json: await submitDecision(api, { ...options, approve: approve?.[0], reject: reject?.[0] }) };
  const status = approve ? "approved" : "rejected";
  const result = await api("POST /proposal-decisions", { body: { ids, status, reason: options.reason } });
  print(result.summary);
  for (const id of result.skipped) printWarning(`Skipped ${id}. To see why, approve or reject it on its own.`);
  return { json: result, exit: result.skipped.length > 0 ? EXIT.failure : EXIT.success };
}

/** Approving a proposal creates a version, which ends any running trial of the skill. A layer never has a trial. */
const wouldEndTrial = (proposal: Proposal): boolean => !proposal.layer && isUndecided(proposal);

async function warnBeforeApproving(api: Api, ids: string[], { force, yes }: Options): Promise<void> {
  const proposals = await Promise.all(ids.map((id) => api("GET /proposals/{id}", { params: { id } })));
  for (const { warnings = [], needs_force } of proposals) {
    // If a proposal needs --force and the flag is missing, the server refuses it with an error that has these warnings.
    if (force || !needs_force) for (const warning of warnings) printWarning(warning);
  }
  for (const skill of new Set(proposals.filter(wouldEndTrial).map(({ skill }) => skill)))
    await requireConsentToEndTrial(api, skill, "Approving", yes);
}

async function listRejected(api: Api, skill: string | undefined): Promise<CommandResult> {
  const items = await fetchAll((query) => api("GET /proposals", { query: { ...query, skill, status: "rejected" } }));
  for (const proposal of items.toReversed()) {
    print(formatTitle(proposal));
    print(["dim", `  ${proposal.id}  rejected by ${proposal.decided_by} on ${proposal.decided_at?.slice(0, 10)}`]);
  }
  print(items.length > 0 ? `To reopen one: ${commandHint("review --reopen ID")}` : "No proposal was rejected.");
  return { json: { items } };
}

/** Shows each pending proposal, and in a terminal asks for a decision. */
async function reviewPending(server: Server, skill: string | undefined, options: Options): Promise<CommandResult> {
  const { api } = server;
  const items = await fetchAll((query) => api("GET /proposals", { query: { ...query, skill, status: "pending" } }));
  let exit: CommandResult["exit"];
  for (const { id } of items.toReversed()) {
    // Fetch the proposal again: the list omits `edits`, and an approval earlier in this loop may have added a warning.
    const proposal = await api("GET /proposals/{id}", { params: { id } });
    printProposal(server, proposal);
    const decision = isInteractive() ? await askForDecision(proposal) : {};
    if (!decision) break;
    if (!decision.approve && !decision.reject) continue;
    const mustCheckTrial = decision.approve && wouldEndTrial(proposal);
    if (mustCheckTrial && !(await askBeforeEndingTrial(api, proposal.skill, "Approving", options.yes))) continue;
    // Keep going if this proposal was decided elsewhere in the meantime, or no longer applies.
    await submitDecision(api, { ...decision, reason: options.reason, force: proposal.needs_force }).catch(
      (error: Error) => {
        printError(error.message);
        exit = EXIT.failure;
      },
    );
  }
  if (items.length === 0) print("There are no pending proposals.");
  else if (!isInteractive())
    print(`Decide with ${commandHint("review --approve ID")} or --reject ID, or with ID,ID for several.`);
  return { json: { items }, exit };
}

async function submitDecision(api: Api, { approve, reject = "", text, reason, force }: Decision): Promise<Proposal> {
  const proposal = await (approve
    ? api("POST /proposals/{id}/approve", { params: { id: approve }, body: { new_text: text, reason, force } })
    : api("POST /proposals/{id}/reject", { params: { id: reject }, body: { reason } }));
  const { version, skill, layer } = proposal;
  const target = layer ? `${layer}'s personal rules in ${skill}.` : `${skill}. Pull to update your file.`;
  if (approve) print(["green", "Approved"], ` as version ${version} of ${target}`);
  else print(["red", "Rejected"], ". It will not be proposed again.");
  return proposal;
}

function formatTitle({ skill, layer, summary }: Proposal): string {
  return `${skill}${layer ? ` (for ${layer})` : ""}: ${summary}`;
}

function printProposal(server: Server, proposal: Proposal): void {
  const { id, evidence, edits = [], reasons, warnings = [], diff } = proposal;
  print(["bold", formatTitle(proposal)]);
  // `figures` is a text summary of the evidence.
  print(evidence.figures);
  for (const edit of edits) print(["dim", `  ${describeEdit(edit)}`]);
  // A pretest generates drafts for past inputs, both with and without the proposed rules.
  const [draftPair] = (evidence.pretest as Pretest | undefined)?.samples ?? [];
  if (draftPair)
    print([
      "dim",
      `  without the new rules: ${JSON.stringify(draftPair.without)}\n  with them: ${JSON.stringify(draftPair.with)}`,
    ]);
  for (const { detail } of reasons) print(["yellow", "risky: "], detail);
  for (const warning of warnings) print(["red", "warning: "], warning);
  printDiff(diff);
  print(["dim", `${id}  ${server.pageUrlWithHint(pagePaths.proposal(id))}\n`]);
}

/** Returns null if the user quits. */
async function askForDecision({ id, changes }: Proposal): Promise<Decision | null> {
  const [change, ...others] = changes;
  const canReword = change?.new_text && !change.new_text.includes("\n") && others.length === 0;
  const choice = await askChoice("Decide", ["skip", "approve", ...(canReword ? ["reword"] : []), "reject", "quit"]);
  if (choice === "quit") return null;
  if (choice !== "reword") return choice === "skip" ? {} : { [choice]: id };
  const text = await askText("Your wording (leave empty to skip)", change?.new_text);
  return text.trim() ? { approve: id, text } : {};
}
