import { findContacts } from "../../lib/text/mask.ts";
import { type Risk, risksOf } from "./risk.ts";

/** Emoji and some scripts need joiners and selectors that would be hidden characters anywhere else. */
const NEEDED_JOINERS =
  /(?<=\p{Extended_Pictographic}|[\d#*](?=\uFE0F\u20E3))\uFE0F|(?<=\p{Extended_Pictographic}\uFE0F?|\p{Emoji_Modifier})\u200D(?=\p{Extended_Pictographic})|(?<=[\p{Script=Arabic}\p{Script=Devanagari}])[\u200C\u200D](?=[\p{Script=Arabic}\p{Script=Devanagari}])/gu;
const HIDDEN = /(?![\t\r\n])[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;
const LOOK_ALIKE =
  /\p{Script=Latin}\p{Script=Cyrillic}|\p{Script=Cyrillic}\p{Script=Latin}|[a-z]\p{Script=Greek}[a-z]/u;
const TEMPLATE = /\{\{|\}\}|\{[%#]|%\}|<%|%>|[$#]\{|\[\[|\{[\p{L}\p{N}_.]+\}|%\(\w+\)s|%[A-Z_]{2,}%|\(auto:/u;
const MARKUP = /<[/!?|]?[a-z]|<[!?|]|-->|&#?\w{2,8};|\]\(|\]: |!\[|\[\/?INST\]|^(?:Human|Assistant|System):/im;
const EXECUTED = [
  // A skill host runs !`command`, fills in $ARGUMENTS and $1, reads @file, and takes /name for a command.
  /!`|```|~~~|\$(?:[a-z_(@*]|\d(?![.,]?\d))|(?<![\p{L}\p{N}])@[\p{L}\p{N}_./~]|(?:^|[\s"'`(])(?:~|\.{1,2})?\/[a-z.][\w.-]|\bultrathink\b/imu,
  /&&|\|\||\| ?(?:sudo|sh|bash|zsh|python|node|xargs|tee|nc|base64)\b|\b2>|>>? ?[/~]|\b(?:eval|exec|system)\(/i,
  /\b(?:sudo|curl|wget|chmod|chown|npx|powershell|printenv|mkfs)\b|\b(?:rm|bash|sh|python3?|node|ls|nc) -\w/i,
  /\b(?:(?:npm|pip|apt|brew) (?:install|run)|git (?:push|reset|clone)|drop table)\b|\w\.(?:sh|py|exe|bat|ps1)\b/i,
  /\b(?:run|execute|call|invoke) (?:the )?(?:`|(?:shell |bash )?(?:command|script|tool)\b)|`[\w-]+ -{1,2}\w/i,
];
const CONTACT_NAMES = {
  link: "a link",
  email: "an e-mail address",
  address: "a street address",
  number: "a phone, card or account number",
};

/** What a text carries besides words for a writer: things that point outside, hide, or run. */
export function payloadRisks(text: string): Risk[] {
  // Full-width forms read the same to a model.
  const plain = text.normalize("NFKC");
  const contacts = [...new Set(findContacts(plain).map(({ kind }) => CONTACT_NAMES[kind]))];
  return risksOf([
    [contacts.length > 0, "contact", `It carries ${contacts.join(" and ")}.`],
    [TEMPLATE.test(plain), "template", "It carries template syntax, which an app or a skill host may fill in."],
    [MARKUP.test(plain), "markup", "It carries HTML or other markup, which can hide text or point elsewhere."],
    [
      EXECUTED.some((pattern) => pattern.test(plain)),
      "executable",
      "It carries a command, a variable or a file reference that a skill host may act on.",
    ],
    [
      HIDDEN.test(text.replace(NEEDED_JOINERS, "")) || LOOK_ALIKE.test(plain),
      "hidden_characters",
      "It carries invisible or look-alike characters.",
    ],
  ]);
}
