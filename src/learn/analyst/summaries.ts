import { z } from "zod";
import { orEmpty } from "../../model/schema.ts";
import type { Job } from "../../runner/job.ts";
import type { Example } from "../finding.ts";
import { inCalls } from "./calls.ts";
import { readExample } from "./passages.ts";
import { commentLine, LEGEND, labelOf, maskedLine, showChanges, showDrafts } from "./views.ts";

export const SUMMARY_LENGTH = 300;
const CALL = { drafts: 50, characters: 24_000 };
/** The characters of changes that a run sends are shared among its drafts, within these bounds for each. */
const ROOM = { run: 24_000, least: 240, most: 2400 };
const TOKENS_A_SUMMARY = 120;

/** A field for each draft's tag, which is shorter than a list. */
function replyFor(drafts: unknown[]): z.ZodType<Record<string, string>> {
  const fields = Object.fromEntries(drafts.map((_, place) => [labelOf(place), orEmpty(z.string(), "")]));
  return z.object(fields).refine((reply) => Object.values(reply).some(Boolean), "holds no summary");
}

const instructions = (language: string): string => `People edited AI drafts. Each tagged block holds changed passages \
of one draft: ${LEGEND}

Under each tag give a summary of at most 14 words, in language "${language}": what kind of change in \
meaning, tone or form was made, and the likely intent. Leave out names, figures and the draft's own topic.`;

export interface SummaryWork {
  examples: Example[];
  summaries: Record<string, string>;
  language: string;
  model: string;
  saveSummaries: (summaries: Record<string, string>) => Promise<void>;
}

/** The summary of each edited draft, by id. Only drafts that have none are sent, and each call's are saved at once. */
export async function summariseEdits(job: Job, work: SummaryWork): Promise<Map<string, string>> {
  const stored = new Map(Object.entries(work.summaries));
  const missing = work.examples.filter(({ id, draft, final }) => draft !== final && !stored.has(id));
  const room = Math.min(Math.max(ROOM.run / missing.length, ROOM.least), ROOM.most);
  const shown = missing.map((example) => ({
    id: example.id,
    text: [showChanges(readExample(example), room), ...commentLine(example.comment)].join("\n"),
  }));

  const calls = await inCalls(job, "summaries", work.model, shown, CALL);
  const written = await job.all(
    calls.map(async (drafts, call) => {
      const summaries = await job.ask(`summaries:${call}`, {
        purpose: "summarise",
        model: work.model,
        system: instructions(work.language),
        user: showDrafts(drafts.map(({ text }) => text)),
        maxTokens: 200 + drafts.length * TOKENS_A_SUMMARY,
        schema: replyFor(drafts),
      });
      const byId = drafts.flatMap(({ id }, place) => {
        const summary = maskedLine(summaries[labelOf(place)] ?? "", SUMMARY_LENGTH);
        return summary ? [[id, summary] as const] : [];
      });
      if (byId.length > 0) await job.step(`summaries:${call}:save`, () => work.saveSummaries(Object.fromEntries(byId)));
      return byId;
    }),
  );
  return new Map([...stored, ...written.flat()]);
}
