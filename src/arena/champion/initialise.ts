import type { Decision } from "../../judging/panel/panel.ts";
import type { Job } from "../../runner/job.ts";
import { stableId } from "../../text/hash.ts";
import { raiseRecurring } from "../learnings/raise.ts";
import { benchmark } from "./benchmark.ts";
import { settle, titleIn } from "./keeper.ts";
import { executeRequest, improveRequest } from "./prompts.ts";
import type { InitialisationInput } from "./requests.ts";
import { bout, type MatchSetting, readSetting } from "./setting.ts";
import { type BenchmarkSource, type ChampionView, type Lesson, type TitleChange, viewOf } from "./title.ts";

export interface Initialisation {
  /** Which output came out on top. */
  winner: "a" | "b" | "improved";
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

/** The change that seats what was found. Its gaps become learnings only if closing them won. */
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
    successor: {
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

export async function runInitialisation(
  job: Job,
  request: InitialisationInput,
): Promise<Initialisation & { seated: boolean; champion: ChampionView | undefined; proposal_ids: string[] }> {
  const { skill, input, outputs, hand_seatings } = request;
  const setting = await job.step("setting", () => readSetting(job, request));
  const found = await findChampion(job, "init", setting, input, outputs);
  const change = await seatingOf(job, "person_acted", setting, input, found);
  // A person's later word stands: a champion seated by hand since the request is not replaced.
  const settled = await settle(job, "seat", change, (title) => (title?.hand_seatings ?? 0) === hand_seatings);
  const title = settled ?? titleIn(job.storage);
  return {
    ...found,
    ...(!settled && { note: "A champion was seated by hand after this was asked for, and it stays." }),
    seated: settled !== null,
    champion: title && viewOf(skill, title, Date.now()),
    proposal_ids: settled ? await raiseRecurring(job, skill, [change]) : [],
  };
}
