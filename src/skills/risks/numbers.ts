import { fold } from "./phrases.ts";
import type { Edit } from "./risk.ts";

/** Each row names one value: `value spelling spelling…`. */
function table(rows: string): Map<string, string> {
  return new Map(
    rows.split(";").flatMap((row) => {
      const [value = "", ...spellings] = row.trim().split(/\s+/);
      return spellings.map((spelling) => [spelling, value] as const);
    }),
  );
}

const NUMBERS = table(`
  0 zero; 2 two twice zwei deux dos два две 이틀 둘; 3 three thrice drei trois tres три 사흘 셋; 4 four vier quatre
  cuatro четыре 나흘 넷; 5 five fünf cinq cinco пять 닷새 다섯; 6 six sechs seis шесть 여섯; 7 seven sieben siete семь
  일곱; 8 eight acht huit ocho восемь 여덟; 9 nine neun nueve девять 아홉; 10 ten zehn dix diez десять 열흘; 11 eleven;
  12 twelve dozen zwölf; 13 thirteen; 14 fourteen fortnight vierzehn; 15 fifteen 보름; 16 sixteen; 17 seventeen;
  18 eighteen; 19 nineteen; 20 twenty zwanzig 스물; 30 thirty dreißig 서른; 40 forty 마흔; 50 fifty; 60 sixty;
  70 seventy; 80 eighty; 90 ninety; 100 hundred hundreds hundert; 1000 thousand thousands tausend;
  1e6 million millions millionen; 1e9 billion billions milliarden; 0.5 half 절반`);
/** Mostly not numbers at all ("no one", "first of all"), so they count only beside a unit or against another number. */
const WEAK_NUMBERS = table(`
  1 one once single first eins ein eine einen einem einer 한 하나 하루 첫; 2 second double both 두; 3 third triple 세;
  4 fourth 네; 5 fifth; 6 sixth; 7 seventh; 8 eighth; 9 ninth; 10 tenth 열`);
const UNITS = table(`
  minute minute minutes min mins minuten 분; hour hour hours hr hrs hourly stunde stunden 시간; day day days daily tag
  tage tagen 일; week week weeks weekly woche wochen 주 주일; month month months monthly monat monate monaten 달 개월;
  year year years yearly annual annually jahr jahre jahren 년; % % percent prozent 퍼센트; $ $ usd dollar dollars 달러;
  € € eur euro euros 유로; £ £ gbp pound pounds; ₩ ₩ krw 원; ¥ ¥ jpy yen 엔; cent cent cents; km km kilometers
  kilometres; mile mile miles; kg kg kilograms; kb kb; mb mb; gb gb; tb tb; am am; pm pm`);
const KOREAN_COUNTER = "(?:개월|개|명|번|시간|시|달|주일|주|장|건|가지|배)";
const KOREAN_PARTICLE = "(?:은|는|이|가|을|를|에|의|만|도|간|째)?";
const SIGN = /[%$€£₩¥]/;
const TOKEN = new RegExp(
  [
    String.raw`(?:(?<![\p{L}\p{N}-])[-−])?\p{Nd}+(?:[.,]\p{Nd}+)*(?:[km]\b|[십백천만억조]+)?`,
    SIGN.source,
    "[零二三四五六七八九十百千万亿两兩萬億][〇零一二三四五六七八九十百千万亿两兩萬億]*|一(?=[天年周月百千万])",
    `(?:한|두|세|네|다섯|여섯|일곱|여덟|아홉|열)(?=${KOREAN_COUNTER}${KOREAN_PARTICLE}(?![가-힣]))`,
    `(?:이틀|사흘|나흘|닷새|열흘|보름|하루|절반)`,
    `[일이삼사오육칠팔구]?[십백천만][일이삼사오육칠팔구십백천만]{0,8}(?= ?(?:원|개월|퍼센트))|[일이삼사]주일`,
    String.raw`(?<=\p{Nd} ?)(?:개월|시간|주일|달러|[분일주달년원])`,
    String.raw`(?:(?!\p{Script=Han})[\p{L}\p{M}])+`,
  ].join("|"),
  "gu",
);
/** List numbers are format. */
const LIST_NUMBER = /^[ \t]*\d{1,2}[.)](?=[ \t]|$)/gm;

/** Whether an edit changes, adds or drops a number, or swaps its unit. "two" for "2" or "1000" for "1,000" does not. */
export function changesNumber(edit: Edit): boolean {
  const [before, after] = [figuresIn(edit.before), figuresIn(edit.after)];
  const differ = (a: string[], b: string[]): boolean => a.join(" ") !== b.join(" ");
  const swapped = (a: string[], b: string[]): boolean => a.length > 0 && b.length > 0 && differ(a, b);
  if (swapped(before.units, after.units)) return true;
  // A phrase may end at the sign and leave its figure outside, as "a fee of $" does.
  if (SIGN.test(edit.before + edit.after) && differ(before.units, after.units)) return true;
  if (!differ(before.all, after.all)) return false;
  const disjoint = !before.all.some((value) => after.all.includes(value));
  return differ(before.sure, after.sure) || (disjoint && swapped(before.all, after.all));
}

function figuresIn(text: string): { sure: string[]; all: string[]; units: string[] } {
  const tokens = fold(text).replace(LIST_NUMBER, "").match(TOKEN) ?? [];
  const figures = { sure: [] as string[], all: [] as string[], units: [] as string[] };
  tokens.forEach((token, at) => {
    const sure = sureValue(token);
    const value = sure ?? WEAK_NUMBERS.get(token);
    const unit = UNITS.get(token);
    if (value) figures.all.push(value);
    if (value && (sure || (token !== "하루" && UNITS.has(tokens[at + 1] ?? "")))) figures.sure.push(value);
    if (unit && (token !== "am" || sureValue(tokens[at - 1] ?? ""))) figures.units.push(unit);
  });
  figures.units.sort();
  return figures;
}

function sureValue(token: string): string | undefined {
  if (/^[-−]?\p{Nd}/u.test(token))
    return token
      .replace(/,(?=\d{3}(?!\d))/g, "")
      .replace(",", ".")
      .replace("−", "-");
  const isNumeral = /^(?:\p{Script=Han}+|(?=.*[십백천만억])[일이삼사오육칠팔구십백천만억]{2,}|[일이삼사]주일)$/u.test(
    token,
  );
  return isNumeral ? token : NUMBERS.get(token);
}
