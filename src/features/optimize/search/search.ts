import type { Limits } from "../options.ts";
import { CHANGES_PER_CALL, type Editor } from "./editor.ts";
import type { Ledger } from "./ledger.ts";
import type { Scorer } from "./scorer.ts";
import { type Progress, roomForChanges, type StopReason, stopReasonOf } from "./stop.ts";

const EDITOR_CALLS_PER_TURN = 2;

export interface Search {
  ledger: Ledger;
  editor: Editor;
  scorer: Scorer;
  limits: Limits;
}

/** Suggests, measures and decides until a stop rule holds. `checkpoint` is called whenever there is news. */
export async function search(parts: Search, checkpoint: () => Promise<void>): Promise<StopReason> {
  const { ledger, editor, scorer, limits } = parts;
  for (;;) {
    const reason = stopReasonOf(progressOf(parts), limits);
    if (reason) {
      await scorer.close(reason);
      return reason;
    }
    const before = ledger.rounds.length;
    await topUp(parts);
    const isRefused = ledger.pending.length === 0 && (ledger.rounds.length > before || editor.isOutOfBudget);
    if (!isRefused) {
      for (const broken of await scorer.advance()) if (broken.round.verdict === "pending") await editor.rework(broken);
    }
    await checkpoint();
  }
}

function progressOf({ ledger, editor, scorer }: Search): Progress {
  const pending = ledger.pending.length;
  const needsChanges = pending === 0 && ledger.streaks.atTarget === 0;
  const canAfford = needsChanges
    ? !editor.isOutOfBudget && scorer.canAfford("new_changes")
    : scorer.canAfford("measuring");
  return { rounds: ledger.rounds.length, pending, streaks: ledger.streaks, canAfford };
}

/** Each call to the editor pays for the whole skill, so it waits until there is room for a full reply. */
async function topUp(parts: Search): Promise<void> {
  const { ledger, editor, scorer, limits } = parts;
  for (let call = 0; call < EDITOR_CALLS_PER_TURN; call++) {
    const count = Math.min(CHANGES_PER_CALL, roomForChanges(progressOf(parts), limits));
    const wanted = ledger.pending.length === 0 ? 1 : Math.min(CHANGES_PER_CALL, limits.changes_at_once / 2);
    const failures = count >= wanted && !editor.isOutOfBudget && scorer.canAfford("new_changes") && scorer.failures();
    if (!failures || (await editor.propose(failures, count)) < CHANGES_PER_CALL) return;
  }
}
