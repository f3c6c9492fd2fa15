import { truncate } from "../../../lib/text/strings.ts";
import { applyPatch } from "../../../skills/change.ts";
import { LIST_ITEM } from "../../../skills/markdown-lines.ts";
import {
  hasChange,
  isCompleteChange,
  patchId,
  type RoundVerdict,
  type RoundWithChange,
  roundStatus,
  type SearchRound,
  type SuggestedChange,
  type UnvalidatedChange,
} from "./round.ts";
import type { Streaks } from "./search.ts";
import { findTextError, type ProtectedTexts, validateChange } from "./validate.ts";

/** The state of the optimiser's search: its rounds, and the best text, which is the original plus the kept changes. */
export class SearchState {
  readonly original: string;
  readonly protectedTexts: ProtectedTexts;
  readonly rounds: SearchRound[] = [];
  readonly streaks: Streaks = {
    atTarget: 0,
    sinceLastKeep: 0,
    discards: 0,
    reversions: 0,
    metricErrors: 0,
    skipped: 0,
  };
  /** The kept rounds, in the order in which their changes are applied to the original. */
  kept: RoundWithChange[] = [];
  best: string;
  #permanentlyKept: RoundWithChange[] = [];
  readonly #previousBests = new Set<string>();

  constructor(original: string, protectedTexts: ProtectedTexts) {
    this.original = original;
    this.best = original;
    this.protectedTexts = protectedTexts;
  }

  get pending(): RoundWithChange[] {
    return this.rounds.filter(hasChange).filter(({ verdict }) => verdict === "pending");
  }

