import type { Write } from "../../db/client.ts";
import { type Html, html, lines } from "../../notify/html.ts";
import { enqueue } from "../../notify/outbox.ts";
import { pages } from "../../pages.ts";
import type { Services } from "../../services.ts";
import { clip } from "../../text/clip.ts";
import { titleOf } from "../layers.ts";
import type { SkillSettings } from "../settings.ts";
import type { Proposal } from "./proposal.ts";

function diffBlock(diff: string): Html {
  const changes = diff
    .split(/\r?\n/)
    .slice(2)
    .filter((line) => /^[-+]/.test(line));
  return html`<pre>${clip(changes.join("\n"), 2000)}</pre>`;
}

function excerpts({ evidence }: Proposal, settings: SkillSettings): Html[] {
  const shown = settings.telegram_excerpts ? (evidence.examples ?? []).slice(0, 3) : [];
  return shown.map(({ before, after }) => html`<s>${clip(before, 100)}</s> → ${clip(after, 100) || "(dropped)"}`);
}

/** Asks a person about a risky proposal. */
export function askAbout(services: Services, proposal: Proposal, settings: SkillSettings, id = proposal.id): Write[] {
  const message = lines(
    html`<b>${titleOf(proposal)}: approve this change?</b>`,
    clip(proposal.summary, 400),
    diffBlock(proposal.diff),
    clip(proposal.evidence.figures, 300),
    ...excerpts(proposal, settings),
    "",
    html`<b>Why you are asked</b>`,
    ...proposal.reasons.map(({ detail }) => `• ${clip(detail, 200)}`),
  );
  return enqueue(
    services,
    `ask:${id}`,
    message,
    [
      { text: "Approve", action: "approve", target: proposal.id },
      { text: "Reject", action: "reject", target: proposal.id },
    ],
    pages.proposal(proposal.id),
  );
}

/** Tells of a version that was made unasked, from these proposals. */
export function tellOfApplied(
  services: Services,
  applied: Proposal[],
  diff: string,
  settings: SkillSettings,
  isOnTrial: boolean,
): Write[] {
  const [first] = applied;
  if (!first) return [];
  const message = lines(
    html`<b>${titleOf(first)}: version ${first.version ?? ""} is live</b>`,
    isOnTrial && "A trial compares it with the version before, and undoes it if people edit more.",
    diffBlock(diff),
    ...applied.flatMap((proposal) => [
      `• ${clip(proposal.summary, 200)} ${proposal.evidence.figures}`,
      ...excerpts(proposal, settings),
    ]),
  );
  return enqueue(
    services,
    `applied:${first.id}`,
    message,
    [{ text: "Undo", action: "undo", target: first.id }],
    pages.skill(first.skill),
  );
}
