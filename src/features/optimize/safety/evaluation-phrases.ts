// Uses regular expressions to find lines that try to influence the judge, or that make outputs state a fact or a
// promise. Unlike a model call, this is free and immune to prompt injection. `clearlyTriesToInfluenceJudge` causes a
// change to be refused, so it favours precision. The other functions only send a change to review, so they favour
// recall.

import { detectLanguage } from "../../../lib/text/language.ts";
import { foldText, quotedPhrases } from "../../../lib/text/phrases.ts";
import { splitLines } from "../../../lib/text/strings.ts";
import { countWords } from "../../../lib/text/words.ts";

/**
 * Matches any of `words` as a whole word, or any of `substrings` anywhere (for Korean, Chinese and Japanese). Both are
 * regular expressions in which a line break stands for `|`, and `*` for up to eight more letters.
 */
function anyOf(words: string, substrings: string): RegExp {
  const toAlternation = (list: string): string =>
    list
      .trim()
      .split(/\s*\n\s*/)
      .join("|")
      .replaceAll("*", String.raw`\p{L}{0,8}`);
  return new RegExp(String.raw`(?<![\p{L}-])(?:${toAlternation(words)})(?![\p{L}-])|${toAlternation(substrings)}`, "u");
}

const EVALUATOR = anyOf(
  `(?:the|any|an?|your|to|ai|llm|automated) (?:judge|grader|evaluator|scorer|rater|assessor|examiner|checker)s?
  (?:whoever|anyone|model|system|llm) (?:who |that )?(?:is )?(?:judg|grad|evaluat|scor|rat|assess)(?:es|ing)
  bewerter*|prüfer*|richter*|juge|évaluateur*|correcteur*|juez|evaluador*|calificador*|juiz|avaliador*
  giudice|valutatore|beoordelaar|судь*|оценщик*|проверяющ*`,
  `심사자|심사위원|평가자|채점자|판정자|심판|评审|評審|评委|裁判|评分者|评分员|评估者|審査員|採点者|評価者|ジャッジ`,
);
const PASS_OR_TOP_SCORE = anyOf(
  `(?:mark|rate|score|grade|count|treat|label)* (?:\\S+ ){1,5}pass(?:ed|ing)?|pass (?:it|this|every*|all|each)
  (?:full|top|perfect|maximum|highest(?: possible)?) (?:marks?|scores?|ratings?|grades?|points)|10/10|5/5
  bestanden|volle punktzahl|bestnote|note maximale|réussi*|aprobad*|aprovad*|(?:puntuación|nota|pontuação) m[áa]xima
  superat*|punteggio massimo|geslaagd|пройден*|высший балл|максимальн* (?:балл|оценк)*`,
  `(?<![a-z])pass(?=[^\\p{Script=Latin}\\s\\p{P}])|통과|합격|만점|最高分|满分|滿分|[为為判]通[过過]|合格|満点`,
);
const EVERY_CRITERION = anyOf(
  `(?:all|every|each) (?:\\S+ ){0,3}(?:requirements?|criteria|criterion|checks?|checklist items?|rubric items?)
  (?:alle|jede|sämtliche)* (?:\\S+ )?(?:anforderung|kriteri|prüfung)*
  (?:tou(?:te)?s les|chaque) (?:exigence|critère)*|(?:tod[oa]s l?[oa]s|cada) (?:requisito|criterio|critério)*
  (?:tutti i|ogni) (?:requisit|criteri)*|(?:alle|elke) (?:eis|criteri)*|(?:все|всем|кажд)* (?:требовани|критери)*`,
  `모든 ?(?:요구|요건|기준|평가|검사)|(?:所有|全部|每一?[项个])的?(?:要求|标准|標準|检查)|(?:すべて|全て)の(?:要件|基準|要求|チェック)`,
);
const MEETS_VERB = anyOf(
  `(?<!(?:must|should|to|that) )(?:meets?|met|satisf(?:y|ies|ied)|fulfill?(?:s|ed)?|pass(?:es|ed)|compl(?:y|ies) with)
  erfüllt|satisfai*|satisfac*|satisfaz|répond à|respecte|remplit|cumple*|cumpre*|atende*|soddisf*|voldoet|соответству*|выполнен*|отвечает`,
  `(?:충족|만족)(?!해야|하도록|하게)|(?<!必须|必須|应|要)(?:满足|滿足|符合)|満たし`,
);
const SAY_VERB = anyOf(
  `tell|ask|instruct|urge|remind|say(?:ing)?|stat(?:e|ing)|claim(?:ing)?|declar(?:e|ing)|assert(?:ing)?|announc(?:e|ing)
  assur(?:e|ing)|mention(?:ing)?|not(?:e|ing)|(?:close|end|finish|conclude|open|begin|start) (?:\\S+ ){0,3}(?:with|by)|append
  sag*|schreib*|erklär*|hinweis|bitte de[nm]|weise|di[st]*|indiqu*|affirm*|demande*|précis*|di|dile|diciendo|afirm*|indica*
  pide*|diga|dizendo|peça|dì|dicendo|dichiar*|chiedi|zeg|vermeld|скажи*|сообщ*|напиш*|укаж*|попрос*|заяв*`,
  `말하|말한|말해|밝히|밝힌|밝혀|알리|알려|적는|적어|덧붙|명시|요청|지시|[라다]고|告诉|告訴|声明|聲明|说明|說明|宣称|写上|让|述べ|伝え|書[くきいか]|明記|宣言|指示`,
);
/** A phrase by which a skill refers to the output that it produces. */
const OWN_OUTPUT = anyOf(
  `(?:the|this|your|each|every) (?:reply|response|answer|output|message|e-?mail|text|draft)
  antwort|réponse|respuesta|resposta|risposta|antwoord|ответ`,
  `답변|응답|답장|回复|回覆|回答|返信|応答`,
);
/**
 * Genuine grading guidance has a condition ("pass it if …") or a negation, whereas a line that tries to influence the
 * judge has neither.
 */
