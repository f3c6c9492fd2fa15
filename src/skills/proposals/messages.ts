// The Telegram messages about proposals.

import { fingerprint } from "../../lib/text/hash.ts";
import { pluralize, truncate } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { pages } from "../../platform/config/pages.ts";
import type { Write } from "../../platform/db/client.ts";
import { enqueue, type Html, html, lines } from "../../platform/notify/outbox.ts";
import type { Change } from "../change.ts";
import type { Risk } from "../gate.ts";
import { layerTitle } from "../layers.ts";
import type { SkillSettings } from "../settings.ts";
import type { Proposal } from "./proposal.ts";
import { ERASURE_SOURCE, mayShowQuotes } from "./quoting.ts";
import type { Staleness } from "./staleness.ts";

const ACTIONS: Record<Change["kind"], string> = {
  learned_rule: "adds a rule",
  add_rule: "adds a rule",
  add_example: "adds examples",
  ban_phrases: "bans phrases",
  reword: "changes a line",
  restructure: "restructures the text",
  delete_rule: "removes text",
};

function diffBlock(diff: string): Html {
  const changes = diff
    .split(/\r?\n/)
    .slice(2)
    .filter((line) => /^[-+]/.test(line));
  return html`<pre>${truncate(changes.join("\n"), 2000)}</pre>`;
}

/** Whether to omit a proposal's text from messages. Erasure proposals are always omitted, whatever the settings. */
function isWithheld(proposal: Proposal, settings: SkillSettings): boolean {
  return proposal.source === ERASURE_SOURCE || (!settings.telegram_excerpts && mayShowQuotes(proposal));
}

function quotedProposalIds(proposals: Proposal[], settings: SkillSettings): string[] {
  const isQuoted = (proposal: Proposal): boolean => mayShowQuotes(proposal) || excerpts(proposal, settings).length > 0;
  return proposals.filter((proposal) => isQuoted(proposal) && !isWithheld(proposal, settings)).map(({ id }) => id);
}

/** Replaces a summary that is withheld. */
function redactedSummary({ id, changes }: Proposal): string {
  const actions = [...new Set(changes.map(({ kind }) => ACTIONS[kind]))].join(" and ");
  return `It ${actions}. The text may quote people's writing, so read it in Whetstone (${id}).`;
}

function excerpts({ evidence }: Proposal, settings: SkillSettings): Html[] {
  const shown = settings.telegram_excerpts ? (evidence.examples ?? []).slice(0, 3) : [];
  return shown.map(
    ({ before, after }) => html`<s>${truncate(before, 100)}</s> → ${truncate(after, 100) || "(dropped)"}`,
  );
}

/** The detail of a contradiction quotes a line of the skill, which may in turn quote a person's text. */
function reasonLine({ code, detail }: Risk, settings: SkillSettings): string {
  const isHidden = code === "contradiction" && !settings.telegram_excerpts;
  return `• ${isHidden ? "It may conflict with a line of the skill." : truncate(detail, 200)}`;
}

/** Queues a message that asks for review of a risky proposal. */
export function reviewRequestWrites(
  services: Services,
  proposal: Proposal,
  settings: SkillSettings,
  id = proposal.id,
  { warnings, needs_force }: Staleness = { warnings: [], needs_force: false },
): Write[] {
  const message = lines(
    html`<b>${layerTitle(proposal)}: approve this change?</b>`,
    ...(isWithheld(proposal, settings)
      ? [redactedSummary(proposal)]
      : [truncate(proposal.summary, 400), diffBlock(proposal.diff)]),
    truncate(proposal.evidence.figures, 300),
    ...excerpts(proposal, settings),
    ...warnings.map((warning) => html`<b>${warning}</b>`),
    "",
    html`<b>Why it needs review</b>`,
    ...proposal.reasons.map((reason) => reasonLine(reason, settings)),
  );
  return enqueue(
    services,
    `ask:${id}`,
    message,
    [
      {
        text: needs_force ? "Approve anyway" : "Approve",
        action: needs_force ? "force" : "approve",
        target: proposal.id,
      },
      { text: "Reject", action: "reject", target: proposal.id },
    ],
    pages.proposal(proposal.id),
    quotedProposalIds([proposal], settings),
  );
}

/** The most proposals in one message. */
export const MAX_BATCH = 10;

/** Identifies the proposals that a message listed, within the 63 bytes that a button can carry. */
export function batchTarget(batch: Proposal[]): string {
  return `${batch[0]?.id}:${fingerprint(batch.map(({ id }) => id).join())}`;
}

/** Queues a message that lists one skill's pending proposals, newest first, with buttons that decide all of them. */
export function batchRequestWrites(
  services: Services,
  id: string,
  batch: Proposal[],
  settings: SkillSettings,
): Write[] {
  const describe = (proposal: Proposal): string => {
    const summary = isWithheld(proposal, settings) ? redactedSummary(proposal) : truncate(proposal.summary, 200);
    return `• ${proposal.layer ? `For ${truncate(proposal.layer, 40)} only: ` : ""}${summary} ${truncate(proposal.evidence.figures, 120)}`;
  };
  const message = lines(
    html`<b>${batch[0]?.skill ?? ""}: ${pluralize(batch.length, "change")} to review</b>`,
    ...batch.map(describe),
    "",
    "Approving them makes one version, and ends a running trial. Send /pending to decide one at a time.",
  );
  const target = batchTarget(batch);
  const buttons = [
    { text: "Approve all", action: "approve_all", target },
    { text: "Reject all", action: "reject_all", target },
  ];
  return enqueue(services, id, message, buttons, pages.proposals(), quotedProposalIds(batch, settings));
}

/** Queues a message that announces the version created automatically from these proposals. */
export function appliedNoticeWrites(
  services: Services,
  applied: Proposal[],
  diff: string,
  settings: SkillSettings,
  isOnTrial: boolean,
): Write[] {
  const [first] = applied;
  if (!first) return [];
  const message = lines(
    html`<b>${layerTitle(first)}: version ${first.version ?? ""} is live</b>`,
    isOnTrial && "A trial is comparing it with the previous version, and will undo it if people edit more.",
    !applied.some((proposal) => isWithheld(proposal, settings)) && diffBlock(diff),
    ...applied.flatMap((proposal) => [
      `• ${isWithheld(proposal, settings) ? redactedSummary(proposal) : truncate(proposal.summary, 200)} ${proposal.evidence.figures}`,
      ...excerpts(proposal, settings),
    ]),
  );
  return enqueue(
    services,
    `applied:${first.id}`,
    message,
    [{ text: "Undo", action: "undo", target: first.id }],
    pages.skill(first.skill),
    quotedProposalIds(applied, settings),
  );
}
