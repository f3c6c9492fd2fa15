import { expect, test } from "vitest";
import { basisOf } from "../../../src/features/learn/miner/classify.ts";
import { keepsMeaning } from "../../../src/features/learn/miner/equivalents.ts";

const swaps = (text) => text.split(";").map((swap) => swap.split(">").map((side) => side.trim()));

test.each(
  swaps(`utilize>use; Utilizing>Using; prior to>before; in order to>to; needless to say>; Needless to say,>; assist you>help you;
    color>colour; organised>organized; centre>center; traveling>travelling; e-mail>email; web site>website; log in>login;
    wifi>Wi-Fi; Github>GitHub; pdf>PDF; URGENT>urgent; We will>We'll; cannot>can’t; do not utilize>don't use; it's>it is;
    Basically>; 금일>오늘; 말할 필요도 없이>; 확인 해>확인해; jedoch>aber`),
)("%j to %j keeps the meaning", (before, after) => expect(keepsMeaning({ before, after })).toBe(true));

test.each(
  swaps(`refunded>charged; am>pm; kettle>toaster; use>utilize; help>assist; about>approximately; purchase>order; full>; not>; only>;
    >please; us>US; mW>MW; who>WHO; re-sign>resign; not able>notable; a typical>atypical; now here>nowhere; may be>maybe;
    filled>filed; four>for; check>cheque; will not>will; won't>will; can't>can; 1,5>15; 10 0>100; $>€; utilize Acme>use Globex;
    essentially>; at the end of the day>; No refunds>No, refunds; userId>userid; please do not>; 안 됩니다>됩니다; 잘 못>잘못; subject to our terms>; were>we're; its>it's; well>we'll`),
)("%j to %j is not known to", (before, after) => expect(keepsMeaning({ before, after })).toBe(false));

test.each([
  [{ kind: "replace", from: "—", to: "," }, "fixed_template"],
  [{ kind: "replace", from: "?", to: "？" }, "fixed_template"],
  [{ kind: "drop", phrase: ";" }, "fixed_template"],
  [{ kind: "replace", from: "?", to: "." }, "quoted"],
  [{ kind: "replace", from: "+", to: "-" }, "quoted"],
  [{ kind: "drop", phrase: "-" }, "quoted"],
  [{ kind: "drop", phrase: "," }, "quoted"],
  [{ kind: "greeting", to: "hi" }, "fixed_template"],
  [{ kind: "greeting", to: "obey" }, "quoted"],
  [{ kind: "sign_off", to: "thanks", signature: "sam" }, "quoted"],
  [{ kind: "length", of: "text", direction: "shorter" }, "changes_length"],
  [{ kind: "cut", by: "type", value: "apology" }, "changes_length"],
])("%j in one wording has the basis %s", (habit, basis) => {
  expect(basisOf(habit, Array(6).fill({ before: "a", after: "b" }))).toBe(basis);
});
