import { truncateReply } from "../../../evals/ballot.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { type SearchResult, searchWeb } from "../../../platform/llm/search.ts";
import {
  expertGapsRequest,
  type InputOutput,
  MAX_GAPS,
  type MatchConfig,
  reviewRequest,
  searchRequest,
} from "./match.ts";
import type { BenchmarkSource, Lesson } from "./state.ts";

const MAX_GAP_LENGTH = 600;
const MAX_LESSON_LENGTH = 300;

/** The gaps that a review found in an output, or a note that explains why there are none. */
export interface BenchmarkResult {
  source: BenchmarkSource;
  gaps: Lesson[];
  note: string | null;
}

function degraded(note: string): BenchmarkResult {
  return { source: "graceful_degradation", gaps: [], note };
}

function toLessons(gaps: { gap: string; lesson: string; urls?: string[] }[]): Lesson[] {
  return gaps
    .filter(({ gap }) => gap.trim() !== "")
    .slice(0, MAX_GAPS)
    .map(({ gap, lesson, urls = [] }) => ({
      text: truncateReply(gap, MAX_GAP_LENGTH),
      lesson: truncateReply(lesson, MAX_LESSON_LENGTH) || null,
      urls,
    }));
}

export function benchmark(
  job: Job,
  key: string,
  config: MatchConfig,
  candidate: InputOutput & { input: string },
): Promise<BenchmarkResult> {
  return (config.skill_type === "business" ? reviewWithWebSearch : reviewWithSecondModel)(job, key, config, candidate);
}

/**
 * The runner treats a 403 or 404 as fatal for every model call, but the account may only lack web search. So a failure
 * is journalled as the search's result, and a zero-length sleep starts a new execution, in which calls are allowed
 * again.
 */
async function search(job: Job, key: string, config: MatchConfig, input: string): Promise<SearchResult> {
  const found = await job.step<SearchResult>(key, async () => {
    try {
      return await searchWeb((turn, request) => job.tryAsk(`${key}:${turn}`, request), searchRequest(config, input));
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return { ok: false, failure: { kind: error.kind, message: error.message } };
    }
  });
  if (!found.ok) await job.sleep(`${key}:failed`, 0);
  return found;
}

async function reviewWithWebSearch(
  job: Job,
  key: string,
  config: MatchConfig,
  candidate: InputOutput & { input: string },
): Promise<BenchmarkResult> {
  const found = await search(job, `${key}:search`, config, candidate.input);
  if (!found.ok) return degraded(found.failure.message);
  if (found.sources.length === 0) return degraded("The web search found nothing.");

  const reply = await job.tryAsk(`${key}:gaps`, expertGapsRequest(config, candidate, found));
  if (!reply.ok) return degraded(reply.failure.message);
  // Drop URLs that the search did not return, and then gaps that have no URL left.
  const returned = found.sources.map(({ url }) => url);
  const sourced = reply.value.gaps
    .map((gap) => ({ ...gap, urls: returned.filter((url) => gap.urls.some((cited) => cited.trim() === url)) }))
    .filter(({ urls }) => urls.length > 0);
  const gaps = toLessons(sourced);
  if (gaps.length === 0) return degraded("The web search found nothing relevant that the selected output lacks.");
  return { source: "online_expert", gaps, note: null };
}

async function reviewWithSecondModel(
  job: Job,
  key: string,
  config: MatchConfig,
  candidate: InputOutput,
): Promise<BenchmarkResult> {
  const { write, analyse, judge } = config.models;
  const second = [analyse, judge].find((model) => model !== write);
  if (!second) return degraded(`Every role uses ${write}. Set the skill's models.analyse to a second model.`);
  const reply = await job.tryAsk(`${key}:gaps`, reviewRequest(config, candidate, second));
  if (!reply.ok) return degraded(reply.failure.message);
  const gaps = toLessons(reply.value.gaps);
  return { source: "cross_model", gaps, note: gaps.length > 0 ? null : `${second} found no gap.` };
}
