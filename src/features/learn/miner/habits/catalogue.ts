const PICTURE = String.raw`(?![©®™‼⁉↔-↪▪▫▶◀](?!\ufe0f))[\p{Extended_Pictographic}\p{Regional_Indicator}]`;
const KO_FORMAL = "(?:(?<!아)니다|[습입합됩십겁립갑옵]니까|십시오)(?![가-힣])";
const KO_POLITE = "(?<=[가-힣])(?:(?<![필중주개수소강])요|죠)(?![가-힣])";
const JA_POLITE = "(?:です|ます|ました|ません|でした|ましょう|でしょう|ください|下さい)[かねよ]?";
const PRONOUN = "I|you|we|they|he|she|it|that|there";
const word = (words: string, flags = "giu"): RegExp => new RegExp(String.raw`(?<!\p{L})(?:${words})(?!\p{L})`, flags);

/** Things that can be counted in a text, whatever words they come with. */
export const FEATURES = {
  emoji: new RegExp(
    String.raw`${PICTURE}(?:\ufe0f|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d${PICTURE})*|(?<!\S)[:;]-?[)D](?!\S)|\^\^`,
    "gu",
  ),
  exclamation: /[!！]+(?![[=])/g,
  closing_stop: /(?<!\.)[.。]$/g,
  list: /^[ \t]{0,8}(?:[-*+•–]|\d{1,2}[.)])(?=[ \t])/gm,
  bullets: /^[ \t]{0,8}[-*+•–](?=[ \t])/gm,
  numbers: /^[ \t]{0,8}\d{1,2}[.)](?=[ \t])/gm,
  bold: /\*\*(?=[^*\s][^*\n]{0,200}\*\*)/g,
  headings: /^#{1,6} .*/gm,
  paragraphs: /\n\n(?<![,:]\n\n)(?=.{25})/g,
  serial_comma: /,(?<=, (?:[\w'-]{1,20} ){0,2}[\w'-]{1,20},) (?:and|or)\b/g,
  no_serial_comma: / (?:and|or)\b(?<=, (?:[\w'-]{1,20} ){1,3}(?:and|or))/g,
  contractions: word(`[a-z]{2,6}n['’]t|(?:${PRONOUN})['’](?:m|re|s|ve|ll|d)`),
  full_forms: word(
    `cannot|(?:do|does|did|is|are|was|were|has|have|had|will|would|could|should) not|(?:${PRONOUN}) (?:am|are|is|will|would|have(?= (?:been|[a-z]{2,20}e[dn])))(?= [a-z])`,
  ),
  korean_honorific: new RegExp(`${KO_FORMAL}|${KO_POLITE}`, "g"),
  korean_formal: new RegExp(KO_FORMAL, "g"),
  korean_polite: new RegExp(KO_POLITE, "g"),
  korean_plain: new RegExp(`[가-힣](?=[.?!~]|$)(?<!${KO_FORMAL}|${KO_POLITE}|님)`, "g"),
  japanese_polite: new RegExp(`${JA_POLITE}(?=[。！？]|$)`, "g"),
  japanese_plain: new RegExp(`[ぁ-ん](?=[。！？]|$)(?<!${JA_POLITE})`, "g"),
  german_sie: word(String.raw`(?<=[\p{L},] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)`, "gu"),
  german_du: word("du|dich|dir|dein(?:e[mnrs]?)?"),
  french_vous: word("vous|votre|vos"),
  french_tu: word("tu|te|toi|ton|ta|tes"),
};

export type Feature = keyof typeof FEATURES;

export const COME_AND_GO = ["emoji", "exclamation", "closing_stop", "list", "bold", "headings", "paragraphs"] as const;
/** Two ways to write one thing. */
export const ALTERNATIVES = [
  ["bullets", "numbers"],
  ["serial_comma", "no_serial_comma"],
  ["contractions", "full_forms"],
  ["korean_honorific", "korean_plain"],
  ["korean_formal", "korean_polite"],
  ["japanese_polite", "japanese_plain"],
  ["german_sie", "german_du"],
  ["french_vous", "french_tu"],
] as const;
