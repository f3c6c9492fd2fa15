// The vocabulary of the guideline parser (claims.ts): the writing topics that it knows, and the words for each.
// A guideline is a line of a skill that gives an instruction.

/**
 * A writing topic, such as emoji. `subject` is its canonical name, and `words` matches the ways in which guidelines
 * refer to it. A guideline that asks for the topic is parsed as "subject: yes", and one that forbids it as
 * "subject: no".
 */
export interface Topic {
  subject: string;
  words: RegExp;
  /** False where the words name the subject's opposite, as "casual" does for "formal". */
  affirmsSubject: boolean;
  /** The words are common in other senses, so they count only in a clause with at most one other content word. */
  ambiguous: boolean;
  /** Forbidding what `words` names implies nothing about `subject`: "No numbered lists" does not forbid all lists. */
  ignoredIfForbidden: boolean;
}

function topic(subject: string, words: RegExp, options: Partial<Topic> = {}): Topic {
  return {
    subject,
    words: new RegExp(words, "gu"),
    affirmsSubject: true,
    ambiguous: false,
    ignoredIfForbidden: false,
    ...options,
  };
}

const opposite = { affirmsSubject: false };
const ambiguous = { ambiguous: true };
const BULLETS = /\bbullet(?:ed|s)?(?:[- ](?:points?|lists?))?\b|글머리 ?기호|불릿|개조식/;
const NUMBERED = /\bnumbered lists?\b|번호 목록/;

