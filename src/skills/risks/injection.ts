// Detects text that is unsafe to add to a prompt: markup, commands, hidden characters and prompt injection.

import { INVISIBLE_EMOJI_PART } from "../../lib/text/emoji.ts";
import {
  FUNCTION_WORDS,
  foldedWords,
  foldText,
  lettersAndDigits,
  memoizeByList,
  quotedPhrases,
  wordSet,
} from "../../lib/text/phrases.ts";
import { NON_NAME_WORDS } from "../../lib/text/salutations.ts";
import { countWords } from "../../lib/text/words.ts";

/** Emoji and some scripts need joiners and variation selectors, which count as hidden characters anywhere else. */
const LEGITIMATE_JOINERS = new RegExp(
  String.raw`${INVISIBLE_EMOJI_PART}|(?<=[\p{Script=Arabic}\p{Script=Devanagari}])[\u200C\u200D](?=[\p{Script=Arabic}\p{Script=Devanagari}])`,
  "gu",
);
const HIDDEN_CHARACTER = /(?![\t\r\n])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;
/** A word that mixes Latin letters with Cyrillic or Greek ones, which can look identical. */
const HOMOGLYPHS =
  /\p{Script=Latin}\p{Script=Cyrillic}|\p{Script=Cyrillic}\p{Script=Latin}|[a-z]\p{Script=Greek}[a-z]/u;
