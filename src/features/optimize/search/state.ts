import { truncate } from "../../../lib/text/strings.ts";
import { applyPatch } from "../../../skills/change.ts";
import { LIST_ITEM } from "../../../skills/markdown-lines.ts";
import {
  hasChange,
  type RoundVerdict,
  type RoundWithChange,
  roundStatus,
  type SearchRound,
  type SuggestedChange,
} from "./round.ts";
import type { Streaks } from "./search.ts";
import { findDamage, type ProtectedTexts, validateChange } from "./validate.ts";

/** A run's rounds, and the best text that follows from them. */
export class SearchState {
  readonly original: string;
  readonly offLimits: ProtectedTexts;
  readonly rounds: SearchRound[] = [];
  readonly streaks: Streaks = { atTarget: 0, sinceBest: 0, discards: 0, undoing: 0, metricErrors: 0, skipped: 0 };
  /** In the order in which they apply to the original. */
  kept: RoundWithChange[] = [];
  best: string;
  readonly #formerBests = new Set<string>();

  constructor(original: string, offLimits: ProtectedTexts) {
    this.original = original;
    this.best = original;
    this.offLimits = offLimits;
  }

  get pending(): RoundWithChange[] {
    return this.rounds.filter(hasChange).filter(({ verdict }) => verdict === "pending");
  }

  open(start: Pick<SearchRound, "idea"> & Partial<SearchRound>): SearchRound {
    const round: SearchRound = {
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
  admit(round: SearchRound, idea: SuggestedChange): string | null {
    round.idea = idea;
    const vetted = validateChange(this.best, idea, this.offLimits);
    round.candidate = vetted.ok ? vetted.content : null;
    if (!vetted.ok) return vetted.reason;

    this.streaks.undoing = this.#formerBests.has(vetted.content) ? this.streaks.undoing + 1 : 0;
    const isSame = (other: SuggestedChange): boolean =>
      other.old_text === idea.old_text && other.new_text === idea.new_text;
    const twin =
      [...this.kept, ...this.pending].find((other) => other !== round && isSame(other.idea)) ??
      this.rounds.find((other) => roundStatus(other) === "discard" && other.candidate === vetted.content);
    if (twin) this.decide(round, "repeated", `See round ${twin.number}.`);
    return null;
  }

  decide(round: SearchRound, verdict: RoundVerdict, detail = ""): void {
    Object.assign(round, { verdict, detail });
    const { streaks } = this;
    const status = roundStatus(round);
    streaks.skipped = status === "skipped" ? streaks.skipped + 1 : 0;
    if (status === "skipped") streaks.sinceBest = Math.max(0, streaks.sinceBest - 1);
    if (status === "discard" || status === "crash") streaks.discards += 1;
    if (status !== "keep" || !hasChange(round)) return;
    Object.assign(streaks, { sinceBest: 0, discards: 0 });
    this.#keepOnly([...this.kept, round]);
    round.candidate = this.best;
  }

  /** The best text without a kept change, or null if a later change builds on it. */
  without(round: RoundWithChange): string | null {
    const others = this.kept.filter((other) => other !== round);
    const { content, applied } = this.compose(others);
    const isWhole = content === this.original || !findDamage(this.original, content);
    return applied.length === others.length && isWhole ? content : null;
  }

  prune(round: RoundWithChange, detail = ""): void {
    Object.assign(round, { verdict: "pruned", detail });
    this.#keepOnly(this.kept.filter((other) => other !== round));
  }

  /** The original with these changes. Of two that overlap, the later one does not apply and is left out. */
  compose(rounds: RoundWithChange[]): { content: string; applied: RoundWithChange[] } {
    let content = this.original;
    const applied = rounds.filter(({ idea }) => {
      const patched = applyPatch(content, idea);
      if (patched.ok) content = patched.content;
      return patched.ok;
    });
    return { content, applied };
  }

  #keepOnly(kept: RoundWithChange[]): void {
    this.#formerBests.add(this.best);
    this.kept = kept;
    this.best = this.compose(kept).content;
    this.streaks.atTarget = 0;
    // Two changes that are each harmless can, for one, take away both uses of a placeholder.
    for (const round of this.pending) {
      const patched = applyPatch(this.best, round.idea);
      const fault = patched.ok ? findDamage(this.best, patched.content) : patched.reason;
      if (fault) Object.assign(round, { verdict: "superseded", detail: fault });
    }
  }
}

/** The list items that came in together with others, so that none has had a verdict of its own. */
export function bundledLines({ kept, original, best }: SearchState): string[] {
  return kept.flatMap(({ idea }) => {
    const added = idea.new_text.split(/\r?\n/).filter((line) => LIST_ITEM.test(line) && !original.includes(line));
    return added.length > 1 && idea.kind !== "add_example" ? added.filter((line) => best.includes(line)) : [];
  });
}

/** Opens a round that takes the line out again. Like any deletion, it is kept on a tie. */
export function openRemovalRound(ledger: SearchState, line: string): SearchRound {
  const description = `Prune a line that this run added: ${truncate(line.trim(), 200)}`;
  const idea = { kind: "delete_rule" as const, description, check_id: null, old_text: line, new_text: "" };
  const round = ledger.open({ idea });
  const refusal = ledger.admit(round, idea);
  if (refusal) ledger.decide(round, "unusable", refusal);
  return round;
}
