// Builds the Telegram messages about proposals. Each includes `evidence.figures`, a sentence that gives the numbers
// that support the proposal. The functions named `…Writes` return the database writes that queue a message, and the
// caller commits them.

import { pluralize, truncate } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import type { Write } from "../../platform/db/client.ts";
import { hasTelegram } from "../../platform/notify/bot.ts";
import { enqueue, type Html, html, lines } from "../../platform/notify/outbox.ts";
import type { Change } from "../change.ts";
import type { Risk } from "../gate.ts";
import { layerTitle } from "../layers.ts";
import { readSettings, type SkillSettings } from "../settings.ts";
import { type AuthoredEdit, findExampleEdits } from "./example-edits.ts";
import { listProposals, type Proposal } from "./proposal.ts";
import { ERASURE_SOURCE, mightContainQuotes } from "./quoting.ts";
import { selectionButtons } from "./selection.ts";
import type { Staleness } from "./staleness.ts";

const CHANGE_DESCRIPTIONS: Record<Change["kind"], string> = {
  learned_rule: "adds a rule",
  add_rule: "adds a rule",
  add_example: "adds examples",
  ban_phrases: "bans phrases",
  reword: "changes a line",
  restructure: "restructures the text",
  delete_rule: "removes text",
};

/** Controls how much of people's writing a message quotes. */
export interface MessageContext {
  settings: SkillSettings;
  /** The example edits that a message may quote, by proposal id. */
  excerpts?: Map<string, AuthoredEdit[]>;
}

/** The edits that messages may quote, by proposal id. There are none unless the skill has opted in. */
export function findExcerpts(
  services: Services,
  proposals: Proposal[],
  settings: SkillSettings,
): Promise<Map<string, AuthoredEdit[]>> {
  const mayQuote = hasTelegram(services.env) && settings.telegram_excerpts;
  return findExampleEdits(services, mayQuote ? proposals.filter((proposal) => !isWithheld(proposal, settings)) : []);
}

function diffBlock(diff: string): Html {
  const changedLines = diff
    .split(/\r?\n/)
    .slice(2) // Skips the `---` and `+++` headers.
    .filter((line) => /^[-+]/.test(line));
  return html`<pre>${truncate(changedLines.join("\n"), 2000)}</pre>`;
}

/**
 * Whether to omit a proposal's text from messages, because it may quote people's writing. A proposal made by an erasure
 * is always withheld, since its diff shows the erased words.
 */
function isWithheld(proposal: Proposal, settings: SkillSettings): boolean {
  return proposal.source === ERASURE_SOURCE || (!settings.telegram_excerpts && mightContainQuotes(proposal));
}

/** The ids of the proposals for which a message may show people's writing. */
function quotedProposalIds(proposals: Proposal[], { settings, excerpts }: MessageContext): string[] {
  const isQuoted = (proposal: Proposal): boolean =>
    mightContainQuotes(proposal) || Boolean(excerpts?.get(proposal.id)?.length);
  return proposals.filter((proposal) => isQuoted(proposal) && !isWithheld(proposal, settings)).map(({ id }) => id);
}

/** The text that is sent in place of a withheld proposal's summary and diff. */
function withheldNotice({ id, changes }: Proposal): string {
  const actions = [...new Set(changes.map(({ kind }) => CHANGE_DESCRIPTIONS[kind]))].join(" and ");
  return `It ${actions}. The text may quote people's writing, so read it in Whetstone (${id}).`;
}

function describeProposal(proposal: Proposal, settings: SkillSettings, maxEvidenceLength = Infinity): string {
  const summary = isWithheld(proposal, settings) ? withheldNotice(proposal) : truncate(proposal.summary, 200);
  return `${summary} ${truncate(proposal.evidence.figures, maxEvidenceLength)}`;
}

const MAX_QUOTE_LENGTH = 300;

function excerptLines({ id }: Proposal, { excerpts }: MessageContext): string[] {
  const quote = (text: string, ifEmpty: string): string => (text ? `“${truncate(text, MAX_QUOTE_LENGTH)}”` : ifEmpty);
  return (excerpts?.get(id) ?? []).map(
    ({ author, before, after }) =>
      `${author ? `${truncate(author, 40)}: ` : ""}${quote(before, "(nothing)")} → ${quote(after, "(deleted)")}`,
  );
}

/** Takes the texts in order, replacing with `undefined` each text that would bring the total over `maxLength`. */
function keepThoseThatFit(texts: (string | undefined)[], maxLength: number): (string | undefined)[] {
  let remaining = maxLength;
  return texts.map((text) => {
    if (text === undefined || text.length >= remaining) return undefined;
    remaining -= text.length + 1;
    return text;
  });
}

/**
 * A Telegram message holds 4,096 characters. This leaves room for the heading, the link, and the lines that are added
 * later to say what the reviewer decided.
 */
const MAX_BODY_LENGTH = 3200;
/** Leaves room for a diff, a summary and the reasons why the proposal needs review. */
const MAX_EXCERPTS_LENGTH = 900;

/** The `detail` of a `contradiction` risk quotes a line of the skill, which may in turn quote a person's text. */
function riskLine({ code, detail }: Risk, settings: SkillSettings): string {
  const isHidden = code === "contradiction" && !settings.telegram_excerpts;
  return `• ${isHidden ? "It may conflict with a line of the skill." : truncate(detail, 200)}`;
}

/** Queues another request to review a proposal. `requestId` must differ from that of each earlier request. */
export async function repeatReviewRequestWrites(
  services: Services,
  proposal: Proposal & Staleness,
  requestId: string,
): Promise<Write[]> {
  const settings = await readSettings(services, proposal.skill);
  const excerpts = await findExcerpts(services, [proposal], settings);
  return reviewRequestWrites(services, proposal, { settings, excerpts }, requestId, proposal);
}

