import { plainWords, wordSet } from "../../../skills/risks/phrases.ts";
import type { Example } from "../finding.ts";

/** A draft as evidence, whether or not it has a final. */
export type AnyDraft = Omit<Example, "final"> & { final?: string };

const LOW_RATING = 2;
const GOOD_RATING = 4;
const BEST_RATING = 5;

const PRAISE =
  /(?<!\p{L})(?:great|good|nice(?:ly)?|perfect\w*|excellent\w*|awesome|amazing|brilliant|fantastic|wonderful|lovely|love[ds]?|liked|helpful|fine|well|spot on|thanks?|thx|lgtm|gut|super|prima|danke|bien|bon|parfait|merci|buen[oa]|genial|gracias|ottimo|grazie|bom|ótimo|obrigad[oa]|отлично|хорошо|спасибо)(?!\p{L})|좋[아았네습은다음]|완벽|훌륭|감사|고마|최고|良い|いいね|いいです|完璧|ありがと|很好|不错|完美|谢谢/iu;
/** These turn praise into a reservation: "good, but too long". */
const RESERVATION =
  /(?<!\p{L})(?:too|not|never|no good|but|though|however|should|needs?|less|more|stop|avoid|drop|remove|cut|say|use|\p{L}+n['’]t|dont|nicht|aber|zu|pas|mais|trop|pero|demasiado|non|não|не|но)(?!\p{L})|안 ?좋|않|지만|[는은한]데|[주하]세요|빼|ない|けど|すぎ|不好|但|太(?!好)/iu;
/** A comment of these words alone asks for nothing. */
const ACKNOWLEDGEMENT = wordSet(`
  ok okay yes yep sure done sent approved accepted reviewed checked edited correct all as is was it this that looks
  no none nothing n a na change changes edit edits comment comments issue issues needed to add use used test
  확인 완료 없음 승인`);

export function isEdited({ draft, final = draft }: AnyDraft): boolean {
  return draft !== final;
}

export function isRatedLow({ rating }: AnyDraft): boolean {
  return rating !== undefined && rating <= LOW_RATING;
}

/** Whether its comment may ask for a change, and is not just praise or an acknowledgement. */
export function hasComplaint(draft: AnyDraft): boolean {
  const { comment = "", rating = 0 } = draft;
  const asksNothing = plainWords(comment).every((word) => ACKNOWLEDGEMENT.has(word) || !/\p{L}/u.test(word));
  if (asksNothing || rating === BEST_RATING) return false;
  return isRatedLow(draft) || RESERVATION.test(comment) || !(rating >= GOOD_RATING || PRAISE.test(comment));
}

export function isCriticised(draft: AnyDraft): boolean {
  return isRatedLow(draft) || hasComplaint(draft);
}
