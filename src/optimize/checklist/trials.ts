import type { Case } from "../../judging/cases.ts";
import type { Job } from "../../runner/job.ts";
import { balancedDraws, type Random, shuffled, sortedBy } from "../../stats/random.ts";
import type { Ledger } from "../search/ledger.ts";
import { attemptOf, charge, shortens, type Trial } from "../search/round.ts";
import type { GuardBreak } from "../search/scorer.ts";
import { complaintOf, detailsOf } from "./details.ts";
import { estimateEffects } from "./effects.ts";
import { isScored, type Phase, type Sample, type Scored } from "./sample.ts";
import type { Sampler } from "./sampler.ts";
import {
  type Bar,
  chanceToHelp,
  chanceToInclude,
  type Evidence,
  standingOf,
  verdictOnKept,
  verdictOnPending,
} from "./verdicts.ts";

/** In a review, every kept change is left out of about a third of the samples. */
const CHANCE_IN_REVIEW = 2 / 3;

/** Which changes go into the samples: none but the kept ones, each by its promise, or the kept ones at random. */
export type Mix = "best" | "by_promise" | "review";

/** Tries the pending changes together: each sample holds some of them at random, and a regression sorts them out. */
export class Trials {
  /** The search's samples. Those of the final test never get here. */
  readonly samples: Sample[] = [];
  readonly #ages = new Map<string, number>();
  readonly #standings = new Map<string, number>();
  #fits = 0;
  readonly #job: Pick<Job, "step">;
  readonly #ledger: Ledger;
  readonly #sampler: Sampler;
  readonly #random: Random;

  constructor(job: Pick<Job, "step">, ledger: Ledger, sampler: Sampler, random: Random) {
    this.#job = job;
    this.#ledger = ledger;
    this.#sampler = sampler;
    this.#random = random;
  }

  get scored(): Scored[] {
    return this.samples.filter(isScored);
  }

  async sample(cases: Case[], mix: Mix, phase: Phase = "search"): Promise<Sample[]> {
    const ledger = this.#ledger;
    const pending = mix === "by_promise" ? ledger.pending : [];
    const draws = new Map(
      [...ledger.kept, ...pending].map((round) => [
        round,
        balancedDraws(cases.length, this.#chanceOf(round, mix), this.#random),
      ]),
    );
    const orders = cases.map((testCase, index) => {
      // Of two pending changes that overlap only the first applies, so neither may always come first.
      const chosen = [...ledger.kept, ...shuffled(pending, this.#random)].filter((round) => draws.get(round)?.[index]);
      const { content, applied } = ledger.compose(chosen);
      return { phase, testCase, content, attempts: applied.map(attemptOf) };
    });
    const taken = await this.#sampler.take(orders);
    this.samples.push(...taken);
    for (const attempt of pending.map(attemptOf))
      this.#ages.set(attempt, (this.#ages.get(attempt) ?? 0) + taken.length);
    for (const usage of taken.flatMap(({ usages }) => usages)) charge(pending, usage);
    return taken;
  }

  /** Gives each change the verdict that the samples so far allow. */
  async judge(bar: Bar): Promise<GuardBreak[]> {
    const ledger = this.#ledger;
    let evidence = await this.#weigh(bar);
    // Two changes that do the same each look needless beside the other, so only one goes at a time.
    for (let weakest = this.#weakest(evidence, bar); weakest; weakest = this.#weakest(evidence, bar)) {
      Object.assign(weakest.round, detailsOf(weakest.round, weakest.known.effect, this.scored, ledger.kept));
      ledger.prune(weakest.round);
      evidence = await this.#weigh(bar);
      if (!bar.isLastCall) break;
    }

    const breaks: GuardBreak[] = [];
    const { scored } = this;
    const { kept } = ledger;
    for (const round of sortedBy(ledger.pending, (one) => -this.#standingOf(one))) {
      const known = evidence.get(round);
      if (!known || round.verdict !== "pending") continue;
      const verdict = verdictOnPending(known, bar);
      if (verdict === "pending") continue;
      if (known.scored > 0) Object.assign(round, detailsOf(round, known.effect, scored, kept));
      if (verdict === "breaks_guard") breaks.push({ round, complaint: complaintOf(round, known.effect, scored) });
      else ledger.decide(round, verdict, verdict === "missing_data" ? this.#lastFailure(round) : "");
    }
    return breaks;
  }

  async #weigh({ minDelta }: Bar): Promise<Map<Trial, Evidence>> {
    const { kept, pending } = this.#ledger;
    const rounds = [...kept, ...pending];
    if (rounds.length === 0) return new Map();
    const candidates = rounds.map((round) => ({
      attempt: attemptOf(round),
      checkId: round.idea.check_id,
      isKept: kept.includes(round),
    }));
    // A step, so that a replay need not fit again.
    const effects = await this.#job.step(`effects:${++this.#fits}`, () => estimateEffects(this.scored, candidates));
    return new Map(
      effects.map((effect, index) => {
        const round = rounds[index] as Trial;
        const attempt = attemptOf(round);
        const held = this.samples.filter(
          ({ attempts, failure }) => attempts.includes(attempt) && failure?.kind !== "over_budget",
        );
        const scored = held.filter(isScored).length;
        const known = {
          effect,
          shortens: shortens(round.idea),
          age: this.#ages.get(attempt) ?? 0,
          scored,
          missing: held.length - scored,
        };
        this.#standings.set(
          attempt,
          kept.includes(round) ? standingOf(known, minDelta) : chanceToHelp(effect, minDelta),
        );
        return [round, known];
      }),
    );
  }

  #weakest(evidence: Map<Trial, Evidence>, bar: Bar): { round: Trial; known: Evidence } | undefined {
    return sortedBy(this.#ledger.kept, (round) => this.#standingOf(round))
      .map((round) => ({ round, known: evidence.get(round) as Evidence }))
      .find(({ round, known }) => verdictOnKept(known, bar) === "pruned" && this.#ledger.without(round) !== null);
  }

  #chanceOf(round: Trial, mix: Mix): number {
    const isKept = round.verdict !== "pending";
    const chance = mix === "review" ? CHANCE_IN_REVIEW : chanceToInclude(this.#standingOf(round), isKept);
    return mix === "best" || (isKept && chance < 1 && this.#ledger.without(round) === null) ? 1 : chance;
  }

  #standingOf(round: Trial): number {
    return this.#standings.get(attemptOf(round)) ?? 0.5;
  }

  #lastFailure(round: Trial): string {
    const failed = this.samples.findLast(({ attempts, failure }) => failure && attempts.includes(attemptOf(round)));
    return failed?.failure?.message ?? "";
  }
}
