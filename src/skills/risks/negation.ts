import { FUNCTION_WORDS, fold, plainWords, wordSet } from "./phrases.ts";
import type { Edit } from "./risk.ts";

const NEGATORS = wordSet(`
  not no never none nothing nobody nowhere neither nor without cannot unable non hardly scarcely barely nope
  cant dont doesnt didnt wont isnt arent wasnt shouldnt couldnt wouldnt
  deny denied denies decline declined declines reject rejected rejects refuse refused refuses forbidden prohibited
  nicht nichts nie niemals niemand nein ohne weder kein keine keinen keinem keiner keines
  pas jamais rien aucun aucune sans nunca nada nadie ningún ninguna sin não sem nenhum senza nessuno
  niet geen nooit zonder inte ikke değil yok không tidak bukan не нет ни без никогда нельзя لا لم لن ليس לא אין नहीं`);
/** Korean, Chinese, Japanese and Thai negate inside words. Look-alikes such as 非常 ("very") are left out. */
const UNSPACED_NEGATOR =
  /않|없|아[니닙닌닐냐뇨녜녔님]|불가|금지|못|(?<![가-힣])안(?![가-힣])|(?<![가-힣])안(?=[돼되됩된될됐해하합한했])|지 ?(?:마(?:세요|십시오|요|라|시[고라죠]?)?(?![가-힣])|말[아고라자것]|말(?![가-힣]))|不(?![过仅但久少错断])|[没沒勿]|[无無](?![论論线])|未(?![来來])|非(?![常洲])|ません|ない|なかっ|ไม่/g;
/** Turns of phrase that deny nothing, as "needless to say" does not. 잘못 is "fault", and 아니면 is "or". */
const IDIOMS =
  /goes without saying|last but not least|without further ado|not only|(?:말할 (?:필요|것)도|틀림|끊임|어김|아낌) ?없이|(?:다름이?|뿐만?) 아니라|잘못|연못|아니면/g;
/** 아니 is "no", but also the casual "do you know?" of these. */
const KOREAN_KNOW = /알아요|아세요|아시나요|아나요|아십니까|압니까/;
const NEGATING_PREFIX = /^(?:un|non|in|im|il|ir|dis)(\p{L}{4,})$|^[불부미비무]([가-힣]{2})/u;
const FALSE_PREFIXES = wordSet("inform improve inside income indeed intake import display discover discount unless");

/** Whether an edit adds, drops or moves a negation. "don't" for "do not" does not. */
export function changesNegation(edit: Edit): boolean {
  const literal = (text: string, other: string): string =>
    fold(text)
      .replace(IDIOMS, " ")
      .replace(/아니(?![가-힣,])/g, KOREAN_KNOW.test(other) ? " " : "$&");
  const [before, after] = [literal(edit.before, edit.after), literal(edit.after, edit.before)];
  const [was, is] = [plainWords(before), plainWords(after)];
  if (negationsIn(before, was, is) !== negationsIn(after, is, was)) return true;
  return negatesWhatOtherAffirms(was, is) && negatesWhatOtherAffirms(is, was);
}

function isNegator(word: string): boolean {
  return NEGATORS.has(word) || word.endsWith("n't");
}

/** A prefix or "-less" counts only where the other side has the bare word: "unavailable" against "available". */
function negationsIn(text: string, words: string[], otherWords: string[]): number {
  const other = new Set(otherWords);
  const koreanStems = new Set(otherWords.map((word) => word.slice(0, 2)));
  const affixed = words.filter((word) => {
    if (other.has(word) || FALSE_PREFIXES.has(word) || isNegator(word) || word.startsWith("불가")) return false;
    const [, stem, koreanStem] = NEGATING_PREFIX.exec(word) ?? [];
    if (koreanStem) return koreanStems.has(koreanStem) && !koreanStems.has(word.slice(0, 2));
    return stem ? other.has(stem) : word.endsWith("less") && other.has(`${word.slice(0, -4)}ful`);
  });
  const unspaced = text.match(UNSPACED_NEGATOR) ?? [];
  return words.filter(isNegator).length + affixed.length + unspaced.length;
}

/** "can refund but not replace" against "cannot refund but can replace": as many negations, on other words. */
function negatesWhatOtherAffirms(words: string[], otherWords: string[]): boolean {
  const other = new Set(otherWords);
  const negatedByOther = new Set(negatedWords(otherWords));
  return negatedWords(words).some((word) => other.has(word) && !negatedByOther.has(word));
}

function negatedWords(words: string[]): string[] {
  const telling = words.filter((word) => !FUNCTION_WORDS.has(word));
  return telling.filter((_, at) => isNegator(telling[at - 1] ?? ""));
}
