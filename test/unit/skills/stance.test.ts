import { describe, expect, test } from "vitest";
import { english } from "../../../src/features/learn/miner/wording/english.ts";
import { korean } from "../../../src/features/learn/miner/wording/korean.ts";
import { alreadySays, contradicts } from "../../../src/skills/guidelines/compare.ts";

/** Each kind of rule that the miner writes, beside its opposite. */
function opposites(templates) {
  const rule = (wording) => wording[3];
  const marks = (from, to) =>
    rule(templates.replacePunctuation(templates.punctuationNames[from], templates.punctuationNames[to]));
  const feature = (name) => templates.optionalFeatures[name].slice(1, 3);
  const either = (...names) => names.map((name) => templates.alternativeFeatures[name][1]);
  return {
    replace: [rule(templates.replace('"utilize"', '"use"')), rule(templates.replace('"use"', '"utilize"'))],
    drop: [rule(templates.deletePhrase('"needless to say"')), rule(templates.addPhrase('"needless to say"'))],
    avoid: [rule(templates.avoidPhrase('"tapestry"')), rule(templates.addPhrase('"tapestry"'))],
    stop: [marks(".", "。"), marks("。", ".")],
    quotes: [marks('"', "“"), marks("“", '"')],
    dash: [rule(templates.avoidPunctuation(templates.punctuationNames["—"])), marks(";", "—")],
    ending: [
      rule(templates.replaceWordEnding('"-ise"', '"-ize"', '"realize"', '"realise"')),
      rule(templates.replaceWordEnding('"-ize"', '"-ise"', '"realise"', '"realize"')),
    ],
    greeting: [rule(templates.greeting('"Hi"', '"Dear"', true)), rule(templates.greeting('"Hello"', "", false))],
    no_greeting: [rule(templates.greeting("", "", false)), rule(templates.greeting('"Hey"', "", false))],
    sign_off: [rule(templates.sign_off('"Thanks"', '"Best regards"')), rule(templates.sign_off('"Cheers"', ""))],
    no_sign_off: [rule(templates.sign_off("", "")), rule(templates.sign_off('"Warmly"', ""))],
    text: [rule(templates.textLength.shorter(30)), rule(templates.textLength.longer(30))],
    sentences: [rule(templates.sentenceLength.shorter(10)), rule(templates.sentenceLength.longer(20))],
    ...Object.fromEntries(Object.keys(templates.optionalFeatures).map((name) => [name, feature(name)])),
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
  const sides = [0, 1].map((side) => BOOKS.map((templates) => templates[kind][side]));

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
    const lines = others.flatMap((other) => BOOKS.flatMap((templates) => templates[other]));
    expect(
      pairs(lines, sides.flat()).filter(([line, rule]) => contradicts([line], rule) || alreadySays([line], rule)),
    ).toEqual([]);
  });
});

const USE = 'Write "use" instead of "utilize".';
const HI = 'Open with "Hi" instead of "Dear".';
const THANKS = 'Sign off with "Thanks" instead of "Best regards".';
const NO_EMOJI = english.optionalFeatures.emoji[1];
const SHORT = english.textLength.shorter(30)[3];
const PLAIN = korean.alternativeFeatures.korean_plain[1];
const NO_LISTS = english.optionalFeatures.list[1];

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
    ["**No emoji.**", english.optionalFeatures.emoji[2]],
    ["Give thorough, detailed answers.", SHORT],
    ["Write at least 200 words.", SHORT],
    ["답변은 자세히 작성한다.", SHORT],
    ["Use bullet points for steps.", NO_LISTS],
    ["존댓말을 쓴다", PLAIN],
    ["항상 존댓말로 답변하세요.", english.alternativeFeatures.korean_plain[1]],
    ["반말 금지", PLAIN],
    ["Always use polite endings.", PLAIN],
    ["합쇼체를 사용한다.", korean.alternativeFeatures.korean_polite[1]],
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
