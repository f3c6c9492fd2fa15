// `whetstone rules` lists a skill's learned rules, or undoes or rewords one.

import type { ApiResponse } from "../../client/index.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { stripRuleMarkup } from "../../skills/learned-rules.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import { CliError, type CommandResult, commandHint, print, printDiff, shellQuote } from "../output.ts";
import { fetchAll, type Session } from "../session.ts";
import { requireConsentToEndTrial } from "../trials.ts";

type Rule = ApiResponse<"GET /skills/{name}/rules">["items"][number];

interface Options {
  skill?: string;
  /** `undo` and `reword` each identify a rule, by some of its words or by its proposal's id. */
  undo?: string;
  reword?: string;
  /** The new wording, for `reword`. */
  text?: string;
  /** An author's name, to select only that author's personal rules. */
  layer?: string;
  reason?: string;
  yes?: boolean;
}

export async function runRules(session: Session, options: Options): Promise<CommandResult> {
  const { undo, reword, text, reason } = options;
  if ((reword === undefined) !== (text === undefined)) throw new CliError("Give --reword and --text together.");
  const params = { name: resolveSkillName(options.skill) };
  const { api } = await session.server({ callsModel: false });
  const allRules = await fetchAll((query) => api("GET /skills/{name}/rules", { params, query }));
  // The status `standing` means that the rule is still in the skill.
  const rules = allRules.filter(({ status, layer }) => status === "standing" && (options.layer ?? layer) === layer);
  const ruleQuery = undo ?? reword;
  if (ruleQuery === undefined) {
    printRules(params.name, rules);
    return { json: { items: rules } };
  }

  const { text: rule, layer } = findRule(rules, ruleQuery);
  if (!layer) await requireConsentToEndTrial(api, params.name, "Changing a rule", options.yes);
  if (text !== undefined && stripRuleMarkup(text) === rule) throw new CliError("The rule already has this wording.");
  const newVersion = await (text === undefined
    ? api("POST /skills/{name}/rules/undo", { params, body: { rule, layer, reason } })
    : api("POST /skills/{name}/rules/reword", { params, body: { rule, layer, reason, new_text: text } }));
  const query = { to: newVersion.version, layer: layer ?? undefined };
  printDiff((await api("GET /skills/{name}/diff", { params, query })).diff);
  const outcome = text === undefined ? "undone, and will not be proposed again" : "reworded";
  const versionNote = layer ? `of ${layer}'s personal rules is live.` : "is live. Pull to update your file.";
  print(`The rule is ${outcome}. Version ${newVersion.version} ${versionNote}`);
  return { json: newVersion };
}

function printRules(skill: string, rules: Rule[]): void {
  const byLayer = Map.groupBy(rules, ({ layer }) => layer ?? "");
  for (const layer of [...byLayer.keys()].sort()) {
    if (layer) print(["bold", `Only in drafts for ${layer}:`]);
    for (const { text, origin } of byLayer.get(layer) ?? []) {
      print(text);
      // `origin` describes the proposal that added the rule. Its `figures` is a text summary of the evidence.
      const source = origin && [origin.at?.slice(0, 10), origin.figures, origin.proposal_id].filter(Boolean).join("  ");
      print(["dim", `  ${source ?? "It was imported or edited in the file."}`]);
    }
  }
  if (rules.length === 0) print(`${skill} has no learned rules.`);
  else print(`\nTo remove one: ${commandHint(`rules ${shellQuote(skill)} --undo WORDS`)}, with words from the rule.`);
}

/** Finds the one rule with this text or proposal id, or else the one rule that contains these words. */
function findRule(rules: Rule[], ruleQuery: string): Rule {
  const searchText = stripRuleMarkup(ruleQuery);
  if (searchText === "") throw new CliError("Name the rule by some of its words, or by its proposal's id.");
  const exactMatches = rules.filter(({ text, origin }) => text === searchText || origin?.proposal_id === searchText);
  const matches =
    exactMatches.length > 0
      ? exactMatches
      : rules.filter(({ text }) => text.toLowerCase().includes(searchText.toLowerCase()));
  // The API can list one line of the skill twice, if it is the rule for two habits. That line counts as one match.
  const matchesByLine = new Map(
    matches.map((rule) => [`${rule.text}${rule.layer ? ` (for ${rule.layer} only)` : ""}`, rule]),
  );
  const [rule] = matchesByLine.values();
  if (!rule) throw new CliError(`No live rule contains "${searchText}". Leave out --undo or --reword to list them.`);
  if (matchesByLine.size === 1) return rule;
  const advice = "Give more of its words, its proposal's id, or --layer.";
  const matchList = [...matchesByLine.keys()].join("\n  ");
  throw new CliError(`"${searchText}" matches ${pluralize(matchesByLine.size, "rule")}. ${advice}\n  ${matchList}`);
}
