import type { Answer, Api } from "../../client/index.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import { pages } from "../../platform/config/pages.ts";
import { askChoice, askText } from "../ask.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import {
  CliError,
  type CommandResult,
  EXIT,
  isInteractive,
  print,
  printDiff,
  printError,
  printWarning,
} from "../output.ts";
import { fetchAll, type Server, type Session } from "../session.ts";

type Proposal = Answer<"GET /proposals/{id}">;

interface Decision {
  approve?: string;
  reject?: string;
  text?: string;
  reason?: string;
  force?: boolean;
}

export async function runReview(session: Session, options: Decision & { skill?: string }): Promise<CommandResult> {
  if (options.approve === "" || options.reject === "") throw new CliError("The proposal's id is empty.");
  if (options.text !== undefined && !options.approve) throw new CliError("--text requires --approve.");
  if (options.force && !options.approve) throw new CliError("--force requires --approve.");
  const skill = options.skill && resolveSkillName(options.skill);
  const server = await session.server({ callsModel: false });
  const { api } = server;
  if (options.approve) {
    const { warnings = [], needs_force } = await api("GET /proposals/{id}", { params: { id: options.approve } });
    // If the server is going to refuse the approval, its error already includes these warnings.
    if (options.force || !needs_force) for (const warning of warnings) printWarning(warning);
  }
  if (options.approve ?? options.reject) return { json: await decide(api, options) };

  const items = await fetchAll((query) => api("GET /proposals", { query: { ...query, skill, status: "pending" } }));
  let exit: CommandResult["exit"];
  for (const listed of items.toReversed()) {
    // An approval earlier in this loop may have given it a warning.
    const proposal = isInteractive() ? await api("GET /proposals/{id}", { params: { id: listed.id } }) : listed;
    printProposal(server, proposal);
    const decision = isInteractive() ? await askForDecision(proposal) : {};
    if (!decision) break;
    if (!decision.approve && !decision.reject) continue;
    // Keep going if this proposal was decided elsewhere in the meantime, or no longer applies.
    await decide(api, { ...decision, reason: options.reason, force: proposal.needs_force }).catch((error: Error) => {
      printError(error.message);
      exit = EXIT.failure;
    });
  }
  if (items.length === 0) print("There are no pending proposals.");
  else if (!isInteractive()) print("Decide with whetstone review --approve ID or --reject ID.");
  return { json: { items }, exit };
}

async function decide(api: Api, { approve, reject = "", text, reason, force }: Decision): Promise<Proposal> {
  const proposal = await (approve
    ? api("POST /proposals/{id}/approve", { params: { id: approve }, body: { new_text: text, reason, force } })
    : api("POST /proposals/{id}/reject", { params: { id: reject }, body: { reason } }));
  if (approve)
    print(["green", "Approved"], ` as version ${proposal.version} of ${proposal.skill}. Pull to update your file.`);
  else print(["red", "Rejected"], ". It will not be proposed again.");
  return proposal;
}

function printProposal(
  server: Server,
  { id, skill, layer, summary, evidence, reasons, warnings = [], diff }: Proposal,
): void {
  print(["bold", `${skill}${layer ? ` (for ${layer})` : ""}: ${summary}`]);
  print(evidence.figures);
  for (const { before, after } of evidence.examples?.slice(0, 3) ?? []) {
    print(["dim", `  ${JSON.stringify(before)} → ${JSON.stringify(after)}`]);
  }
  const [sample] = (evidence.pretest as Pretest | undefined)?.samples ?? [];
  if (sample)
    print([
      "dim",
      `  without the new rules: ${JSON.stringify(sample.without)}\n  with them: ${JSON.stringify(sample.with)}`,
    ]);
  for (const { detail } of reasons) print(["yellow", "risky: "], detail);
  for (const warning of warnings) print(["red", "warning: "], warning);
  printDiff(diff);
  print(["dim", `${id}  ${server.link(pages.proposal(id))}\n`]);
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
