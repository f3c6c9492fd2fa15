// Picks the finals that best represent a team's style, and masks the personal details in them.

import { mean, median } from "../../../lib/stats/summary.ts";
import { maskContacts } from "../../../lib/text/mask.ts";
import { nonGuidanceRisks } from "../../../skills/gate.ts";
import { isPromptInjection } from "../../../skills/risks/injection.ts";
import type { DraftPair } from "../finding.ts";
import type { Habit } from "../miner/habit.ts";
import { observeHabit, violatesRule } from "../miner/observe.ts";
import type { TextOutline } from "../miner/outline.ts";
import { alignPair } from "../miner/pair.ts";
import { contentStems } from "../miner/tokens.ts";
import { createNameMasker, MIN_TEAM_WIDE_SHARE, maskRecipient, type NameMasker } from "./names.ts";

export interface ChosenExample {
  draft_id: string;
  text: string;
}

const MAX_EXAMPLES = 3;
export const MAX_RECENT_FINALS = 40;
const MAX_EXAMPLE_LENGTH = 1500;
const MIN_RATING = 3;
/** Two finals are too similar to both be examples if the overlap coefficient of their word sets reaches this value. */
const MAX_SIMILARITY = 0.6;
/** "24/7" looks like a number but is not a private detail. */
const AROUND_THE_CLOCK = /^24[/x-]7(?:[/x-]365)?$/;
/** A number, price, date or alphanumeric code, unless it is the marker of a numbered list item. */
const NUMBER =
  /(?<![\p{L}\p{N}])[\p{Sc}#]?[\p{LC}-]*\p{Nd}(?:[\p{LC}\p{Nd}%]|[.,:/-](?=[\p{LC}\p{Nd}]))*(?![.)] (?<=^\s*\d+. ))/gmu;

/**
 * Picks up to three recent finals that follow the team's habits, are typical in vocabulary and length, and differ from
 * each other. Finals with few rare words are preferred, since rare words tend to be one recipient's details.
 */
export function chooseExamples(draftPairs: DraftPair[], habits: Habit[], skillText: string): ChosenExample[] {
  // An outline is a text split into its greeting, sentences and sign-off.
  const recent = draftPairs
    .slice(-MAX_RECENT_FINALS)
    .map((draftPair) => ({ draftPair, outline: alignPair(draftPair).outline.final }));
  const finals = recent.map(({ draftPair }) => draftPair.final);
  const contentStemsOf = ({ sentences }: TextOutline): Set<string> =>
    new Set(sentences.flatMap(({ phrase }) => contentStems(phrase)));
  // Count a text that was sent several times only once, so that its words do not appear common.
  const outlineByBody = new Map(recent.map(({ outline }) => [bodyOf(outline), outline]));
  const occurrencesByWord = Map.groupBy(
    [...outlineByBody.values()].flatMap((outline) => [...contentStemsOf(outline)]),
    (word) => word,
  );
  const medianLength = median(finals.map(({ length }) => length));
  const outlines = recent.map(({ outline }) => outline);
  const personNames = outlines.flatMap((outline) => [
    outline.greeting?.name ?? "",
    isTeamWideSignOff(outlines, outline, "name") ? "" : (outline.sign_off?.name ?? ""),
  ]);
  const nameMasker = createNameMasker(
    recent.map(({ draftPair }) => draftPair),
    personNames,
    skillText,
  );

  const candidates = recent.flatMap(({ draftPair, outline }) => {
    const { final, rating } = draftPair;
    const words = contentStemsOf(outline);
    if (words.size === 0 || final.length > MAX_EXAMPLE_LENGTH || (rating ?? MIN_RATING) < MIN_RATING) return [];
    const text = anonymise(draftPair, outline, outlines, nameMasker);
    // `nonGuidanceRisks` looks for contact details, markup, commands and hidden characters.
    const isUsable =
      nonGuidanceRisks(text).length === 0 &&
      !isPromptInjection(text) &&
      !habits.some((habit) => violatesRule(habit, final));
    const commonWordShare = mean([...words].map((word) => Number((occurrencesByWord.get(word)?.length ?? 0) > 1)));
    // Prefer a final in which the author made the habits' edits ("followed"), since it shows what to write where the
    // model tends to go wrong.
    const shareOfHabitsShown =
      habits.filter((habit) => observeHabit(habit, draftPair) === "followed").length / (habits.length || 1);
    // Models copy a masking marker such as "[email]" into their drafts. So each marker lowers the score, even the
    // unavoidable "[name]" in a greeting.
    const markerCount = text.match(/\[/g)?.length ?? 0;
    const score =
      2 * (commonWordShare + shareOfHabitsShown) - Math.abs(Math.log(final.length / medianLength)) - markerCount;
    const hasUnknownWord = nameMasker.hasUnknownWord(maskContactsAndNumbers(bodyOf(outline)));
    return isUsable ? [{ draft_id: draftPair.id, text, words, score, hasUnknownWord }] : [];
  });

  // A word that is not in the dictionary may be a password or a medical diagnosis. Finals with such a word are used
  // only if every candidate has one, even if that means fewer examples.
  const preferredCandidates = candidates.filter(({ hasUnknownWord }) => !hasUnknownWord);
  const chosen: typeof candidates = [];
  const similarityToChosen = ({ words }: (typeof candidates)[number]): number =>
    Math.max(
      0,
      ...chosen.map((other) => words.intersection(other.words).size / Math.min(words.size, other.words.size)),
    );
  // Greedy selection by maximal marginal relevance: the score minus the similarity to the examples chosen so far.
  while (chosen.length < MAX_EXAMPLES) {
    const [best] = (preferredCandidates.length > 0 ? preferredCandidates : candidates)
      .filter((candidate) => similarityToChosen(candidate) < MAX_SIMILARITY)
      .sort((a, b) => b.score - similarityToChosen(b) - (a.score - similarityToChosen(a)));
    if (!best) break;
    chosen.push(best);
  }
  return chosen.map(({ draft_id, text }) => ({ draft_id, text }));
}

function bodyOf({ text, greeting, sign_off }: TextOutline): string {
  return text.slice(greeting?.span[1], sign_off?.span[0]);
}

function maskContactsAndNumbers(text: string): string {
  return maskContacts(text).replace(NUMBER, (number) => (AROUND_THE_CLOCK.test(number) ? number : "[number]"));
}

/** Whether most finals share this final's sign-off phrase ("phrase") or its signature ("name"). */
function isTeamWideSignOff(outlines: TextOutline[], outline: TextOutline, part: "phrase" | "name"): boolean {
  return (
    outlines.filter(({ sign_off }) => sign_off?.[part] === outline.sign_off?.[part]).length >=
    outlines.length * MIN_TEAM_WIDE_SHARE
  );
}

/** A final with its names, numbers and contact details replaced by masking markers. */
function anonymise(
  draftPair: DraftPair,
  outline: TextOutline,
  outlines: TextOutline[],
  nameMasker: NameMasker,
): string {
  const { greeting, sign_off } = outline;
  const recipient = greeting?.name ?? "";
  const opening = greeting?.text.replace(recipient, maskRecipient) ?? "";
  const body = nameMasker.mask(maskContactsAndNumbers(bodyOf(outline)), draftPair, recipient);
  // If authors sign off differently, leave the sign-off out, so that one author's sign-off is not copied for everyone.
  const closing =
    !sign_off || !isTeamWideSignOff(outlines, outline, "phrase")
      ? ""
      : isTeamWideSignOff(outlines, outline, "name")
        ? maskContacts(sign_off.text)
        : sign_off.text.replace(sign_off.name, "[your name]");
  return `${opening}${body}${closing}`.trim();
}
