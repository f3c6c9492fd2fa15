import { type Decision, votesForWinner } from "../../../evals/panel.ts";
import { stableId } from "../../../lib/text/hash.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { findChampion, type Initialisation, meetChampion, seatingOf } from "./initialise.ts";
import { raiseRecurring } from "./learnings.ts";
import { bout, improveRequest, type MatchSetting, readSetting, type Work } from "./match.ts";
import { type ChallengeInput, noChampion } from "./requests.ts";
import {
  type Champion,
  type ChampionView,
  type DueReason,
  dueReason,
  type Title,
  type TitleChange,
  viewOf,
} from "./state.ts";
import { settle, titleIn } from "./store.ts";

const MOST_RETRIES = 2;
const EVENTS = { champion: "defended", challenger: "beaten", undecided: "undecided" } as const;

type Side = "champion" | "challenger";

interface Contest {
  winner: Side | "undecided";
  reason: string | null;
  /** How often the challenger was rewritten and tried again. */
  retries: number;
  note: string | null;
  bouts: Decision<Side>[];
}

type Renewal = { due: DueReason } & (Omit<Initialisation, "output"> | { skipped: string });

export interface ChallengeResult extends Contest {
  match_id: string;
  /** The initialisation that was due before the match, if one was. */
  initialisation: Renewal | null;
  champion: ChampionView;
  proposal_ids: string[];
}

export async function runChallenge(job: Job, request: ChallengeInput): Promise<ChallengeResult> {
  const { skill } = request;
  const changes: TitleChange[] = [];
  let initialisation: Renewal | null = null;
  let input = request.input ?? null;

  // A result counts only against the champion that was judged. If another has been seated, it goes round again.
  for (let turn = 1; ; turn++) {
    const { champion, due, setting } = await job.step(`${turn}:read`, () => readTurn(job, request));
    const reigns = (title: Title | undefined): title is Title => title?.champion.id === champion.id;
    input ??= champion.input;

    if (due && changes.length === 0 && input !== null && setting.prompt !== null) {
      const best = await findChampion(job, `${turn}:init`, setting, input);
      // The title can have moved on: by hand, or because a job from an earlier release has seated its output.
      const stillReigns = await job.step(`${turn}:incumbent`, () => reigns(titleIn(job.storage)));
      const { output, ...found } = await meetChampion(
        job,
        `${turn}:final`,
        setting,
        input,
        best,
        stillReigns ? champion : null,
      );
      const change = await seatingOf(job, "reinitialised", setting, input, { ...found, output });
      const isStillDue = (title: Title | undefined): boolean =>
        reigns(title) && !!dueReason(title.standing, Date.now());
      if (await settle(job, `${turn}:seat`, change, isStillDue)) {
        changes.push(change);
        initialisation = { due, ...found };
      }
      continue;
    }
    if (due) {
      const lack = input === null ? "The challenge has no input" : "The skill has no version";
      initialisation ??= { due, skipped: `${lack} to generate outputs from.` };
    }

    const { output, ...contest } = await fight(job, `${turn}`, setting, champion, { ...request, input });
    const change = await changeFor(job, setting, contest, { input, output });
    const title = await settle(job, `${turn}:settle`, change, reigns);
    if (!title) continue;
    const proposal_ids = await raiseRecurring(job, skill, [...changes, change]);
    return {
      ...contest,
      match_id: change.id,
      initialisation,
      champion: viewOf(skill, title, Date.now()),
      proposal_ids,
    };
  }
}

async function readTurn(
  job: Job,
  request: ChallengeInput,
): Promise<{ champion: Champion; due: DueReason | null; setting: MatchSetting }> {
  const title = titleIn(job.storage);
  if (!title) throw noChampion(request.skill, 409);
  return {
    champion: title.champion,
    due: dueReason(title.standing, Date.now()),
    setting: await readSetting(job, request),
  };
}

/** However often it is rewritten, a challenge has one result, so retries add nothing to a streak. */
async function fight(
  job: Job,
  key: string,
  setting: MatchSetting,
  champion: Champion,
  { input, output, improve }: Work & Pick<ChallengeInput, "improve">,
): Promise<Contest & { output: string }> {
  const bouts: Decision<Side>[] = [];
  let note: string | null = null;
  for (let retries = 0; ; retries++) {
    const decision = await bout<Side>(job, `${key}:bout:${retries}`, setting, [
      { name: "champion", text: champion.output, input: champion.input },
      { name: "challenger", text: output, input },
    ]);
    bouts.push(decision);
    if (decision.winner !== "champion" || !improve || retries === MOST_RETRIES) break;
    // The writer gets the reasons and not the champion, so it cannot win by copying.
    const reasons = votesForWinner(decision).map(({ reason }) => reason);
    const rewrite = await job.tryAsk(`${key}:improve:${retries}`, improveRequest(setting, { input, output }, reasons));
    if (!rewrite.ok) {
      note = `The challenger could not be improved. ${rewrite.failure.message}`;
      break;
    }
    output = rewrite.value;
  }
  const deciding = bouts.findLast(({ winner }) => winner !== null);
  const reason = (deciding && votesForWinner(deciding)[0]?.reason) ?? null;
  return { winner: deciding?.winner ?? "undecided", reason, retries: bouts.length - 1, note, bouts, output };
}

async function changeFor(
  job: Job,
  { skill, axes }: MatchSetting,
  { winner, bouts }: Contest,
  work: Work,
): Promise<TitleChange> {
  const hasWon = winner === "challenger";
  const votes = hasWon ? votesForWinner(bouts.at(-1) as Decision).slice(0, 1) : [];
  const lessons = votes.map(({ reason, lesson }) => ({ text: reason, lesson, urls: [] }));
  const id = await stableId("champ", job.id, "challenge");
  return {
    id: await stableId("match", job.id, "challenge"),
    skill,
    event: EVENTS[winner],
    ...(hasWon && {
      successor: { id, ...work, init_method: "challenge", benchmark_source: null, eval_axes_used: axes },
    }),
    match: { job_id: job.id, kind: "challenge", winner, bouts, lessons },
  };
}
