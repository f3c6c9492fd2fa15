import { describe, expect, test } from "vitest";
import { english } from "../../../src/features/learn/miner/wording/english.ts";
import { korean } from "../../../src/features/learn/miner/wording/korean.ts";
import { alreadySays, contradicts } from "../../../src/skills/guidelines/compare.ts";

/** Each kind of rule that the miner writes, beside its opposite. */
function opposites(book) {
  const rule = (wording) => wording[3];
  const marks = (from, to) => rule(book.replacePunctuation(book.punctuationNames[from], book.punctuationNames[to]));
  const feature = (name) => book.features[name].slice(1, 3);
  const either = (...names) => names.map((name) => book.alternatives[name][1]);
  return {
    replace: [rule(book.replace('"utilize"', '"use"')), rule(book.replace('"use"', '"utilize"'))],
    drop: [rule(book.drop('"needless to say"')), rule(book.add('"needless to say"'))],
    avoid: [rule(book.avoid('"tapestry"')), rule(book.add('"tapestry"'))],
    stop: [marks(".", "。"), marks("。", ".")],
    quotes: [marks('"', "“"), marks("“", '"')],
    dash: [rule(book.avoidPunctuation(book.punctuationNames["—"])), marks(";", "—")],
    ending: [
      rule(book.ending('"-ise"', '"-ize"', '"realize"', '"realise"')),
      rule(book.ending('"-ize"', '"-ise"', '"realise"', '"realize"')),
    ],
    greeting: [rule(book.greeting('"Hi"', '"Dear"', true)), rule(book.greeting('"Hello"', "", false))],
    no_greeting: [rule(book.greeting("", "", false)), rule(book.greeting('"Hey"', "", false))],
    sign_off: [rule(book.sign_off('"Thanks"', '"Best regards"')), rule(book.sign_off('"Cheers"', ""))],
    no_sign_off: [rule(book.sign_off("", "")), rule(book.sign_off('"Warmly"', ""))],
    text: [rule(book.text.shorter(30)), rule(book.text.longer(30))],
    sentences: [rule(book.sentences.shorter(10)), rule(book.sentences.longer(20))],
    ...Object.fromEntries(Object.keys(book.features).map((name) => [name, feature(name)])),
    markers: either("bullets", "numbers"),
    comma: either("serial_comma", "no_serial_comma"),
    contractions: either("contractions", "full_forms"),
    register: either("korean_honorific", "korean_plain"),
    formality: either("korean_formal", "korean_polite"),
    japanese: either("japanese_polite", "japanese_plain"),
    german: either("german_sie", "german_du"),
    french: either("french_vous", "french_tu"),
  };
}
const BOOKS = [opposites(english), opposites(korean)];
const KINDS = Object.keys(BOOKS[0]);
const RELATED = [
  ["greeting", "no_greeting"],
  ["sign_off", "no_sign_off"],
  ["list", "markers"],
  ["register", "formality"],
];
const written = (rule) => [`- ${rule} (auto: 2026-05-01)`];
const pairs = (as, bs) => as.flatMap((a) => bs.map((b) => [a, b]));

describe.each(KINDS)("the miner's rule for %s", (kind) => {
  const sides = [0, 1].map((side) => BOOKS.map((book) => book[kind][side]));

  test("contradicts its opposite, in both languages and directions", () => {
    const both = [...pairs(sides[0], sides[1]), ...pairs(sides[1], sides[0])];
    expect(
      both.filter(([line, rule]) => !contradicts(written(line), rule) || alreadySays(written(line), rule)),
    ).toEqual([]);
  });

  test("is already said by itself, and agrees with its translation", () => {
    expect(sides.flat().filter((rule) => !alreadySays(written(rule), rule))).toEqual([]);
    expect(
      sides.flatMap((side) => pairs(side, side)).filter(([line, rule]) => contradicts(written(line), rule)),
    ).toEqual([]);
  });

  test("has nothing to do with other kinds", () => {
    const others = KINDS.filter(
      (other) => other !== kind && !RELATED.some((group) => group.includes(kind) && group.includes(other)),
    );
    const lines = others.flatMap((other) => BOOKS.flatMap((book) => book[other]));
    expect(
      pairs(lines, sides.flat()).filter(([line, rule]) => contradicts([line], rule) || alreadySays([line], rule)),
    ).toEqual([]);
  });
});

