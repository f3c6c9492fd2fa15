// Patterns that match emoji. Except for `EMOJI_RE2`, the strings are regex sources that need the `u` or `v` flag.

/** Any pictographic character. This includes symbols such as © and ™, which are usually shown as text. */
export const PICTOGRAPH = String.raw`\p{Extended_Pictographic}`;

/**
 * A character that is shown as an emoji. A text symbol such as © counts as an emoji only if the emoji variation
 * selector follows it.
 */
const EMOJI_CHARACTER = String.raw`(?![©®™‼⁉↔-↪▪▫▶◀](?!\ufe0f))[${PICTOGRAPH}\p{Regional_Indicator}]`;

/** One whole emoji, with its skin tone and joined parts, or an emoticon such as ":)" or "^^". */
export const EMOJI = String.raw`${EMOJI_CHARACTER}(?:\ufe0f|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d${EMOJI_CHARACTER})*|(?<!\S)[:;]-?[)D](?!\S)|\^\^`;

/** An invisible character that is a legitimate part of an emoji: a variation selector or a zero-width joiner. */
export const INVISIBLE_EMOJI_PART = String.raw`(?<=${PICTOGRAPH}|[\d#*](?=\uFE0F\u20E3))\uFE0F|(?<=${PICTOGRAPH}\uFE0F?|\p{Emoji_Modifier})\u200D(?=${PICTOGRAPH})`;

/** The main emoji blocks, for a checklist's regex check. Regex checks use RE2 syntax, which has no emoji properties. */
export const EMOJI_RE2 = String.raw`[\x{1F300}-\x{1FAFF}\x{2600}-\x{27BF}]`;

const HAS_PICTOGRAPH = new RegExp(PICTOGRAPH, "u");

export function hasPictograph(text: string): boolean {
  return HAS_PICTOGRAPH.test(text);
}
