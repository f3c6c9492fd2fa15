// What each button in a Telegram message does. If the Worker crashes, Telegram resends the button press, so each action
// must be idempotent.

import { NEW_STRATEGY_ACTION, resumeFromTelegramButton } from "../features/optimize/resume.ts";
import { Problem } from "../lib/errors.ts";
import { fingerprint } from "../lib/text/hash.ts";
import type { Services } from "../platform/config/env.ts";
import { commit } from "../platform/db/client.ts";
import { type Keyboard, toKeyboard } from "../platform/notify/outbox.ts";
import { layerName, layerTitle } from "../skills/layers.ts";
import { approveProposal, rejectProposal } from "../skills/proposals/decide.ts";
import { decideProposals, describeBulkDecision, findPendingProposals } from "../skills/proposals/decide-many.ts";
import { repeatReviewRequestWrites } from "../skills/proposals/messages.ts";
import { type Proposal, requireProposal } from "../skills/proposals/proposal.ts";
import {
  type ListItem,
  parseListItems,
  selectedOrAllItems,
  selectionButtons,
  selectionHash,
} from "../skills/proposals/selection.ts";
import { withStalenessWarnings } from "../skills/proposals/staleness.ts";
import { isUndecided } from "../skills/proposals/status.ts";
import { describeNothingToUndo, undoVersion } from "../skills/proposals/undo.ts";
import { findRunningTrial } from "../skills/trial-state.ts";
import { describeTrialInterruption } from "../skills/trial-verdict.ts";

interface ButtonPress {
  services: Services;
  author: string;
  /** The message's buttons as they are now, which may differ from those that the person saw. */
  keyboard: Keyboard;
  /** The two parts of the button's data: what to do, and what to do it to, such as the id of a proposal or a job. */
  action: string;
  target: string;
  /** If the person has already been warned that this action ends a trial, a hash of that trial's id. */
  warnedTrialHash: string | undefined;
}

export interface ButtonReply {
  /** Shown to the person who pressed the button. */
  notice: string;
  /** For a `decision`, the notice is also appended to the message. For a `warning`, it is shown as an alert. */
  kind: "decision" | "warning" | "selection";
  /** The message's new buttons. If omitted, the buttons are removed. */
  keyboard?: Keyboard;
}

/** A button's data is `action:target`, or `action@trialHash:target` for a button that confirms ending a trial. */
const BUTTON_DATA = /^([a-z_]+)(?:@([0-9a-f]+))?:(.*)$/s;

export async function pressButton(
  services: Services,
  data: string,
  { author, keyboard }: Pick<ButtonPress, "author" | "keyboard">,
): Promise<ButtonReply> {
  const [, action = "", warnedTrialHash, target = ""] = BUTTON_DATA.exec(data) ?? [];
  const handler = Object.hasOwn(HANDLERS, action) ? HANDLERS[action] : undefined;
  if (!handler) throw new Problem("invalid_input", "Whetstone does not know this button.");
  const reply = await handler({ services, author, keyboard, action, target, warnedTrialHash });
  return typeof reply === "string" ? { kind: "decision", notice: reply } : reply;
}

/**
 * Returns a warning if the change would end a trial that the person has not yet been warned about. The warning replaces
 * the pressed button with a confirmation button, such as "Approve and end the trial". The check is made when a button
 * is pressed, since a trial may begin after the message is sent.
 */
async function warnIfEndsTrial(
  press: ButtonPress,
  proposals: Proposal[],
  verb: string,
): Promise<ButtonReply | undefined> {
  // Only the skill itself has trials, so a change to an author's layer never ends a trial.
  const skill = proposals.find(({ layer }) => !layer)?.skill;
  const trial = skill && (await findRunningTrial(press.services, skill));
  if (!trial || fingerprint(trial.id) === press.warnedTrialHash) return undefined;
  const text = `${verb} and end the trial`;
  const otherButtons = press.keyboard.map((row) =>
    row.filter(({ callback_data }) => BUTTON_DATA.exec(callback_data)?.[1] !== press.action),
  );
  const confirmButton = toKeyboard([
    [{ text, action: `${press.action}@${fingerprint(trial.id)}`, target: press.target }],
  ]);
  return {
    kind: "warning",
    notice: `Nothing was changed yet, because this ${describeTrialInterruption(trial)}. To go ahead, press "${text}".`,
    // The new button goes last, so that a double tap does not land on it.
    keyboard: [...otherButtons.filter((row) => row.length > 0), ...confirmButton],
  };
}

