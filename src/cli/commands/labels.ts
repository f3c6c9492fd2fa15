// `whetstone labels` lists or removes a skill's labels, and `whetstone promote` points a label at a version.

import type { Api, ApiResponse } from "../../client/api.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import { type CommandResult, commandHint, print, printDiff, printTable, shellQuote } from "../output.ts";
import { fetchAll, nullIfNotFound, requireServerSkill, type Session } from "../session.ts";

export type LabelView = ApiResponse<"GET /skills/{name}/labels/{label}">;

/** The command that moves this label to the live version. */
export function promoteHint({ label, skill }: LabelView): string {
  return commandHint(`promote ${shellQuote(label)} ${shellQuote(skill)}`);
}

interface LabelsOptions {
  skill?: string;
  history?: boolean;
  remove?: string;
  reason?: string;
}

export async function runLabels(session: Session, options: LabelsOptions): Promise<CommandResult> {
  const name = resolveSkillName(options.skill);
  const { api } = await session.server({ callsModel: false });
  if (options.history) return printHistory(api, name);
  if (options.remove !== undefined) {
    const [params, query] = [{ name, label: options.remove }, { reason: options.reason }];
    const removedLabel = await api("DELETE /skills/{name}/labels/{label}", { params, query });
    print(`${name}: removed the label ${removedLabel.label}, which was at version ${removedLabel.version}.`);
    return { json: removedLabel };
  }

  const { items } = await api("GET /skills/{name}/labels", { params: { name } });
  const rows = items.map(({ label, version, behind, live_version, author, updated_at }) => [
    label,
    String(version),
    behind ? `behind version ${live_version}` : "up to date",
    author,
    updated_at.slice(0, 10),
  ]);
  if (rows.length > 0) printTable([["LABEL", "VERSION", "STATE", "MOVED BY", "ON"], ...rows]);
  else print(`${name} has no labels. Create one with ${commandHint(`promote production ${shellQuote(name)}`)}`);
  for (const label of items) if (label.behind) print(`To release version ${label.live_version}: ${promoteHint(label)}`);
  return { json: { items } };
}

async function printHistory(api: Api, name: string): Promise<CommandResult> {
  const items = await fetchAll((query) => api("GET /skills/{name}/label-history", { params: { name }, query }));
  const rows = items.map(({ created_at, label, from_version, to_version, author, reason }) => [
    created_at.slice(0, 16).replace("T", " "),
    label,
    String(from_version ?? "(new)"),
    String(to_version ?? "(removed)"),
    author,
    reason ?? "",
  ]);
  if (rows.length > 0) printTable([["TIME (UTC)", "LABEL", "FROM", "TO", "BY", "REASON"], ...rows]);
  else print(`${name} has never had a label.`);
  return { json: { items } };
}

interface PromoteOptions {
  label: string;
  skill?: string;
  to?: number;
  reason?: string;
}

export async function runPromote(
  session: Session,
  { label, skill, to, reason }: PromoteOptions,
): Promise<CommandResult> {
  const name = resolveSkillName(skill);
  const { api } = await session.server({ callsModel: false });
  const version = to ?? (await requireServerSkill(api, name)).version;
  const params = { name, label };
  const previousLabel = await nullIfNotFound(api("GET /skills/{name}/labels/{label}", { params }));
  const movedLabel = await api("PUT /skills/{name}/labels/{label}", { params, body: { version, reason } });
  if (!previousLabel) print(`${name}: created the label ${label} at version ${version}.`);
  else if (previousLabel.version === version) print(`${name}: ${label} is already at version ${version}.`);
  else {
    const query = { from: previousLabel.version, to: version };
    const { diff } = await api("GET /skills/{name}/diff", { params: { name }, query });
    if (diff) printDiff(diff);
    print(`${name}: moved ${label} from version ${previousLabel.version} to version ${version}.`);
  }
  return { json: movedLabel };
}