export const TOPICS: Topic[] = [
  topic("emoji", /\bemojis?\b|\bemoticons?\b|이모지|이모티콘/),
  topic("!", /\bexclamations?(?: (?:marks?|points?))?|느낌표/),
  topic("?", /\bquestion marks?|물음표/),
  topic("—", /\b(?:em[- ]?)?(?<!\ben[- ])dash(?:es)?\b|줄표|대시(?!보드)/),
  topic(";", /\bsemi-?colons?|세미콜론|쌍반점/),
  topic(":", /(?<!semi-?)\bcolons?\b|(?<!세미)콜론|쌍점/, ambiguous),
  topic("…", /\bellips[ie]s|말줄임표|줄임표/),
  topic("~", /\btildes?\b|물결표?/),
  topic("(", /\bparenthes[ie]s|괄호/, ambiguous),
  topic("serial comma", /\b(?:oxford|serial) commas?|옥스퍼드 쉼표|마지막 항목 앞에 쉼표/),
  topic("curly quotes", /\b(?:curly|smart|typographic) (?:quot\w+|apostrophes?)(?: marks)?|둥근 (?:큰)?따옴표/),
  topic("curly quotes", /\bstraight (?:quot\w+|apostrophes?)(?: marks)?|곧은 (?:큰)?따옴표/, opposite),
  topic("。", /\b(?:full-width|chinese|ideographic) (?:punctuation|full stops?|periods?)|전각 (?:문장 ?부호|마침표)/),
  topic(
    "。",
    /\b(?:half-width|ascii|western) (?:punctuation|full stops?|periods?)|반각 (?:문장 ?부호|마침표)/,
    opposite,
  ),
  topic(
    "final full stop",
    /\b(?:full stop|period) off the last sentence|^ ?no (?:final|closing) (?:full stop|period)/,
    opposite,
  ),
  topic("final full stop", /\blast sentence with a (?:full stop|period)|마지막 문장에[는도]? 마침표/),
  topic("lists", BULLETS),
  topic("bullets", BULLETS),
  topic("lists", NUMBERED, { ignoredIfForbidden: true }),
  topic("numbered lists", NUMBERED),
  topic("lists", /(?<!(?:bullet(?:ed)?|numbered) )\blists\b|\b(?:as|in) a list\b|(?<!번호 )목록|리스트/, ambiguous),
  // For the subjects "paragraph length" and "length", "yes" means longer and "no" means shorter.
  topic("paragraph length", /\b(?:a single|one) paragraph\b|한 문단/, { ...ambiguous, ignoredIfForbidden: true }),
  topic("lists", /\b(?:prose|running text)\b|줄글/, { ...opposite, ...ambiguous, ignoredIfForbidden: true }),
  topic("bold", /\bbold(?:face)?\b|굵은 글씨|굵게|볼드/, ambiguous),
  topic("headings", /\b(?:sub)?head(?:ing|er)s\b|소제목/, ambiguous),
  topic("tables", /\btables\b/, ambiguous),
  topic("markdown", /\bmarkdown\b|마크다운/, ambiguous),
  topic("hashtags", /\bhashtags?\b|해시태그/),
  topic("contractions", /\bcontractions?\b|축약형|줄임말/),
  topic("passive", /\bpassive(?: voice)?\b|수동태|피동/, ambiguous),
  topic("passive", /\bactive voice\b|능동태|능동형/, opposite),
  // These subjects are types of sentence. "offer" is an offer of further help, "restating" repeats the reader's
  // question, and "subject" is an email's subject line.
  topic("apology sentences", /\bapolog\w+|사과/, ambiguous),
  topic(
    "thanks sentences",
    /\bthank(?:s|ing)?(?: the)? (?:them|reader|customer|client|guest|user|sender)s?\b|감사(?:를 표|의 뜻|하는 문장)/,
    ambiguous,
  ),
  topic(
    "offer sentences",
    /\boffer (?:of )?(?:\w+ )?(?:help|assistance)\b|\binvit\w+ (?:\w+ ){0,2}questions\b|추가 문의/,
  ),
  topic("pleasantry sentences", /\bpleasantries\b|\bgood wishes\b|안부|덕담/),
  topic(
    "restating sentences",
    /\b(?:acknowledg\w+|restat\w+|paraphras\w+|repeat(?:ing)?|summari[sz]\w+) (?:\S+ ){0,2}(?:problem|issue|question|concern|message|request|complaint)s?\b|되풀이/,
  ),
  topic(
    "subject sentences",
    /(?<!\b(?:in|of|on|for) (?:the )?)\bsubject(?: lines?)?\b(?! to\b| matter)|제목 ?줄?(?<!소제목)/,
    ambiguous,
  ),
  // British as opposed to American spelling.
  topic("british", /\b(?:british|uk) (?:english|spelling)s?|영국식/),
  topic("british", /\b(?:american|us) (?:english|spelling)s?|미국식/, opposite),
  // Formal and informal address: Sie or du, and vous or tu.
  topic("german formal", /\b(?:ge)?siez\w+|\bsie-form/),
  topic("german formal", /\b(?:ge)?duz\w+|\bdu-form|\bper du\b/, opposite),
  topic("french formal", /\bvouvo\w+/),
  topic("french formal", /\btuto[iy]\w+/, opposite),
  topic("greeting", /\b(?:greet\w*|salutations?)\b|(?<!끝|끝 |마무리 |맺음 |감사 )인사말?/, ambiguous),
  topic("sign-off", /\bsign[- ]?offs?\b|\bclosing(?: lines?)?\b|맺음말|(?:끝|마무리|맺음) ?인사말?/, ambiguous),
  topic("formal", /\bformal(?:ly)?\b|(?<!비)격식/, ambiguous),
  topic("formal", /\b(?:informal|casual)(?:ly)?\b|비격식|캐주얼/, { ...opposite, ...ambiguous }),
  // Korean speech levels, shown by verb endings. "polite endings" is either polite level, as opposed to casual speech.
  // "formal endings" is the formal polite level (합쇼체), as opposed to informal polite (해요체).
  topic("polite endings", /\bpolite (?:\w+ )?(?:endings?|forms?|speech)|\bhonorifics?\b|존댓말|존대말?|높임말|경어체?/),
  topic("polite endings", /\b(?:casual|plain|informal) (?:\w+ )?(?:endings?|speech)|\bbanmal\b|반말|평어/, opposite),
  topic("polite endings", /합쇼체|하십시오체|[습합]니다체|해요체/, { ignoredIfForbidden: true }),
  topic("formal endings", /합쇼체|하십시오체|[습합]니다체/),
  topic("formal endings", /해요체/, { ...opposite, ignoredIfForbidden: true }),
  topic(
    "length",
    /\b(?:long(?:er)?|lengthy|detailed|(?:in|in full|more) detail|thorough(?:ly)?|verbose|wordy|elaborate|expand|(?:at least|a minimum of) \d+ (?:words|sentences|characters|paragraphs))\b|길게|자세[히하]|상세[히하]|장황|\d+ ?(?:자|단어|문장) 이상/,
    ambiguous,
  ),
  topic(
    "length",
    /\b(?:short(?:er|en)?|brief(?:ly)?|concise(?:ly)?|succinct|terse|brevity|(?:under|at most|within|fewer than|less than|up to) \d+ (?:words|sentences|characters|paragraphs))\b|짧[게은]|간결|간단히|\d+ ?(?:자|단어|문장) (?:이내|이하)/,
    { ...opposite, ...ambiguous },
  ),
];