async function approve(press: ButtonPress, force: boolean): Promise<ButtonReply | string> {
  const { services, author, target: id } = press;
  const proposal = await withStalenessWarnings(services, await requireProposal(services, id));
  if (proposal.needs_force && !force) {
    await commit(services.db, await repeatReviewRequestWrites(services, proposal, `${id}:stale`));
    return "Not approved yet: another optimiser run's result has gone live since this was tested. See the new message.";
  }
  const warning = isUndecided(proposal) && (await warnIfEndsTrial(press, [proposal], "Approve"));
  if (warning) return warning;
  const { decided_by, version } = await approveProposal(services, id, { author, force });
  const confirmation = `Approved by ${decided_by}. It is in version ${version} of ${layerTitle(proposal)}.`;
  return [confirmation, ...(force ? [] : proposal.warnings)].join(" ");
}

async function undo(press: ButtonPress): Promise<ButtonReply | string> {
  const { services, author, target } = press;
  const proposal = await requireProposal(services, target);
  const { skill, layer, version } = proposal;
  const warning = await warnIfEndsTrial(press, [proposal], "Undo");
  if (warning) return warning;
  const {
    live,
    isChanged,
    warning: undoWarning,
  } = await undoVersion(services, layerName(skill, layer), version ?? 0, { author });
  if (!isChanged) return describeNothingToUndo(version ?? 0);
  return `Undone. Version ${live.version} of ${layerTitle(proposal)} is live, and this will not be proposed again. ${undoWarning}`.trim();
}

/** The proposals in a multi-select list, read from the message's buttons. */
function requireListItems({ keyboard }: ButtonPress): ListItem[] {
  const items = parseListItems(keyboard);
  if (items.length > 0) return items;
  throw new Problem(
    "invalid_state",
    "These proposals have already been decided, or the list is too old. Send /pending.",
  );
}

function setSelected(press: ButtonPress, isSelected: boolean): ButtonReply {
  const items = requireListItems(press).map((item) =>
    press.target === `${item.number}:${item.id}` ? { ...item, isSelected } : item,
  );
  const notice = `${items.filter((item) => item.isSelected).length} selected`;
  return { kind: "selection", notice, keyboard: toKeyboard(selectionButtons(items)) };
}

/** Approves or rejects the selected proposals of a list, and leaves buttons for those that are still pending. */
async function decideSelected(press: ButtonPress, status: "approved" | "rejected"): Promise<ButtonReply> {
  const { services, author } = press;
  const items = requireListItems(press);
  if (press.target !== selectionHash(items))
    throw new Problem(
      "invalid_state",
      "Nothing was changed, because the selection has changed. Check it and press again.",
    );
  const chosen = selectedOrAllItems(items);
  const ids = chosen.map(({ id }) => id);
  const verb = `Approve ${chosen.length === items.length ? "all" : chosen.length}`;
  const warning =
    status === "approved" && (await warnIfEndsTrial(press, await findPendingProposals(services, ids), verb));
  if (warning) return warning;

  const result = await decideProposals(services, ids, status, { author });
  const decidedNumbers = chosen.filter(({ id }) => !result.skipped.includes(id)).map(({ number }) => number);
  const pending = await findPendingProposals(
    services,
    items.map(({ id }) => id),
  );
  const remaining = items.flatMap((item) =>
    pending.some(({ id }) => id === item.id) ? { ...item, isSelected: false } : [],
  );
  return {
    kind: "decision",
    notice: `${decidedNumbers.length > 0 ? `No. ${decidedNumbers.join(", ")}, by ${author}: ` : ""}${describeBulkDecision(result)}`,
    keyboard: toKeyboard(selectionButtons(remaining)),
  };
}

/**
 * Keyed by a button's action. Old messages keep their buttons, so an action must never be renamed. A handler may
 * return a string as shorthand for a `decision` reply with that notice.
 */
const HANDLERS: Record<string, (press: ButtonPress) => ButtonReply | Promise<ButtonReply | string>> = {
  approve: (press) => approve(press, false),
  force: (press) => approve(press, true),
  async reject({ services, target, author }) {
    const { decided_by } = await rejectProposal(services, target, { author });
    return `Rejected by ${decided_by}. It will not be proposed again.`;
  },
  undo,
  select: (press) => setSelected(press, true),
  unselect: (press) => setSelected(press, false),
  approve_list: (press) => decideSelected(press, "approved"),
  reject_list: (press) => decideSelected(press, "rejected"),
  // These two resume an optimiser run, with the same strategy or a new one.
  resume: ({ services, target }) => resumeFromTelegramButton(services, target, "same"),
  [NEW_STRATEGY_ACTION]: ({ services, target }) => resumeFromTelegramButton(services, target, "new"),
};