/**
 * Queues a message that asks for review of a risky proposal. `Staleness` holds the warnings for an optimiser run's
 * proposal, such as that the skill has changed since the run. `needs_force` means that approval must override them,
 * because another run's result has gone live in the meantime.
 */
export function reviewRequestWrites(
  services: Services,
  proposal: Proposal,
  context: MessageContext,
  requestId = proposal.id,
  { warnings, needs_force }: Staleness = { warnings: [], needs_force: false },
): Write[] {
  const { settings } = context;
  const message = lines(
    html`<b>${layerTitle(proposal)}: approve this change?</b>`,
    ...(isWithheld(proposal, settings)
      ? [withheldNotice(proposal)]
      : [truncate(proposal.summary, 400), diffBlock(proposal.diff)]),
    truncate(proposal.evidence.figures, 300),
    ...keepThoseThatFit(excerptLines(proposal, context), MAX_EXCERPTS_LENGTH),
    ...warnings.map((warning) => html`<b>${warning}</b>`),
    "",
    html`<b>Why it needs review</b>`,
    ...proposal.reasons.map((reason) => riskLine(reason, settings)),
  );
  return enqueue(
    services,
    `ask:${requestId}`,
    message,
    [
      {
        text: needs_force ? "Approve anyway" : "Approve",
        action: needs_force ? "force" : "approve",
        target: proposal.id,
      },
      { text: "Reject", action: "reject", target: proposal.id },
    ],
    pagePaths.proposal(proposal.id),
    quotedProposalIds([proposal], context),
  );
}

const MAX_PROPOSALS_PER_LIST = 10;
const MAX_LISTS = 5;

/**
 * For each skill that has several pending proposals, queues a message that lists them with checkboxes.
 * `messageIdPrefix` must be unique per call.
 */
export async function reviewListWrites(services: Services, messageIdPrefix: string): Promise<Write[]> {
  const { items } = await listProposals(services, { status: "pending", limit: MAX_PROPOSALS_PER_LIST * MAX_LISTS });
  const groups = [...Map.groupBy(items, ({ skill }) => skill)].filter(([, group]) => group.length > 1);
  const writes = await Promise.all(
    groups.slice(0, MAX_LISTS).map(([skill, group]) => skillReviewListWrites(services, messageIdPrefix, skill, group)),
  );
  return writes.flat();
}

/**
 * Lists as many of a skill's proposals as fit, newest first, and uses the remaining room to quote one edit for each.
 */
async function skillReviewListWrites(
  services: Services,
  messageIdPrefix: string,
  skill: string,
  pending: Proposal[],
): Promise<Write[]> {
  const settings = await readSettings(services, skill);
  const allEntries = pending.slice(0, MAX_PROPOSALS_PER_LIST).map((proposal, index) => {
    const scope = proposal.layer ? `For ${truncate(proposal.layer, 40)} only: ` : "";
    return `${index + 1}. ${scope}${describeProposal(proposal, settings, 120)}`;
  });
  const entries = allEntries.filter((_, index) => allEntries.slice(0, index + 1).join("\n").length <= MAX_BODY_LENGTH);
  const listed = pending.slice(0, entries.length);
  const context = { settings, excerpts: await findExcerpts(services, listed, settings) };
  const firstExcerpts = keepThoseThatFit(
    listed.map((proposal) => excerptLines(proposal, context)[0]),
    MAX_BODY_LENGTH - entries.join("\n").length,
  );
  const message = lines(
    html`<b>${skill}: ${pluralize(listed.length, "change")} to review</b>`,
    ...entries.flatMap((entry, index) => ["", entry, firstExcerpts[index] && html`<i>${firstExcerpts[index]}</i>`]),
    "",
    "Tick the changes that you want to approve or reject. Changes that are approved together become one version.",
    pending.length > listed.length && "More are waiting. Send /pending once these are decided.",
  );
  const items = listed.map((proposal, index) => ({ number: index + 1, id: proposal.id, isSelected: false }));
  // The message's id includes the proposals' ids, because deleting a proposal cancels each unsent message whose id
  // contains the proposal's id.
  const messageId = `${messageIdPrefix}:${items.map((item) => item.id).join()}`;
  const quotedIds = quotedProposalIds(listed, context);
  return enqueue(services, messageId, message, selectionButtons(items), pagePaths.proposals(), quotedIds);
}

/** Queues a message that announces the version created automatically from these proposals. */
export function appliedNoticeWrites(
  services: Services,
  applied: Proposal[],
  diff: string,
  context: MessageContext,
  isOnTrial: boolean,
): Write[] {
  const [first] = applied;
  if (!first) return [];
  const { settings } = context;
  const firstExcerpts = keepThoseThatFit(
    applied.map((proposal) => excerptLines(proposal, context)[0]),
    MAX_EXCERPTS_LENGTH,
  );
  const message = lines(
    html`<b>${layerTitle(first)}: version ${first.version ?? ""} is live</b>`,
    isOnTrial && "A trial is comparing it with the previous version, and will undo it if people edit more.",
    !applied.some((proposal) => isWithheld(proposal, settings)) && diffBlock(diff),
    ...applied.flatMap((proposal, index) => [`• ${describeProposal(proposal, settings)}`, firstExcerpts[index]]),
  );
  return enqueue(
    services,
    `applied:${first.id}`,
    message,
    [{ text: "Undo", action: "undo", target: first.id }],
    pagePaths.skill(first.skill),
    quotedProposalIds(applied, context),
  );
}
