import { applyPatch } from "../../../skills/change.ts";
import { damageOf, type OffLimits, vet } from "./refusals.ts";
import { hasIdea, type Idea, type Round, type RoundVerdict, type RoundWithIdea, statusOf } from "./round.ts";
import type { Streaks } from "./stop.ts";

/** A run's rounds, and the best text that follows from them. */
export class Ledger {
  readonly original: string;
  readonly offLimits: OffLimits;
  readonly rounds: Round[] = [];
  readonly streaks: Streaks = { atTarget: 0, sinceBest: 0, discards: 0, undoing: 0, metricErrors: 0, skipped: 0 };
  /** In the order in which they apply to the original. */
  kept: RoundWithIdea[] = [];
  best: string;
  readonly #formerBests = new Set<string>();

  constructor(original: string, offLimits: OffLimits) {
    this.original = original;
    this.best = original;
    this.offLimits = offLimits;
  }

  get pending(): RoundWithIdea[] {
    return this.rounds.filter(hasIdea).filter(({ verdict }) => verdict === "pending");
  }

  open(start: Pick<Round, "idea"> & Partial<Round>): Round {
    const round: Round = {
      number: this.rounds.length + 1,
      candidate: null,
      verdict: "pending",
      detail: "",
      diagnosis: "",
      strategy: null,
      repairs: 0,
      reworks: 0,
      before: null,
      after: null,
      guard: null,
      guardMetric: null,
      checks: [],
      tokens: 0,
      costUsd: 0,
      ...start,
    };
    this.rounds.push(round);
    this.streaks.sinceBest += 1;
    return round;
  }

  /** Makes `idea` the round's change, and says why code refuses it, if it does. A repeat is decided at once. */
  admit(round: Round, idea: Idea): string | null {
    round.idea = idea;
    const vetted = vet(this.best, idea, this.offLimits);
    round.candidate = vetted.ok ? vetted.content : null;
    if (!vetted.ok) return vetted.reason;

    this.streaks.undoing = this.#formerBests.has(vetted.content) ? this.streaks.undoing + 1 : 0;
    const isSame = (other: Idea): boolean => other.old_text === idea.old_text && other.new_text === idea.new_text;
    const twin =
      [...this.kept, ...this.pending].find((other) => other !== round && isSame(other.idea)) ??
      this.rounds.find((other) => statusOf(other) === "discard" && other.candidate === vetted.content);
    if (twin) this.decide(round, "repeated", `See round ${twin.number}.`);
    return null;
  }

  decide(round: Round, verdict: RoundVerdict, detail = ""): void {
    Object.assign(round, { verdict, detail });
    const { streaks } = this;
    const status = statusOf(round);
    streaks.skipped = status === "skipped" ? streaks.skipped + 1 : 0;
    if (status === "skipped") streaks.sinceBest = Math.max(0, streaks.sinceBest - 1);
    if (status === "discard" || status === "crash") streaks.discards += 1;
    if (status !== "keep" || !hasIdea(round)) return;
    Object.assign(streaks, { sinceBest: 0, discards: 0 });
    this.#keepOnly([...this.kept, round]);
    round.candidate = this.best;
  }

  /** The best text without a kept change, or null if a later change builds on it. */
  without(round: RoundWithIdea): string | null {
    const others = this.kept.filter((other) => other !== round);
    const { content, applied } = this.compose(others);
    const isWhole = content === this.original || !damageOf(this.original, content);
    return applied.length === others.length && isWhole ? content : null;
  }

  prune(round: RoundWithIdea, detail = ""): void {
    Object.assign(round, { verdict: "pruned", detail });
    this.#keepOnly(this.kept.filter((other) => other !== round));
  }

  /** The original with these changes. Of two that overlap, the later one does not apply and is left out. */
  compose(rounds: RoundWithIdea[]): { content: string; applied: RoundWithIdea[] } {
    let content = this.original;
    const applied = rounds.filter(({ idea }) => {
      const patched = applyPatch(content, idea);
      if (patched.ok) content = patched.content;
      return patched.ok;
    });
    return { content, applied };
  }

  #keepOnly(kept: RoundWithIdea[]): void {
    this.#formerBests.add(this.best);
    this.kept = kept;
    this.best = this.compose(kept).content;
    this.streaks.atTarget = 0;
    // Two changes that are each harmless can, for one, take away both uses of a placeholder.
    for (const round of this.pending) {
      const patched = applyPatch(this.best, round.idea);
      const fault = patched.ok ? damageOf(this.best, patched.content) : patched.reason;
      if (fault) Object.assign(round, { verdict: "superseded", detail: fault });
    }
  }
}
