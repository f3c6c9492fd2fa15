import type { Decision } from "../../../evals/panel.ts";
import { stableId } from "../../../lib/text/hash.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { type Axes, findAxes } from "../options.ts";
import { benchmark } from "./benchmark.ts";
import { raiseRecurring } from "./learnings.ts";
import { bout, executeRequest, improveRequest, type MatchSetting, readSetting } from "./match.ts";
import type { InitialisationInput } from "./requests.ts";
import {
  type BenchmarkSource,
  type Champion,
  type ChampionView,
  type Lesson,
  type Title,
  type TitleChange,
  viewOf,
} from "./state.ts";
import { settle, titleIn } from "./store.ts";

export interface Initialisation {
  /** Which output came out on top. It is `champion` where the current one keeps its title. */
  winner: "a" | "b" | "improved" | "champion";
  /** The best of the new outputs. */
  output: string;
  benchmark_source: BenchmarkSource;
  gaps: Lesson[];
  /** Why no improved output won, if none did. */
  note: string | null;
  bouts: Decision[];
}

/** Finds the best output that it can for one input. It changes nothing. */
export async function findChampion(
  job: Job,
  key: string,
  setting: MatchSetting,
  input: string,
  given?: string[] | null,
): Promise<Initialisation> {
  const generate = (name: string): Promise<string> => job.ask(`${key}:${name}`, executeRequest(setting, input));
  const [a, b] = (given ?? (await job.all([generate("a"), generate("b")]))) as [string, string];
  const first = await bout(job, `${key}:pick`, setting, [
    { name: "a", text: a, input },
    { name: "b", text: b, input },
  ]);
  const winner = first.winner ?? "a";
  const pick = { input, output: { a, b }[winner] };

  const { source, gaps, note } = await benchmark(job, key, setting, pick);
  const picked: Initialisation = { winner, output: pick.output, benchmark_source: source, gaps, note, bouts: [first] };
  if (gaps.length === 0) return picked;

  const feedback = gaps.map(({ text, lesson }) => `${text} ${lesson ?? ""}`);
  const improved = await job.tryAsk(`${key}:improve`, improveRequest(setting, pick, feedback));
  if (!improved.ok) return { ...picked, benchmark_source: "graceful_degradation", note: improved.failure.message };
  const second = await bout<Initialisation["winner"]>(job, `${key}:prove`, setting, [
    { name: winner, text: pick.output, input },
    { name: "improved", text: improved.value, input },
  ]);
  const bouts = [first, second];
  return second.winner === "improved"
    ? { ...picked, winner: "improved", output: improved.value, bouts }
    : { ...picked, note: "The improved output did not beat the pick.", bouts };
}

/** What was found must beat the current champion, as any challenger must. */
export async function meetChampion(
  job: Job,
  key: string,
  setting: MatchSetting,
  input: string,
  found: Initialisation,
  champion: Champion | null,
): Promise<Initialisation> {
  if (!champion) return found;
  const final = await bout(job, key, setting, [
    { name: "champion", text: champion.output, input: champion.input },
    { name: found.winner, text: found.output, input },
  ]);
  const bouts = [...found.bouts, final];
  if (final.winner === found.winner) return { ...found, bouts };
  return { ...found, winner: "champion", note: "No new output beat the current champion, so it stays.", bouts };
}

/** The change that records an initialisation, and seats its output if that won. Its gaps become learnings only if closing them won. */
export async function seatingOf(
  job: Job,
  event: "person_acted" | "reinitialised",
  { skill, axes }: MatchSetting,
  input: string,
  { winner, output, benchmark_source, gaps, bouts }: Initialisation,
): Promise<TitleChange> {
  return {
    id: await stableId("match", job.id, "initialisation"),
    skill,
    event,
    successor:
      winner === "champion"
        ? undefined
        : {
            id: await stableId("champ", job.id, "initialisation"),
            output,
            input,
            init_method: "full_benchmark",
            benchmark_source,
            eval_axes_used: axes,
          },
    match: { job_id: job.id, kind: "initialisation", winner, bouts, lessons: winner === "improved" ? gaps : [] },
  };
}

/** Null where there is nobody to meet, or no point in it. */
async function readIncumbent(job: Job, { hand_seatings }: InitialisationInput): Promise<Champion | null> {
  const title = titleIn(job.storage);
  // A job from an earlier release may have seated its output already.
  const isOwn = title?.champion.id === (await stableId("champ", job.id, "initialisation"));
  return title && !isOwn && title.hand_seatings === hand_seatings ? title.champion : null;
}

/** The request's axes, unless a person has stored others since. Those of an initialisation that ran first give way. */
async function axesToStore(
  job: Job,
  request: InitialisationInput,
  { skill, axes, skill_type }: MatchSetting,
): Promise<Axes | undefined> {
  if (request.axes_before === undefined || !(request.axes || request.skill_type)) return undefined;
  const stored = (await findAxes(job, skill)) ?? null;
  const isUnchanged = JSON.stringify(stored) === JSON.stringify(request.axes_before);
  const isChampions = JSON.stringify(stored?.axes) === JSON.stringify(titleIn(job.storage)?.champion.eval_axes_used);
  return isUnchanged || isChampions ? { axes, skill_type } : undefined;
}

export async function runInitialisation(
  job: Job,
  request: InitialisationInput,
): Promise<Initialisation & { seated: boolean; champion: ChampionView | undefined; proposal_ids: string[] }> {
  const { skill, input, outputs, hand_seatings } = request;
  const setting = await job.step("setting", () => readSetting(job, request));
  const found = await findChampion(job, "init", setting, input, outputs);
  // A person's later word stands: a champion seated by hand since the request is not replaced.
  const isOverruled = (title: Title | undefined): boolean => (title?.hand_seatings ?? 0) !== hand_seatings;

  // A challenge can change the champion between a failure and its resume. Then the new one is met.
  for (let turn = 1; ; turn++) {
    const champion = await job.step(`${turn}:incumbent`, () => readIncumbent(job, request));
    const result = await meetChampion(job, `${turn}:final`, setting, input, found, champion);
    const axes = await job.step(`${turn}:axes`, () => axesToStore(job, request, setting));
    const change = { ...(await seatingOf(job, "person_acted", setting, input, result)), axes };
    const allows = (title: Title | undefined): boolean => !isOverruled(title) && title?.champion.id === champion?.id;
    const settled = await settle(job, turn === 1 ? "seat" : `${turn}:seat`, change, allows);
    const title = settled ?? titleIn(job.storage);
    if (!settled && !isOverruled(title)) continue;
    return {
      ...result,
      ...(!settled && { note: "A champion was seated by hand after this was asked for, and it stays." }),
      seated: settled !== null && result.winner !== "champion",
      champion: title && viewOf(skill, title, Date.now()),
      proposal_ids: settled ? await raiseRecurring(job, skill, [change]) : [],
    };
  }
}
