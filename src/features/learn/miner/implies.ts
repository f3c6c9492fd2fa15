import type { Habit } from "./habit.ts";
import type { Feature } from "./habits/catalogue.ts";
import { isMark, isParticle, keysOf } from "./tokens.ts";

/** As long as the pronouns of most languages get. */
const SMALL_WORD = /^\p{LC}{1,6}$/u;

/** What holds the items of a series or the clauses of a sentence together. */
const GLUE =
  /^(?:[,;:.]|and|or|but|so|while|because|which|then|also|first(?:ly)?|second(?:ly)?|third(?:ly)?|next|finally|lastly|그리고|및|und)$/;

/** The words that come and go with a register, away from the places where it is counted. */
const COMPANIONS: Partial<Record<Feature, RegExp>> = {
  korean_honorific:
    /[요죠]$|니[다까]$|십시오$|^(?:저|제|네|예|전|절)[는도를가의게]?$|^저(?:희|에게|한테)|^당신|^여러분|[님께]|분들?$|드[리릴려렸린]|[셔셨]|시[는면고겠지기나길니다더려]|[하으]시|.[신실]$|^아뇨|말씀|여[쭤쭈쭙]|성함|연세/,
  korean_plain: /^(?:[나내너네니난넌응]|너희|우리)(?:[는가의를도]|한테|에게)?$/,
  korean_formal: /니[다까]$|십시오$/,
  korean_polite: /[요죠]$/,
  japanese_polite: /です|ます|まし|ませ|でし|ください/,
};

/** Whether a rule for one habit leaves nothing for a rule for the other to say, even where their edits differ. */
export function implies(habit: Habit, other: Habit): boolean {
  if (habit.kind === "first_line") return ["greeting", "sign_off"].includes(other.kind);
  if (habit.kind === "feature") {
    const features = [habit.from, habit.to].filter((feature) => feature !== undefined);
    return features.some((feature) => covers(feature, other));
  }
  if (habit.kind === "replace" && other.kind === "replace") {
    return habit.from === other.from || (isInflection(habit.from, other.from) && isInflection(habit.to, other.to));
  }
  if (habit.kind === "length" && other.kind === "length") return habit.of === other.of;
  return habit.kind === other.kind && (habit.kind === "greeting" || habit.kind === "sign_off");
}

function covers(feature: Feature, other: Habit): boolean {
  if (other.kind === "feature") {
    const family = familyOf(other.from ?? other.to);
    // A list brings its own punctuation and spacing.
    return (
      family === familyOf(feature) || (feature === "list" && (family === "closing_stop" || family === "paragraphs"))
    );
  }
  if (other.kind === "length") return feature === "list" && other.of === "sentences";
  const [from, to] = sidesOf(other);
  if (feature === "list" || feature.endsWith("serial_comma")) return isGlue(other);
  if (/^(?:german|french)_/.test(feature)) return isGrammatical(other);
  // A companion on both sides, as in "고객님" for "회원님", is no part of the change.
  const hasCompanion = (keys: string[]): boolean => keys.some((key) => COMPANIONS[feature]?.test(key));
  return hasCompanion(from) !== hasCompanion(to);
}

/** Whether a habit only swaps or drops small words, or changes endings, as a change of register does all over a text. */
export function isGrammatical(habit: Habit): boolean {
  if (habit.kind === "ending") return true;
  if (habit.kind !== "replace" && habit.kind !== "drop") return false;
  const [from, to] = sidesOf(habit).map((keys) => keys.filter((key) => !isMark(key))) as [string[], string[]];
  const isSmall = (key: string): boolean => isParticle(key) || SMALL_WORD.test(key);
  const hasForm = (key: string, others: string[]): boolean =>
    isSmall(key) || others.some((other) => sharedStart(key, other) >= Math.min(3, key.length / 2));
  return from.length > 0 && from.every((key) => hasForm(key, to)) && to.every((key) => hasForm(key, from));
}

function sharedStart(one: string, other: string): number {
  const [a, b] = [one, other].map((word) => word.normalize("NFD").replace(/\p{M}/gu, "")) as [string, string];
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Whether a habit only moves joining words and marks, as making a list or splitting a sentence does anyway. */
export function isGlue(habit: Habit): boolean {
  const keys = sidesOf(habit).flat();
  return keys.length > 0 && keys.every((key) => GLUE.test(key));
}

function sidesOf(habit: Habit): [from: string[], to: string[]] {
  if (habit.kind === "drop" || habit.kind === "add") return [keysOf(habit.phrase), []];
  return habit.kind === "replace" || habit.kind === "ending" ? [keysOf(habit.from), keysOf(habit.to)] : [[], []];
}

export function isRegister(habit: Habit): boolean {
  return habit.kind === "register" || (habit.kind === "feature" && familyOf(habit.to) !== habit.to);
}

/** Each language has one register. */
function familyOf(feature: Feature | undefined): string | undefined {
  return feature?.replace(/^(korean|japanese|german|french)_.*/, "$1");
}

/** "utilize" and "utilizing", "use" and "using". */
function isInflection(one: string, other: string): boolean {
  const stem = (word: string): string => word.replace(/(?<=\p{L}{2})(?:ing|e[dnsrm]?|s)$/u, "");
  return stem(one) === stem(other) && /\p{L}{3}/u.test(one);
}