  openRound(initialFields: Pick<SearchRound, "change"> & Partial<SearchRound>): SearchRound {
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
      effect: null,
      guard: null,
      guardMetric: null,
      checks: [],
      tokens: 0,
      costUsd: 0,
      ...initialFields,
    };
    this.rounds.push(round);
    this.streaks.sinceLastKeep += 1;
    return round;
  }

  /** Sets the round's change and validates it. Returns the error, if any. A duplicate is discarded immediately. */
  setChange(round: SearchRound, change: UnvalidatedChange): string | null {
    round.change = change;
    round.candidate = null;
    if (!isCompleteChange(change)) return "The change has no old_text.";
    const validated = validateChange(this.best, change, this.protectedTexts);
    if (!validated.ok) return validated.reason;
    round.candidate = validated.content;

    this.streaks.reversions = this.#previousBests.has(validated.content) ? this.streaks.reversions + 1 : 0;
    const isSamePatch = (other: SuggestedChange): boolean =>
      other.old_text === change.old_text && other.new_text === change.new_text;
    const wasRuledOut = (other: SearchRound): boolean =>
      roundStatus(other) === "discard" && other.verdict !== "unfinished";
    const duplicate =
      [...this.kept, ...this.pending].find((other) => other !== round && isSamePatch(other.change)) ??
      this.rounds.find((other) => wasRuledOut(other) && other.candidate === validated.content);
    if (duplicate) this.decide(round, "repeated", `See round ${duplicate.number}.`);
    return null;
  }

  /** Records a round's verdict. If the verdict keeps the change, the change is applied to the best text. */
  decide(round: SearchRound, verdict: RoundVerdict, detail = ""): void {
    Object.assign(round, { verdict, detail });
    const { streaks } = this;
    const status = roundStatus(round);
    streaks.skipped = status === "skipped" ? streaks.skipped + 1 : 0;
    if (status === "skipped") streaks.sinceLastKeep = Math.max(0, streaks.sinceLastKeep - 1);
    // The status "crash" means that the change was invalid.
    if (status === "discard" || status === "crash") streaks.discards += 1;
    if (status !== "keep" || !hasChange(round)) return;
    Object.assign(streaks, { sinceLastKeep: 0, discards: 0 });
    this.#setKept([...this.kept, round]);
    round.candidate = this.best;
  }

  /**
   * Sets the kept changes to ones that were carried over when an upgrade changed the search algorithm. Their samples
   * are no longer available, so they cannot be re-evaluated and are never removed.
   */
  keepPermanently(kept: RoundWithChange[]): void {
    this.#permanentlyKept = kept;
    this.#setKept(kept);
    this.streaks.sinceLastKeep = 0;
    for (const round of this.pending) round.candidate = this.applyToOriginal([...kept, round]).content;
  }

  /** The best text without a kept change, or null if that change is permanent or a later change builds on it. */
  bestTextWithout(round: RoundWithChange): string | null {
    if (this.#permanentlyKept.includes(round)) return null;
    const others = this.kept.filter((other) => other !== round);
    const { content, applied } = this.applyToOriginal(others);
    const isValid = content === this.original || !findTextError(this.original, content);
    return applied.length === others.length && isValid ? content : null;
  }

  /** Removes a kept change from the best text. */
  prune(round: RoundWithChange, detail = ""): void {
    Object.assign(round, { verdict: "pruned", detail });
    this.#setKept(this.kept.filter((other) => other !== round));
  }

  /** Applies these changes to the original. If two overlap, the later one is skipped. */
  applyToOriginal(rounds: RoundWithChange[]): { content: string; applied: RoundWithChange[] } {
    let content = this.original;
    const applied = rounds.filter(({ change }) => {
      const patched = applyPatch(content, change);
      if (patched.ok) content = patched.content;
      return patched.ok;
    });
    return { content, applied };
  }

  /**
   * For prompt caching: two texts that are likely to be a prefix of many samples' prompts. Both are the original with
   * some of the changes in `patchIds` applied. The first has only the rewordings and deletions, and the second also has
   * the additions that have been kept.
   */
  cachePrefixes(patchIds: string[]): [withoutAdditions: string, withAdditions: string] {
    const byPatchId = new Map([...this.kept, ...this.pending].map((round) => [patchId(round), round]));
    const rounds = patchIds.flatMap((id) => byPatchId.get(id) ?? []);
    const editsExistingText = ({ change }: RoundWithChange): boolean => change.old_text !== "";
    return [
      this.applyToOriginal(rounds.filter(editsExistingText)).content,
      this.applyToOriginal(rounds.filter((round) => editsExistingText(round) || round.verdict !== "pending")).content,
    ];
  }

  #setKept(kept: RoundWithChange[]): void {
    this.#previousBests.add(this.best);
    this.kept = kept;
    this.best = this.applyToOriginal(kept).content;
    this.streaks.atTarget = 0;
    // Two changes can be valid alone but not together, for example if each removes one of a placeholder's two uses.
    for (const round of this.pending) {
      const patched = applyPatch(this.best, round.change);
      const error = patched.ok ? findTextError(this.best, patched.content) : patched.reason;
      if (error) Object.assign(round, { verdict: "superseded", detail: error });
    }
  }
}

/** Markdown list items that a single kept change added together, and that were therefore never evaluated separately. */
export function bundledListItems({ kept, original, best }: SearchState): string[] {
  return kept.flatMap(({ change }) => {
    const added = change.new_text.split(/\r?\n/).filter((line) => LIST_ITEM.test(line) && !original.includes(line));
    return added.length > 1 && change.kind !== "add_example" ? added.filter((line) => best.includes(line)) : [];
  });
}

/** Starts a round that removes the line. As with any deletion, the removal is kept if the score stays the same. */
export function openRemovalRound(state: SearchState, line: string): SearchRound {
  const description = `Prune a line that this run added: ${truncate(line.trim(), 200)}`;
  const change = { kind: "delete_rule" as const, description, check_id: null, old_text: line, new_text: "" };
  const round = state.openRound({ change });
  const error = state.setChange(round, change);
  if (error) state.decide(round, "unusable", error);
  return round;
}
