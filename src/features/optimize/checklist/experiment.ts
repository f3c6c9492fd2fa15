import type { Case } from "../../../evals/cases.ts";
import { balancedBernoulli, type Random, shuffled, sortedBy } from "../../../lib/stats/random.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import {
  type Bar,
  type ChangeEvidence,
  chanceToHelp,
  chanceToInclude,
  estimateEffects,
  reviewOf,
  standingOf,
  verdictOnKept,
  verdictOnPending,
} from "../decision.ts";
import { attemptId, chargeUsage, type RoundWithChange, shortens } from "../search/round.ts";
import type { GuardViolation } from "../search/search.ts";
import type { SearchState } from "../search/state.ts";
import { complaintOf, detailsOf } from "./diagnostics.ts";
import type { Sampler } from "./sampler.ts";
import { Deck, failsGuard, holdsAll, isScored, type Phase, type Sample, type Scored } from "./samples.ts";

const AUDIT_BATCHES = 4;

/** Tries the pending changes together: each sample holds some of them at random, and a regression sorts them out. */
export class Experiment {
  /** The search's samples. Those of the final test never get here. */
  readonly #samples: Sample[] = [];
  readonly #ages = new Map<string, number>();
  /** The latest word on each kept and pending change. */
  #known = new Map<string, ChangeEvidence & { standing: number }>();
  #fits = 0;
  readonly #job: Pick<Job, "step">;
  readonly #ledger: SearchState;
  readonly #sampler: Sampler;
  readonly #random: Random;

  constructor(job: Pick<Job, "step">, ledger: SearchState, sampler: Sampler, random: Random) {
    this.#job = job;
    this.#ledger = ledger;
    this.#sampler = sampler;
    this.#random = random;
  }

  get scored(): Scored[] {
    return this.#samples.filter(isScored);
  }

  /** Samples the text that has just these changes. */
  sampleOnly(rounds: RoundWithChange[], cases: Case[], phase: Phase): Promise<Sample[]> {
    return this.#sample(cases, phase, () => rounds);
  }