const USE = 'Write "use" instead of "utilize".';
const HI = 'Open with "Hi" instead of "Dear".';
const THANKS = 'Sign off with "Thanks" instead of "Best regards".';
const NO_EMOJI = english.features.emoji[1];
const SHORT = english.text.shorter(30)[3];
const PLAIN = korean.alternatives.korean_plain[1];
const NO_LISTS = english.features.list[1];

describe("manually written lines", () => {
  test.each([
    ["Always open with Dear", HI],
    ["- Start every email with 'Dear <name>,'", HI],
    ["Greet the customer with “Hello”.", HI],
    ["Greeting: Dear", HI],
    ['Address customers as "Dear Mr or Ms".', HI],
    ["Never say Hi.", HI],
    ["Skip the greeting.", HI],
    ["Always sign off with Best regards.", THANKS],
    ['End every reply with "Kind regards, the team".', THANKS],
    ["Always use utilize.", USE],
    ['Always write "utilize", never "use".', USE],
    ["Prefer utilize over use.", USE],
    ["Say utilize, not use.", USE],
    ["Replace `use` with `utilize`.", USE],
    ['Never use the word "use".', USE],
    ['Do not replace "utilize" with "use".', USE],
    ["## Words to avoid\n\n- use\n- get", USE],
    ['Write "employ" instead of "utilize".', USE],
    ["Use emoji freely", NO_EMOJI],
    ["Emojis are welcome.", NO_EMOJI],
    ["Be warm, and don't forget to add an emoji.", NO_EMOJI],
    ["이모지를 적극 활용한다.", NO_EMOJI],
    ["**No emoji.**", english.features.emoji[2]],
    ["Give thorough, detailed answers.", SHORT],
    ["Write at least 200 words.", SHORT],
    ["답변은 자세히 작성한다.", SHORT],
    ["Use bullet points for steps.", NO_LISTS],
    ["존댓말을 쓴다", PLAIN],
    ["항상 존댓말로 답변하세요.", english.alternatives.korean_plain[1]],
    ["반말 금지", PLAIN],
    ["Always use polite endings.", PLAIN],
    ["합쇼체를 사용한다.", korean.alternatives.korean_polite[1]],
    ['"고객님"이라고 부른다.', '"고객님" 표현은 쓰지 마세요.'],
    ["Keep a formal tone.", "Write casually."],
    ["Never admit fault.", "Admit fault."],
  ])("%j contradicts %j", (line, rule) => {
    expect([contradicts(line.split("\n"), rule), alreadySays(line.split("\n"), rule)]).toEqual([true, false]);
  });

  test.each([
    ["Say use, not utilize.", USE],
    ["Prefer 'use' over 'utilize'.", USE],
    ['- "utilize" → "use"', USE],
    ["Replace utilize with use.", USE],
    ['Never write "utilize".', USE],
    ["Avoid: leverage, utilize, synergy", USE],
    ['"utilize" 대신 "use"를 쓴다.', USE],
    ["Always open with Hi.", HI],
    ["No emojis.", NO_EMOJI],
    ["이모지 사용 금지", NO_EMOJI],
    ["반말을 쓴다", PLAIN],
    ["Don't use bullet points or numbered lists.", NO_LISTS],
    ["Always own mistakes, in first person.", "Own the mistake in the first person."],
  ])("%j already says %j", (line, rule) => {
    expect([contradicts([line], rule), alreadySays([line], rule)]).toEqual([false, true]);
  });

  test.each([
    ["Do not use jargon.", USE],
    ["## When not to use\n\n- Do not use for legal advice.", USE],
    ["Use plain words. Never promise a date.", USE],
    ["Start with the answer.", HI],
    ["No emoji in subject lines.", NO_EMOJI],
    ["Keep subject lines short.", SHORT],
    ["Be concise.", SHORT],
    ["For detailed steps, see the reference.", SHORT],
    ["Be concise.", "Keep the apology short."],
    ["Be polite and friendly.", THANKS],
    ["Thank the customer.", "Thank the customer for their patience after a long delay."],
  ])("%j is compatible with %j", (line, rule) => {
    expect([contradicts(line.split("\n"), rule), alreadySays(line.split("\n"), rule)]).toEqual([false, false]);
  });
});
