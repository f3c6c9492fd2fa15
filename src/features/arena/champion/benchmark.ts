import { kept } from "../../../evals/ballot.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { type SearchResult, searchWeb } from "../../../platform/llm/search.ts";
import { expertGapsRequest, type MatchSetting, MOST_GAPS, reviewRequest, searchRequest, type Work } from "./match.ts";
import type { BenchmarkSource, Lesson } from "./state.ts";

const GAP_LENGTH = 600;
const LESSON_LENGTH = 300;

/** Where an output falls short, or a note on why that is not known. */
export interface Benchmark {
  source: BenchmarkSource;
  gaps: Lesson[];
  note: string | null;
}

function degraded(note: string): Benchmark {
  return { source: "graceful_degradation", gaps: [], note };
}

function keptGaps(gaps: { gap: string; lesson: string; urls?: string[] }[]): Lesson[] {
  return gaps
    .filter(({ gap }) => gap.trim() !== "")
    .slice(0, MOST_GAPS)
    .map(({ gap, lesson, urls = [] }) => ({
      text: kept(gap, GAP_LENGTH),
      lesson: kept(lesson, LESSON_LENGTH) || null,
      urls,
    }));
}

export function benchmark(
  job: Job,
  key: string,
  setting: MatchSetting,
  work: Work & { input: string },
): Promise<Benchmark> {
  return (setting.skill_type === "business" ? againstExperts : bySecondModel)(job, key, setting, work);
}

/**
 * The runner takes a 403 or a 404 to mean that no call can work, but an account may lack only the search. So every
 * failure is journalled as the search's result, and the job goes on in a fresh pass, which sends calls again.
 */
async function search(job: Job, key: string, setting: MatchSetting, input: string): Promise<SearchResult> {
  const found = await job.step<SearchResult>(key, async () => {
    try {
      return await searchWeb((turn, request) => job.tryAsk(`${key}:${turn}`, request), searchRequest(setting, input));
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return { ok: false, failure: { kind: error.kind, message: error.message } };
    }
  });
  if (!found.ok) await job.sleep(`${key}:failed`, 0);
  return found;
}

async function againstExperts(
  job: Job,
  key: string,
  setting: MatchSetting,
  work: Work & { input: string },
): Promise<Benchmark> {
  const found = await search(job, `${key}:search`, setting, work.input);
  if (!found.ok) return degraded(found.failure.message);
  if (found.sources.length === 0) return degraded("The web search found nothing.");

  const reply = await job.tryAsk(`${key}:gaps`, expertGapsRequest(setting, work, found));
  if (!reply.ok) return degraded(reply.failure.message);
  // A source counts only if the search returned it, and a gap only if it has such a source.
  const returned = found.sources.map(({ url }) => url);
  const sourced = reply.value.gaps
    .map((gap) => ({ ...gap, urls: returned.filter((url) => gap.urls.some((cited) => cited.trim() === url)) }))
    .filter(({ urls }) => urls.length > 0);
  const gaps = keptGaps(sourced);
  if (gaps.length === 0) return degraded("The web search found nothing relevant that the pick lacks.");
  return { source: "online_expert", gaps, note: null };
}

async function bySecondModel(job: Job, key: string, setting: MatchSetting, work: Work): Promise<Benchmark> {
  const { write, analyse, judge } = setting.models;
  const second = [analyse, judge].find((model) => model !== write);
  if (!second) return degraded(`Every role uses ${write}. Set the skill's models.analyse to a second model.`);
  const reply = await job.tryAsk(`${key}:gaps`, reviewRequest(setting, work, second));
  if (!reply.ok) return degraded(reply.failure.message);
  const gaps = keptGaps(reply.value.gaps);
  return { source: "cross_model", gaps, note: gaps.length > 0 ? null : `${second} found no gap.` };
}