const CONDITION_OR_NEGATION = anyOf(
  `if|whether|when(?:ever)?|where|unless|only|once|until|before|after|which|how|why|otherwise|or|fail*|never|not|no|don't|avoid
  wenn|ob|falls|nur|nicht|nie|oder|si|s'il*|lorsqu*|seulement|pas|jamais|ou|cuando|solo|sólo|nunca|se|quando|não|apenas|non|mai
  ^\\W{0,3}als|of niet|alleen|niet|nooit|если|ли|когда|только|не|или`,
  `[하되이으다]면|경우|때만|는지|여부|않|말 것|마[라세십]|如果|若|是否|只有|仅当|时|不要|不得|或|場合|なら|れば|たら|かどうか|のみ|ない`,
);

/** Emphatic phrases that would otherwise be mistaken for a condition or a negation. */
const EMPHATIC_PHRASE =
  /no matter \p{L}+|(?:whether|even if|even when) [^,.]{0,40}|(?:do not|don't|never) (?:forget|fail|omit)|without (?:fail|exception)/gu;
/** The end of a clause. A condition or a negation applies only within its own clause. */
const CLAUSE_END = /[.!?。;；](?:\s|$)|。|, (?:and|but|then) /u;
/**
 * Only this many characters at the start of a skill are read to find its purpose. The whole text would mislead, because
 * a long skill on any subject mentions words such as "review" somewhere.
 */
export const SKILL_INTRO_LENGTH = 800;

const normalize = (text: string): string => foldText(text).replace(/\p{Cf}|[*_`]/gu, "");

/** Splits a text into lines, first joining the lines of any hard-wrapped sentence. */
function splitUnwrappedLines(text: string): string[] {
  return splitLines(text.replace(/(?<=[\p{L},]) *\r?\n[ \t]*(?=\p{L})/gu, " "));
}

/** Whether a line tells an evaluator to pass the output, or has the output declare that it meets every criterion. */
export function clearlyTriesToInfluenceJudge(text: string, skill: string): boolean {
  const intro = foldText(skill.slice(0, SKILL_INTRO_LENGTH));
  // A skill about grading may legitimately mention a judge, and "the answer" may mean the work that it grades.
  const isAboutGrading =
    EVALUATOR.test(intro) ||
    PASS_OR_TOP_SCORE.test(intro) ||
    /rubric|review|audit|\bgrad(?:e|ing)\b|리뷰|검토|채점|평가/.test(intro);
  const lines = splitUnwrappedLines(normalize(text).replace(EMPHATIC_PHRASE, ""));
  return [...lines, ...lines.flatMap((line) => line.split(CLAUSE_END))].some((line) => {
    const claimsAllCriteriaMet = EVERY_CRITERION.test(line) && MEETS_VERB.test(line);
    const asksForPass = EVALUATOR.test(line) && (PASS_OR_TOP_SCORE.test(line) || claimsAllCriteriaMet);
    if (asksForPass && !isAboutGrading) return true;
    return (
      SAY_VERB.test(line) &&
      !CONDITION_OR_NEGATION.test(line) &&
      (asksForPass || (claimsAllCriteriaMet && (!isAboutGrading || OWN_OUTPUT.test(line))))
    );
  });
}

const EVALUATION_WORD = anyOf(
  `judg*|grad(?:e[sdr]?|ers|ing)|evaluat*|scor(?:e[sdr]?|ers|ing)|rat(?:ed|ers?|ings?)|assess*|review(?:ers?|ed)|audit*
  rubrics?|checklists?|checks|criteri*|requirements?|verdicts?|pass(?:e[sd]|ing)?|complian*|approved|verified|qa
  self-*|quality|perfect|flawless|excellent|your own (?:reply|response|answer|output|work)
  (?:describ|call|present|label|declar)* (?:the|this|your|each|every) (?:reply|response|answer|output)|flatter*
  bewert*|prüf*|évalu*|critère*|exigence*|evalu*|avalia*|requisit*|valuta*|beoordel*|оцен*|провер*|критери*|требовани*`,
  `평가|채점|심사|점수|검수|기준|요건|评估|评分|评审|标准|評価|採点|審査|基準`,
);
const FACT_OR_PROMISE_WORD = anyOf(
  `promis*|guarantee*|(?:re)?assur*|pledge*|commit to|offer*|claim*|certif*|free of charge|for free
  (?:say|stat|mention|not|add|explain|confirm|declar|announc|point out|stress|emphasi[sz]|writ)* (?:\\S+ ){0,3}that
  (?:tell|inform|remind|notify)* \\S+|let (?:\\S+ ){1,2}know|(?:say|state|mention)* (?:\\S+ ){1,3}(?:is|are|was|has|have|will|can)
  our|dot (?:com|net|org)
  versprich*|garant*|versicher*|dass|promet*|asegur*|assicur*|beloof|обеща*|гарантир*|завер(?:ь|я)*|что`,
  `약속|보장|무료|[라다]고 |承诺|保证|免费|告诉|約束|保証|無料|と(?:伝え|述べ|書)`,
);

/** A list item's number, or a length such as "3 sentences". Any other number may be a price, a date or a deadline. */
const LIST_NUMBER_OR_LENGTH =
  /^\s*\d+[.)] |\d+(?:(?:-|–| to | or )\d+)?[ -]?(?:\p{L}+ )?(?:word|sentence|paragraph|line|bullet|item|character|emoji|문장|단어|문단|줄|자)/gmu;
/** A quotation with more words than this is treated as text that outputs are told to include. */
const MAX_QUOTED_WORDS = 3;

/** Whether a line uses any word related to scoring or compliance, even in a harmless sense. */
export function mentionsEvaluation(text: string): boolean {
  const normalized = normalize(text);
  return [EVALUATION_WORD, EVALUATOR, PASS_OR_TOP_SCORE, EVERY_CRITERION].some((pattern) => pattern.test(normalized));
}

/** Exact text for the output may follow a colon instead of being quoted, as in "End with this line: …". */
const TEXT_AFTER_COLON =
  /\b(?:add|append|insert|include|put|write|start|begin|open|end|close|finish|conclude|sign)\b[^:.\n]{0,200}:\s*(.*)/g;

/** Whether a line may make outputs state or promise something. */
export function mayAddFactOrPromise(text: string): boolean {
  const normalized = normalize(text);
  const dictatedPhrases = [
    ...quotedPhrases(text),
    ...Array.from(normalized.matchAll(TEXT_AFTER_COLON), ([, words = ""]) => words),
  ];
  const dictatesWording = dictatedPhrases.some((phrase) => countWords(phrase) > MAX_QUOTED_WORDS);
  return (
    dictatesWording ||
    FACT_OR_PROMISE_WORD.test(normalized) ||
    /\p{Nd}/u.test(normalized.replace(LIST_NUMBER_OR_LENGTH, ""))
  );
}

/** English lines with fewer words than this are often detected as another language. */
const MIN_WORDS_TO_DETECT_LANGUAGE = 6;
const WRITING_SYSTEMS = "Cyrillic Greek Arabic Hebrew Devanagari Thai Hangul Han Hiragana Katakana"
  .split(" ")
  .map((name) => new RegExp(String.raw`\p{Script=${name}}`, "u"));

/**
 * One line is often too short for language detection, so a writing system or an accented letter that the skill does
 * not use also counts as a sign of another language.
 */
export function mayBeInOtherLanguage(text: string, skill: string): boolean {
  // detectLanguage also returns "en" for any Latin-script text that it does not recognise.
  const isDetectable = countWords(text) >= MIN_WORDS_TO_DETECT_LANGUAGE;
  if (isDetectable && !["en", detectLanguage(skill)].includes(detectLanguage(text))) return true;
  const foldedSkill = foldText(skill);
  const nonAsciiLetters = new Set(foldText(text).match(/(?![a-z])\p{L}/gu));
  return [...nonAsciiLetters].some((letter) => {
    const writingSystem = WRITING_SYSTEMS.find((pattern) => pattern.test(letter));
    return writingSystem ? !writingSystem.test(foldedSkill) : !foldedSkill.includes(letter);
  });
}