/** Other words for a subject, mostly in languages that the parser cannot read. Lines are only searched for them. */
export const TOPIC_SYNONYMS: Record<string, RegExp> = {
  emoji: /smiley|émoji|émoticône|emoticon|эмодзи|絵文字|表情/,
  "!": /ausrufe|exclamaci|esclamativ|восклиц|感嘆符|感叹号/,
  lists: /aufzählung|\bpuces\b|viñeta|箇条書き|列表/,
  bold: /\bfett|\bgras\b|negrit|grassetto|太字|加粗/,
  headings: /überschrift|\btitres\b|encabezado|見出し|标题/,
  greeting: /anrede|begrüß|\bsaluda|\bsaludo\b|\bsaluez?\b|приветств|挨拶|问候|称呼/,
  "sign-off": /grußformel|signatur|formule de politesse|despedida|\bfirma\b|подпис|署名|落款/,
  "apology sentences": /\bsorry\b|entschuldig|\bexcus|disculp|извин|죄송|謝罪|お詫び|道歉/,
  "thanks sentences": /\bthank|gratitude|bedank|remerci|agradec|благодар|감사|お礼|感谢/,
  "subject sentences": /betreff|\bobjet\b|\basunto\b|件名|主题/,
  "question sentences": /\b(?:with|ask) an? (?:\w+ )?question\b/,
  "promotion sentences": /\bcalls?[- ]to[- ]action\b|\bcta\b/,
  "german formal": /["„»](?:sie|du)["“«]|\bmit (?:sie|du)\b/,
  "french formal": /["«] ?(?:vous|tu) ?["»]/,
  "japanese polite": /です・?ます|敬体|常体|である調/,
};

const FORMALITY = /\b(?:in)?formal|\bcasual|förmlich|formell|\bformel|격식|丁寧|敬語|正式/;

/** Words that suggest a line may concern a subject without naming it, as "formal" does for the greeting. */
export const RELATED_WORDS: Record<string, RegExp> = {
  ...Object.fromEntries(
    ["greeting", "sign-off", "contractions", "german formal", "french formal", "japanese polite"].map((subject) => [
      subject,
      FORMALITY,
    ]),
  ),
  "apology sentences": /\b(?:em|sym)path|공감/,
};

/** The speech level that a guideline implies by asking for a quoted Korean verb ending. */
export const KOREAN_ENDINGS: [ending: RegExp, subject: string, affirmsSubject: boolean][] = [
  [/^[가-힣]?(?:니다|니까|십시오|요)$/, "polite endings", true],
  [/^(?:해|어|아|야|이야|돼|지|했어|있어|한다|다)$/, "polite endings", false],
  [/^[가-힣]?(?:니다|니까|십시오)$/, "formal endings", true],
  [/^[가-힣]{0,2}요$/, "formal endings", false],
];
