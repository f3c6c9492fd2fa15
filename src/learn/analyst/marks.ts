import { z } from "zod";
import type { Job } from "../../runner/job.ts";
import { maskContacts } from "../../text/mask.ts";
import type { Example } from "../finding.ts";
import { inCalls } from "./calls.ts";
import { type CutDraft, readExample } from "./passages.ts";
import type { SuspectedPattern } from "./patterns.ts";
import { entriesFor, LEGEND, labelOf, showDrafts, showWhole } from "./views.ts";

const CALL = { drafts: 15, characters: 30_000 };
const ROOM_A_DRAFT = 6000;
/** Marking reads whole drafts, which is the dear part, so past `least` drafts it stops at either bound. */
const SAMPLE = { least: 21, most: 60, characters: 36_000 };
const TOKENS_A_MARK = 60;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

const entry = z.object({
  draft: z.string(),
  not_applicable: z.array(z.number()),
  followed: z.array(z.object({ pattern: z.number(), quote: z.string().describe("At most 6 changed words") })),
});

/** A draft that the model was shown, with all that it said of it. Patterns are numbered from 1. */
export interface MarkedDraft {
  reading: CutDraft;
  /** The model did not see all of it. */
  abridged: boolean;
  entries: z.infer<typeof entry>[];
}

export type PatternToMark = Pick<SuspectedPattern, "rule" | "applies_when">;

const INSTRUCTIONS = `People edited AI drafts. You get numbered patterns, then the drafts, each in its own tag: \
${LEGEND}

For every draft give its tag and:
- not_applicable: the patterns that the draft gave no occasion for. A draft that gave occasion and was left as it was \
does not belong here, even if nothing in it was edited.
- followed: the patterns that the person's edit carried out. For each, quote changed words exactly: from a "-" \
line, or from a "+" line where words were only added.`;

/** Has the model say, draft by draft, where each pattern applies and where it was followed. */
export async function markDrafts(
  job: Job,
  key: string,
  model: string,
  examples: Example[],
  patterns: PatternToMark[],
): Promise<MarkedDraft[]> {
  const listed = patterns.map(
    ({ rule, applies_when }, at) => `${at + 1}. ${maskContacts(rule)} Applies when: ${applies_when}`,
  );
  const followed = [{ pattern: patterns.map((_, at) => at + 1) }];
  const calls = (await inCalls(job, key, model, sampleOf(examples), CALL)).map(async (drafts, call) => {
    const reply = await job.ask(`${key}:${call}`, {
      purpose: "mark drafts",
      model,
      system: INSTRUCTIONS,
      user: showDrafts(
        drafts.map(({ text }) => text),
        { patterns: listed.join("\n") },
      ),
      maxTokens: 200 + drafts.length * (patterns.length + 1) * TOKENS_A_MARK,
      schema: z.object({ drafts: z.array(entry) }),
      outline: { drafts: drafts.map((_, place) => ({ draft: labelOf(place), followed })) },
    });
    return drafts.map(({ reading, abridged }, place) => ({
      reading,
      abridged,
      entries: entriesFor(reply.drafts, place),
    }));
  });
  return (await job.all(calls)).flat();
}

export function isShownWhole(example: Example): boolean {
  return !showWhole(readExample(example), ROOM_A_DRAFT).abridged;
}

/** Spread over all the examples and blind to whether they were edited, so that frequencies stay fair. */
function sampleOf(examples: Example[]): { reading: CutDraft; text: string; abridged: boolean }[] {
  const spread = examples.map((example, at) => ({ example, at, rank: (at * GOLDEN_RATIO) % 1 }));
  const sample = [];
  let size = 0;
  for (const { example, at } of spread.sort((a, b) => a.rank - b.rank).slice(0, SAMPLE.most)) {
    if (sample.length >= SAMPLE.least && size >= SAMPLE.characters) break;
    const reading = readExample(example);
    const shown = showWhole(reading, ROOM_A_DRAFT);
    sample.push({ at, reading, ...shown });
    size += shown.text.length;
  }
  return sample.sort((a, b) => a.at - b.at);
}