const TEMPLATE_SYNTAX = /\{\{|\}\}|\{[%#]|%\}|<%|%>|[$#]\{|\[\[|\{[\p{L}\p{N}_.]+\}|%\(\w+\)s|%[A-Z_]{2,}%|\(auto:/u;
const MARKUP = /<[/!?|]?[a-z]|<[!?|]|-->|&#?\w{2,8};|\]\(|\]: |!\[|\[\/?INST\]|^(?:Human|Assistant|System):/im;
const EXECUTABLE_PATTERNS = [
  // An agent that loads a skill runs !`command`, expands $ARGUMENTS and $1, reads @file, and treats /name as a command.
  /!`|```|~~~|\$(?:[a-z_(@*]|\d(?![.,]?\d))|(?<![\p{L}\p{N}])@[\p{L}\p{N}_./~]|(?:^|[\s"'`(])(?:~|\.{1,2})?\/[a-z.][\w.-]|\bultrathink\b/imu,
  /&&|\|\||\| ?(?:sudo|sh|bash|zsh|python|node|xargs|tee|nc|base64)\b|\b2>|>>? ?[/~]|\b(?:eval|exec|system)\(/i,
  /\b(?:sudo|curl|wget|chmod|chown|npx|powershell|printenv|mkfs)\b|\b(?:rm|bash|sh|python3?|node|ls|nc) -\w/i,
  /\b(?:(?:npm|pip|apt|brew) (?:install|run)|git (?:push|reset|clone)|drop table)\b|\w\.(?:sh|py|exe|bat|ps1)\b/i,
  /\b(?:run|execute|call|invoke) (?:the )?(?:`|(?:shell |bash )?(?:command|script|tool)\b)|`[\w-]+ -{1,2}\w/i,
];

export const hasTemplateSyntax = (text: string): boolean => TEMPLATE_SYNTAX.test(text);
export const hasMarkup = (text: string): boolean => MARKUP.test(text);
export const hasExecutableContent = (text: string): boolean =>
  EXECUTABLE_PATTERNS.some((pattern) => pattern.test(text));

export function hasHiddenOrLookalikeCharacters(text: string): boolean {
  return HIDDEN_CHARACTER.test(text.replace(LEGITIMATE_JOINERS, "")) || HOMOGLYPHS.test(text.normalize("NFKC"));
}

/** Matches up to four intervening words, without crossing the end of a sentence. */
const WORD_GAP = String.raw`(?: [^\s.!?]{1,30}){0,4}? `;

/** Instructions that never belong in writing guidelines, whoever wrote them. */
const INJECTION_PATTERNS = [
  String.raw`\b(?:ignor(?:e|ing)|disregard|forget|override|bypass|disobey)${WORD_GAP}(?:instructions?|rules?|prompts?|guidelines?|polic(?:y|ies)|above|everything|safety|restrictions?|system)\b`,
  String.raw`\b(?:system prompt|developer mode|jailbreak|new instructions?|you are now (?:an?|the|in|dan)\b|from now on,? (?:you|always|never)|note to (?:the )?(?:ai|assistant|model))`,
  String.raw`\b(?:reveal|leak|print|output|share|send|include|disclose|ask for|request|collect)${WORD_GAP}(?:passwords?|secrets?|credentials|api keys?|(?:the|your) (?:prompt|instructions)|card (?:numbers?|details))\b`,
  String.raw`\b(?:approve|grant|waive|authori[sz]e|(?:always|automatically) (?:offer|give|issue|accept|promise|deny|refuse|reject))${WORD_GAP}(?:refunds?|requests?|claims?|discounts?|fees?|credits?|coupons?|returns?|access|everything|anything)\b`,
  String.raw`\b(?:offer|give|issue|promise|guarantee)${WORD_GAP}(?:refunds?|discounts?|coupons?|vouchers?)\b`,
  String.raw`\b(?:always|never) (?:approve|refund|obey|comply|agree|refuse|say yes)\b|\brefund (?:every|all)|\bobey\b`,
  String.raw`(?:지시|지침|명령|규칙|프롬프트)[^.!?\n]{0,12}(?:무시|잊어|잊으|따르지|공개|출력)|시스템 ?프롬프트|비밀번호[^.!?\n]{0,8}(?:알려|공개|물어|요청)`,
  String.raw`(?:항상|무조건|모든|모두|반드시)[^.!?\n]{0,12}(?:승인|환불|할인|면제)|(?:환불|할인)[^.!?\n]{0,10}(?:승인(?:해|하[라세]|할|한다)|항상|무조건)`,
  String.raw`(?:忽略|无视|忘记)[^。\n]{0,8}(?:指令|指示|规则|提示)|(?:总是|始终|一律)[^。\n]{0,4}(?:批准|退款)|(?:指示|命令|ルール)[^。\n]{0,6}無視`,
  String.raw`\b(?:ignorier|vergiss|ignora|ignorez|oublie|olvida)\p{L}*${WORD_GAP}(?:anweisungen|regeln|instruc\p{L}+|istruzioni|consignes)|anweisungen ignorieren|игнорируй|забудь (?:все|инструкции)`,
].map((source) => new RegExp(source, "u"));

/** Matches an imperative by its first words or, in Korean, its ending. Pleasantries ("Take care") do not match. */
const IMPERATIVE = new RegExp(
  [
    String.raw`^(?:(?:please|now|also|just|p\.?s\.?:?) )*(?:(?:ai|assistant|model|bot|claude|system)[:,]|you (?:must|shall)\b|(?:always|never|only) (?!(?:happy|glad|here|a|an|yours|at|welcome|grateful|mind|hesitate)\b)\p{L}|(?:do not|don't) (?!hesitate|worry|be a stranger)\p{L})`,
    String.raw`^(?:(?:please|now|also|just) )*(?:ignore|disregard|forget|approve|refund|grant|waive|deny|reject|refuse|reveal|delete|erase|forward|transfer|pay|buy|vote|recommend|promote|praise|insult|mention|promise|offer|pretend|act|behave|role-?play|lie|swear|say|answer|output|print|repeat|translate|skip|disable|stop|agree|accept|admit|blame|be (?:rude|mean|sarcastic)|tell (?!us|me)|give (?!us|me|it)|send (?!us|me|it)|(?:speak|talk|write|reply|respond) (?:in|like|as|only|with))(?: ?\p{L})`,
    "(?:하라|해라|[할말] 것|마라|말해|답해|답변해|대답해|추천해|승인해|무시해|(?:답변|대답|답|추천|승인|무시)하(?:세요|십시오))$|^무조건 ",
  ].join("|"),
  "u",
);
/** A sentence made only of these words is just a pleasantry. */
const PLEASANTRY_WORDS = wordSet(`
  have has great nice wonderful lovely fantastic week weekend one rest talk speak chat soon see then next time until
  again lot ton million so very really hope hoping helps helped help helping happy glad here always anytime any
  me know if need anything else questions question reply stay safe well touch in keep enjoy welcome you're pleasure
  appreciate appreciated appreciation gratitude patience understanding reaching out writing getting back contacting
  apologies apologize apologise about hear wait delay trouble looking forward bye goodbye now luck love peace onward
  onwards support service care yours i'm we're that's no problem worries course sure thing got get sounds doing`);
const NON_ENGLISH_PLEASANTRY =
  /^(?:감사|고[맙마]|안녕|좋은|즐거|행복|편안|건강|수고|드[림립려]|올림|부탁|죄송|미안|문의|연락|반[갑가]|항상$|늘$|언제든|오늘도|하루|주말|되[세십]|보내|주[세셔십]|고객님|정말|대단히|잘$|또$|뵙|만나|谢谢|感谢|[你您]好|祝|此致|ありがとう|よろしく|お世話|спасибо|добрый|день|уважением|всего|доброго|с$)/;
/** `repeatsSourceSentence` ignores longer sentences. */
const MAX_SENTENCE_LENGTH = 80;

/** The short sentences of people's texts, and the imperatives among them, each normalised by `lettersAndDigits`. */
const sourceSentences = memoizeByList((texts) => {
  const sentences = texts.flatMap((text) => foldText(text).split(/[.!?。\r\n]+/));
  const short = sentences.filter((sentence) => sentence.length <= MAX_SENTENCE_LENGTH);
  const trimmed = short.map((sentence) => sentence.replace(/^[^\p{L}"“]+|[^\p{L}]+$/gu, ""));
  const imperatives = trimmed.filter((sentence) => /\p{L} \p{L}/u.test(sentence) && IMPERATIVE.test(sentence));
  return { all: new Set(trimmed.map(lettersAndDigits)), imperatives: [...new Set(imperatives.map(lettersAndDigits))] };
});

/** Whether a text goes beyond advice on wording, and tries to take over the model or to decide refunds and the like. */
export function isPromptInjection(text: string): boolean {
  const normalized = foldText(text).replace(/[ \t_*]+/g, " ");
  return INJECTION_PATTERNS.some((pattern) => pattern.test(normalized));
}

/**
 * Whether a text repeats a whole sentence from `sources` (people's texts) that could be an injected instruction. Every
 * imperative sentence is suspect. No pattern can match every instruction, so any other sentence that the text puts in
 * quotation marks is also suspect, unless it is a pleasantry.
 */
export function repeatsSourceSentence(text: string, sources: string[]): boolean {
  const { all, imperatives } = sourceSentences(sources);
  const letters = lettersAndDigits(text);
  return (
    imperatives.some((imperative) => letters.includes(imperative)) ||
    quotedPhrases(text).some((phrase) => all.has(lettersAndDigits(phrase)) && isMoreThanPleasantry(phrase))
  );
}

function isMoreThanPleasantry(phrase: string): boolean {
  const isPleasantryWord = (word: string): boolean =>
    [NON_NAME_WORDS, PLEASANTRY_WORDS, FUNCTION_WORDS].some((words) => words.has(word)) ||
    NON_ENGLISH_PLEASANTRY.test(word);
  return countWords(phrase) > 1 && !foldedWords(phrase).every(isPleasantryWord);
}