  /** Each sample gets each change by its promise. A kept change that is in doubt is left out of some too. */
  async sampleMixed(cases: Case[], fixedChance?: number): Promise<void> {
    const ledger = this.#ledger;
    const { kept, pending } = ledger;
    const draws = new Map(
      [...kept, ...pending].map((round) => {
        const chance =
          fixedChance ??
          chanceToInclude(this.#standingOf(round), kept.includes(round), this.#known.get(attemptId(round))?.effect);
        const isBuiltOn = chance < 1 && kept.includes(round) && ledger.without(round) === null;
        return [round, balancedBernoulli(cases.length, isBuiltOn ? 1 : chance, this.#random)];
      }),
    );
    // Of two pending changes that overlap only the first applies, so neither may always come first.
    const taken = await this.#sample(cases, "search", (index) =>
      [...kept, ...shuffled(pending, this.#random)].filter((round) => draws.get(round)?.[index]),
    );
    for (const attempt of pending.map(attemptId))
      this.#ages.set(attempt, (this.#ages.get(attempt) ?? 0) + taken.length);
    for (const usage of taken.flatMap(({ usages }) => usages)) chargeUsage(pending, usage);
  }

  /** Gives each change the verdict that the samples so far allow. */
  async judge(bar: Bar): Promise<GuardViolation[]> {
    const ledger = this.#ledger;
    await this.#weigh(bar);
    // Two changes that do the same each look needless beside the other, so only one goes at a time.
    for (let weakest = this.#weakest(bar); weakest; weakest = bar.isLastCall ? this.#weakest(bar) : undefined) {
      const { effect } = this.#evidenceOn(weakest);
      Object.assign(weakest, detailsOf(weakest, effect, this.scored, ledger.kept));
      ledger.prune(weakest, complaintOf(weakest, effect, this.scored));
      await this.#weigh(bar);
    }

    const breaks: GuardViolation[] = [];
    const { scored } = this;
    const { kept } = ledger;
    for (const round of sortedBy(ledger.pending, (one) => -this.#standingOf(one))) {
      const evidence = this.#evidenceOn(round);
      const verdict = verdictOnPending(evidence, bar);
      // A keep just before may have superseded it.
      if (verdict === "pending" || round.verdict !== "pending") continue;
      if (evidence.scored > 0) Object.assign(round, detailsOf(round, evidence.effect, scored, kept));
      if (verdict === "breaks_guard") breaks.push({ round, complaint: complaintOf(round, evidence.effect, scored) });
      else ledger.decide(round, verdict, verdict === "missing_data" ? this.#lastFailure(round) : "");
    }
    return breaks;
  }

  /** A guard may fail on a few cases only. Those are run with and without the kept changes, to find the one to blame. */
  async auditGuards(cases: Case[], room: () => number): Promise<void> {
    const kept = this.#ledger.kept.map(attemptId);
    const failed = this.scored.filter((sample) => failsGuard(sample) && kept.some((one) => holdsAll(sample, [one])));
    const suspects = cases.filter(({ id }) => failed.some(({ caseId }) => caseId === id));
    const deck = new Deck(suspects, this.#random);
    for (let batch = 0; batch < AUDIT_BATCHES && suspects.length > 0 && room() > 0; batch++) {
      await this.sampleMixed(deck.deal(room()), 0.5);
    }
  }

  /** Tries the best text without each change that added to it, the weakest first, for as long as there is room. */
  async review(cases: Case[], room: () => number): Promise<void> {
    const ledger = this.#ledger;
    for (const round of sortedBy(ledger.kept, (one) => this.#standingOf(one))) {
      const [main] = sortedBy(this.#evidenceOn(round).effect.checks, ({ before, after }) => before - after);
      if (!main || shortens(round.idea) || ledger.without(round) === null) continue;
      const others = ledger.kept.filter((other) => other !== round);
      for (;;) {
        const review = reviewOf(attemptId(round), others.map(attemptId), main.id, this.scored);
        if (review.verdict === "needless") ledger.prune(round, "The skill does as well without it.");
        if (review.verdict !== "unsure" || room() < 1) break;
        const due = review.caseIds.slice(0, room()).flatMap((id) => cases.find((one) => one.id === id) ?? []);
        if (!(await this.sampleOnly(others, due, "search")).every(isScored)) break;
      }
    }
  }

  async #sample(cases: Case[], phase: Phase, changesIn: (index: number) => RoundWithChange[]): Promise<Sample[]> {
    const orders = cases.map((testCase, index) => {
      const { content, applied } = this.#ledger.compose(changesIn(index));
      return { phase, testCase, content, attempts: applied.map(attemptId) };
    });
    const taken = await this.#sampler.take(orders);
    this.#samples.push(...taken);
    return taken;
  }

  async #weigh({ minDelta }: Bar): Promise<void> {
    const { kept, pending } = this.#ledger;
    const rounds = [...kept, ...pending];
    if (rounds.length === 0) return;
    const candidates = rounds.map((round) => ({
      attempt: attemptId(round),
      checkId: round.idea.check_id,
      isKept: kept.includes(round),
    }));
    // A step, so that a replay need not fit again.
    const effects = await this.#job.step(`effects:${++this.#fits}`, () => estimateEffects(this.scored, candidates));
    const sent = this.#samples.filter(({ failure }) => failure?.kind !== "over_budget");
    this.#known = new Map(
      effects.map((effect, index) => {
        const round = rounds[index] as RoundWithChange;
        const attempt = attemptId(round);
        const held = sent.filter((sample) => holdsAll(sample, [attempt]));
        const scored = held.filter(isScored).length;
        const age = this.#ages.get(attempt) ?? 0;
        const evidence = { effect, shortens: shortens(round.idea), age, scored, missing: held.length - scored };
        const standing = kept.includes(round) ? standingOf(evidence, minDelta) : chanceToHelp(effect, minDelta);
        return [attempt, { ...evidence, standing }];
      }),
    );
  }

  #weakest(bar: Bar): RoundWithChange | undefined {
    return sortedBy(this.#ledger.kept, (round) => this.#standingOf(round)).find(
      (round) => verdictOnKept(this.#evidenceOn(round), bar) === "pruned" && this.#ledger.without(round) !== null,
    );
  }

  #evidenceOn(round: RoundWithChange): ChangeEvidence {
    return this.#known.get(attemptId(round)) as ChangeEvidence;
  }

  #standingOf(round: RoundWithChange): number {
    return this.#known.get(attemptId(round))?.standing ?? 0.5;
  }

  #lastFailure(round: RoundWithChange): string {
    const failed = this.#samples.findLast((sample) => sample.failure && holdsAll(sample, [attemptId(round)]));
    return failed?.failure?.message ?? "";
  }
}
