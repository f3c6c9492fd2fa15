import { LIST_ITEM } from "../markdown-lines.ts";
import { QUOTED } from "./phrases.ts";

/** A stretch of a guideline that asks for one thing, or forbids it. */
export interface Clause {
  /** In lower case, with `¤` where a quoted phrase stood. */
  text: string;
  phrases: string[];
  /** Undefined when the clause only describes. */
  wants: boolean | undefined;
}

const SAYING =
  "use|write|say|prefer|choose|open|start|begin|greet|close|end|sign|keep|add|include|be|stay|go|try|put|just|always";
const BREAK = new RegExp(
  [
    String.raw`[.!?。](?: |$)|;| [-–—|] |\bbut\b|[,:] (?=(?:and |then )?(?:${SAYING})\b)| and (?=(?:use|write|say|keep|add)\b)`,
    String.raw`(?=\b(?:instead of|rather than|in place of|without)\b|\bover ¤)|(?<=\S,? |\()(?=(?:not|never) (?:with )?¤)(?<!do )|(?<=, |\(| and )(?=(?:not|never|no|avoid|don't|do not)\b)`,
    "(?<=말고|없이 |않고|않으며|빼고|대신에? |보다는? |아니라|[고며되],|쓰고 |하고 )",
  ].join("|"),
);
/** Other ways to say "avoid this; use that", and double negatives. */
const REWRITES: [RegExp, string][] = [
  [
    /\b(?:don't|do not|never) (?:forget|hesitate|be afraid|omit|skip|drop|remove|avoid|leave out|cut|delete)\b/g,
    "keep",
  ],
  [/\b(?:don't|do not|never) (?:replace|swap|change|shorten)\b/g, "keep"],
  [/\b(?:replace|swap|change|turn) ([^;.]{1,80}?) (?:with|for|to|into|by) /g, "avoid $1; use "],
  [/¤ ?(?:→|->|=>) ?(?=¤)/g, "avoid ¤; use "],
  [/\bno (?:more|longer) than\b|\b(?:do not|don't|never) exceed\b/g, "use at most"],
  [/¤[은는을를]? (?=¤으?로 (?:바[꾸꾼꿔꿀]|고[치친쳐칠]|쓴|쓰|씁))/g, "¤ 대신 "],
  [/짧은 문장[은을] 이어서?/g, "문장은 길게"],
  [/(?<=japanese.{0,80})(?:polite|plain) (?=ending)/g, ""],
  [/(?:빼|생략하|빠뜨리|잊)지 (?:않|말|마)\S*/g, "쓴다"],
];
const CONTRAST = /^ ?(?:not|instead of|rather than|over)\b/;
const FORBIDS =
  /\b(?:not|never|no|nor|none|avoid\w*|without|instead of|rather than|in place of|ban(?:ned)?|forbidden|prohibited|discouraged|drop|cut(?! (?:the )?(?:length|about|to))|remove|delete|omit|skip|strip|stop \w+ing|leave (?:¤ )?out|refrain)\b|n't\b|^ ?over ¤|❌|않|말 것|말고|말라|[말마]$|마라|마세요|마십|말아|금지|피[하한할해합]|[뺀뺄뺍]|빼|삭제|제거|지양|대신|보다는? $|없이|자제|삼[가간]|생략|지[운우웁]|아니라|(?:^| )안 /;
const ASKS = new RegExp(
  String.raw`^\W*(?:(?:please|and|then|in \w+,) )?(?:${SAYING}|make|give|aim|format|address|answer|reply|respond|break|sprinkle|cut|shorten|limit|finish|present|list|spell|explain|sound|join|separate|set out|leave)\b|\b(?:always|must|should|prefer(?:red)?|feel free|freely|welcome|encouraged|allowed|required|(?:is|are) (?:fine|ok|okay|good)|we (?:use|write|say|open|sign|like|love))\b|^\W*(?:tone|style|voice|length|greeting|salutation|sign-?off|closing|말투|어조|문체|인사말?|맺음말) ?:|✅|[쓴쓸씁써]|쓰[고세십기며되]|사용|유지|작성|[넣붙]|시작|[끝맺]|마무리|항상|반드시|답[한하할합변]|말한|권장|활용|정리|줄[인이여]|바[꾸꾼꿔꿀]|고[치친쳐칠]|통일|설명한|응대|[한른]다|세요|십시오`,
);

/** Cuts a line into clauses. `inherited` is what its heading says, as "Words to avoid" does. */
export function clausesOf(line: string, inherited?: boolean): Clause[] {
  const phrases: string[] = [];
  const stated = bare(line).replace(/, as in "[^"]*" for "[^"]*"|\(예: [^()]*\)/g, "");
  const marked = stated.replace(QUOTED, (quoted) => {
    phrases.push(phraseKey(quoted.slice(1, -1)));
    return "¤";
  });
  const plain = REWRITES.reduce((text, [from, to]) => text.replace(from, to), marked.toLowerCase().replace(/’/g, "'"));
  const texts = plain.split(BREAK).filter((text) => text.trim() !== "");
  return texts.map((text, at) => ({
    text,
    phrases: phrases.splice(0, text.split("¤").length - 1),
    // In `"Hi", not "Dear"` the contrast is all that says the first is wanted.
    wants: wantsOf(text) ?? ((text.includes("¤") && CONTRAST.test(texts[at + 1] ?? "")) || inherited),
  }));
}

/** A line without its list marker, emphasis and date. */
export function bare(line: string): string {
  return line
    .normalize()
    .replace(LIST_ITEM, "")
    .replace(/\(auto: [\d-]{10}\)|\*\*(?!")|¤/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** A phrase as it is compared: lower case, without punctuation around it or a slot for a name. */
export function phraseKey(phrase: string): string {
  const lower = phrase.toLowerCase().replace(/’/g, "'").trim();
  const words = lower.replace(/\{\{?[^{}]*\}\}?|\[[^[\]]*\]|<[^<>]*>/g, "");
  return /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/u.exec(words)?.[0] ?? lower;
}

export function wantsOf(text: string): boolean | undefined {
  return FORBIDS.test(text) ? false : ASKS.test(text) || undefined;
}
