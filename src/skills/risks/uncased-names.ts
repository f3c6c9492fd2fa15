import { wordSet } from "./phrases.ts";

const SURNAME =
  "[김이박최정강조윤장임한오서신권황안송전홍유고문양손배백허남심노하곽성차주우구민류나진엄채원천방공현함변염여추도소석선설마길연위표명기반왕금옥육인맹제모탁국어은편용]";
const GIVEN = "[민서준지현수영희철호우진은연윤혜경숙순훈석길동재승태예유빈아나미성도]";
const PARTICLE = "(?:에서|에게|한테|으로|입니다|이에요|예요|께서|[은는이가을를의와과에로도만께야])?(?![가-힣])";
const RANK = "(?:고객님|회원님|선생님|대표|사장|이사|부장|차장|과장|팀장|대리|교수|매니저)";
const KNOWN =
  "삼성|엘지|네이버|카카오|쿠팡|롯데|신세계|토스|배민|구글|애플|아마존|서울|부산|인천|대구|광주|울산|제주|한국|미국|일본|중국|[월화수목금토일]요일";

/** Scripts without capitals mark a name by what stands beside it: an honorific, a rank, the kind of firm. */
const NAMES = [
  new RegExp(`(?<![가-힣])([가-힣]{2,4}?)(?:님|씨${PARTICLE})`, "g"),
  new RegExp(`(?<![가-힣])(${SURNAME}[가-힣]{2}|${GIVEN}{2}) (?:님|씨)`, "g"),
  new RegExp(`(?<![가-힣])(${SURNAME}[가-힣]${GIVEN}|${SURNAME}${GIVEN}[가-힣]|[김박최]) ${RANK}`, "g"),
  new RegExp(`(?<![가-힣])([김이박최정강조윤장임한홍]${GIVEN}(?![은도나])${GIVEN})${PARTICLE}`, "g"),
  new RegExp(`(?<![가-힣])([가-힣]{2,6}(?:전자|은행|그룹|증권|항공|텔레콤|물산|건설|대학교))${PARTICLE}`, "g"),
  new RegExp(`(?<![가-힣])(${KNOWN})`, "g"),
  /(?:\(주\)|㈜|주식회사) ?([가-힣]{2,10})/g,
  /([王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗]\p{Script=Han}{0,2}?)(?:先生|女士|小姐|经理|老师)/gu,
  /(\p{Script=Han}{2})(?:有限公司|集团|株式会社)/gu,
  /(?<![お皆\p{Script=Han}])(\p{Script=Han}{2,4}|\p{Script=Katakana}{2,10})(?:さん|様)/gu,
];
/** Roles and everyday words that fit those patterns. */
const NOT_NAMES = wordSet(`
  고객 회원 선생 사장 부모 어머 아버 사용자 이용자 담당자 구독자 독자 대표 이사 부장 차장 과장 팀장 대리 교수 매니저 기사
  학부모 작가 환자 하느 하나 여러분 상담사 상담원 관리자 아저 아가 마음 이미지 최우수 정성 조미 정유 한동 이동 정도 임진
  이동성 정지 정수 이성 이유 이미`);

/** Names in Korean, Chinese and Japanese text, without honorific or particle. */
export function uncasedNamesIn(text: string): string[] {
  if (!/[가-힣\p{Script=Han}\p{Script=Katakana}]/u.test(text)) return [];
  const found = NAMES.flatMap((pattern) => Array.from(text.matchAll(pattern), ([, name = ""]) => name));
  return found.filter((name) => !NOT_NAMES.has(name) && !/(?:고객|회원|선생|[는한을를의])$/.test(name));
}
