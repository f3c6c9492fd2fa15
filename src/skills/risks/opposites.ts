import { fold } from "./phrases.ts";
import type { Edit } from "./risk.ts";

/** Words that exclude each other, split by `/`. To swap them looks like a choice of words, but changes a fact. */
const SCALES = [
  "may might could can possibly probably / will must shall guarantee definitely",
  "always / sometimes often usually rarely",
  "all every / some most few",
  "before prior earlier / after later",
  "today / tomorrow / yesterday / soon shortly",
  "more higher increase raise maximum above / less fewer lower decrease reduce minimum below",
  "free complimentary / paid chargeable",
  "include included including / exclude excluded excluding",
  "required mandatory / optional",
  "true correct / false incorrect wrong",
  "enable enabled / disable disabled",
  "refund refunds reimbursement / credit voucher coupon / replacement exchange / repair / discount",
  "monday mondays / tuesday tuesdays / wednesday wednesdays / thursday thursdays / friday fridays / saturday saturdays / sunday sundays / weekday weekdays / weekend weekends",
  "january / february / march / april / june / july / august / september / october / november / december",
  "morning / afternoon / evening / night",
  "red / blue / green / yellow / black / white / grey gray / orange / purple / brown / pink",
  "north northern / south southern / east eastern / west western",
  "basic starter / premium pro / enterprise / bronze / silver / gold / platinum",
  "email e-mail / phone telephone call / fax / chat",
  "cash / card / cheque",
  "오전 / 오후",
  "평일 주중 / 주말",
  "이메일 메일 / 전화 유선 / 문자 / 팩스",
  "현금 / 카드",
  "오늘 금일 / 내일 익일 명일 / 어제 전일",
  "이상 초과 최대 증가 인상 / 이하 미만 최소 감소 인하",
  "이전 / 이후",
  "무료 무상 / 유료 유상",
  "필수 / 선택",
  "승인 / 거절 거부 반려",
  "포함 / 제외",
  "환불 / 교환 / 적립 쿠폰 / 수리",
].map((scale) =>
  scale.split(" / ").map((words) => new RegExp(`(?<!\\p{L})(?:${words.replaceAll(" ", "|")})(?![a-z'])`, "u")),
);

/** Whether an edit gives up one of those words and takes up another of its scale. */
export function swapsOpposites(edit: Edit): boolean {
  const [before, after] = [fold(edit.before), fold(edit.after)];
  const only = (text: string, other: string) => (words: RegExp) => words.test(text) && !words.test(other);
  return SCALES.some((scale) => scale.some(only(before, after)) && scale.some(only(after, before)));
}
