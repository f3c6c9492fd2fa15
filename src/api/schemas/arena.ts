// The response schemas for champions, matches, axes and learnings.

import { z } from "zod";
import { anyJson, component, dateTime, page, strings } from "./common.ts";

export const Axes = component("Axes", "The criteria on which a skill's outputs are judged.", {
  axes: strings,
  skill_type: z
    .enum(["business", "system"])
    .describe(
      "How an initialisation looks for an output's weaknesses: by web search (`business`), or by a second model's " +
        "review (`system`).",
    ),
});

export const ImportedAxes = component("ImportedAxes", "The skills whose axes were set.", { skills: strings });

export { championViewSchema as Champion } from "../../features/arena/champion/state.ts";

export const ArchivedChampionSummary = component("ArchivedChampionSummary", "A former champion in a list.", {
  id: z.string(),
  skill: z.string(),
  init_method: z
    .string()
    .describe("How it became champion: `full_benchmark` (an initialisation), `challenge` or `manual`."),
  benchmark_source: z
    .string()
    .nullable()
    .describe(
      "How the initialisation looked for weaknesses: `online_expert` (a web search), `cross_model` (a second " +
        "model's review) or `graceful_degradation` (the review or the rewrite failed or was skipped). Null if the " +
        "champion did not come from an initialisation.",
    ),
  eval_axes_used: strings.describe("The axes on which it was judged."),
  defenses: z.int().describe("The total number of challenges that it won as champion."),
  created_at: dateTime,
  last_used: dateTime.describe("When it was last active, usually in a match."),
  archived_at: dateTime,
  archived_because: z
    .enum(["beaten", "unstable", "unused", "initialised", "seated_by_hand"])
    .describe(
      "`beaten`: it lost a challenge. `unstable`: it was replaced after several champions in a row had lost. " +
        "`unused`: it went unchallenged for too long. `initialised`: an initialisation replaced it. " +
        "`seated_by_hand`: a person set another champion.",
    ),
  replaced_by: z.string().describe("The id of the next champion."),
});
export const ArchivedChampionSummaryPage = page(ArchivedChampionSummary);

export const ArchivedChampion = component("ArchivedChampion", "A former champion with its texts.", {
  ...ArchivedChampionSummary.shape,
  input: z.string().nullable(),
  output: z.string(),
});

export const Match = component("Match", "A challenge, or an initialisation that chooses a champion.", {
  id: z.string(),
  skill: z.string(),
  job_id: z.string(),
  kind: z.enum(["challenge", "initialisation"]),
  winner: z
    .string()
    .describe(
      "For a challenge: `champion`, `challenger` or `undecided`. For an initialisation: `a` or `b` (the two " +
        "initial outputs), `improved` (a rewrite of the better one) or `champion` (the existing champion).",
    ),
  bouts: anyJson.describe("Each comparison that the panel made, with its ballots."),
  champion_before: z.string().nullable().describe("The champion's id before the match."),
  champion_after: z.string().describe("The champion's id after the match."),
  // `active`, `stable` (it won several challenges in a row), `unstable` (several champions in a row lost), or
  // `manual_intervention_required` (automatic re-initialisations are on hold until a person acts).
  status: z.string().describe("The champion's status after the match."),
  consecutive_defenses: z.int().describe("The number of challenges in a row that the champion has won."),
  consecutive_losses: z
    .int()
    .describe("The number of challenges in a row in which a challenger replaced the champion."),
  created_at: dateTime,
});
export const MatchPage = page(Match);

export const Learning = component("Learning", "Why one output was judged better than another.", {
  id: z.string(),
  skill: z.string(),
  source: z
    .enum(["champion-battle", "champion-init"])
    .describe("`champion-battle` for a challenge, or `champion-init` for an initialisation."),
  job_id: z.string(),
  text: z.string().describe("The reason, in the model's words."),
  lesson: z.string().nullable().describe("The reason as general advice."),
  urls: strings.describe("The web pages that the learning is based on."),
  created_at: dateTime,
});
export const LearningPage = page(Learning);
