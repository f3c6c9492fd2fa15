// Invented, model-labelled mails in the formats that real mail clients produce.

const BODY =
  "Thanks for writing about the blender. We're sending a new lid today - it should reach you within three working days, and you don't need to return the \"old\" one.";
export const UNSIGNED = `Hi Anna,\n\n${BODY}`;
export const SIGNED = `${UNSIGNED}\n\nThanks,\nSam`;
const FORMAL = `${UNSIGNED}\n\nBest regards,\nThe Larkfield Support Team`;
const EARLIER = "My blender stopped working after two days.\n\nThanks,\nAnna Berg";
const QUOTED = EARLIER.replace(/^/gm, "> ");
const ANNA = "Anna Berg <anna@example.com>";
const CARD = "Sam Lee\nSupport Manager, Acme Ltd\n+44 20 7946 0000";
const LEGAL =
  "This email and any attachments are confidential and intended solely for the addressee. If you have received it in error, please notify the sender and delete it.";

const outlook = (labels) => {
  const values = [ANNA, "12.10.2026 09:10", "Support <help@example.com>", "Order"];
  return `${"_".repeat(32)}\n${labels.map((label, at) => `${label}: ${values[at]}`).join("\n")}\n\n${EARLIER}`;
};

/** Text that a mail client appends to a reply. It must be recognised from one draft, with or without a sign-off. */
export const APPENDED = {
  Gmail: `On Mon, Oct 12, 2026 at 9:10 AM ${ANNA} wrote:\n\n${QUOTED}`,
  "Gmail, wrapped": `On Mon, Oct 12, 2026 at 9:10 AM ${ANNA}\nwrote:\n\n${QUOTED}`,
  "Gmail de": `Am Mo., 12. Okt. 2026 um 09:10 Uhr schrieb Anna Berg <\nanna@example.com>:\n\n${QUOTED}`,
  "Gmail fr": `Le lun. 12 oct. 2026 à 09:10, ${ANNA} a\nécrit :\n\n${QUOTED}`,
  "Gmail ja": `2026年10月12日(月) 9:10 ${ANNA}:\n\n${QUOTED}`,
  "Gmail zh": `${ANNA} 于2026年10月12日周一 09:10写道：\n\n${QUOTED}`,
  "Gmail he": `\u202bבתאריך יום ב׳, 12 באוק׳ 2026 ב-9:10 מאת \u202aAnna Berg\u202c\u200f <\u202aanna@example.com\u202c\u200f>:\u202c\n\n${QUOTED}`,
  "Apple Mail": `Sent from my iPhone\n\n> On Oct 12, 2026, at 9:10 AM, ${ANNA} wrote:\n> \n> \ufeffMy blender stopped.`,
  "Thunderbird pl": `W dniu 12.10.2026 o 09:10, Anna Berg pisze:\n\n${QUOTED}`,
  "Outlook sv": outlook(["Från", "Skickat", "Till", "Ämne"]),
  "Outlook ja": outlook(["差出人", "送信日時", "宛先", "件名"]),
  "Outlook ru": outlook(["От", "Отправлено", "Кому", "Тема"]),
  "a trimmed delimiter": "--\nSam Lee | Acme Ltd\n+44 20 7946 0000",
  "a card with emoji": "Sam Lee\n📞 020 7946 0000\n🌐 example.com",
  "iPhone de": "Von meinem iPhone gesendet",
  "iPhone zh": "发自我的iPhone",
  "Outlook for iOS": "Get Outlook for iOS<https://aka.ms/o0ukef>",
  "Windows Mail": "Sent from Mail for Windows",

  "Gmail th": `ในวันที่ จ. 12 ต.ค. 2026 เวลา 09:10 ${ANNA}\nเขียนว่า:\n\n${QUOTED}`,
  "Gmail ar": `في الاثنين، ١٢ أكتوبر ٢٠٢٦ في ٩:١٠ ص تمت كتابة ما يلي بواسطة ‪Anna Berg‬‏ <‪\nanna@example.com‬‏>:\n\n${QUOTED}`,
  "Gmail hu": `${ANNA} ezt írta (időpont: 2026. okt. 12., H,\n9:10):\n\n${QUOTED}`,
  "Gmail da": `Den man. 12. okt. 2026 kl. 09.10 skrev Anna Berg <anna@example.com\n>:\n\n${QUOTED}`,
  "Gmail forward": `---------- Forwarded message ---------\nFrom: ${ANNA}\nDate: Mon, Oct 12, 2026 at 9:10 AM\nSubject: Order\nTo: <help@example.com>\n\n\n${EARLIER}`,
  "Gmail, signature below the quote": `On Mon, Oct 12, 2026 at 9:10 AM ${ANNA} wrote:\n\n${QUOTED}\n\n\n-- \n${CARD}`,
  "Outlook desktop": `From: Anna Berg\nSent: Monday, October 12, 2026 9:10 AM\nTo: Support\nSubject: RE: Order\n\n${EARLIER}`,
  "Outlook fr": `De\u00a0: ${ANNA}\nEnvoyé\u00a0: lundi 12 octobre 2026 09:10\nÀ\u00a0: Support\nObjet\u00a0: Commande\n\n${EARLIER}`,
  "Outlook through Gmail": `*From:* ${ANNA}\n*Sent:* Monday, October 12, 2026 9:10 AM\n*To:* Support\n*Subject:* Order\n\n${EARLIER}`,
  "Outlook nl, classic": `-----Oorspronkelijk bericht-----\nVan: Anna Berg [mailto:anna@example.com]\nVerzonden: maandag 12 oktober 2026 9:10\nAan: Support\nOnderwerp: Order\n\n${EARLIER}`,
  "Apple forward": `Begin forwarded message:\n\n> From: ${ANNA}\n> Date: 12 October 2026 at 09:10:00 BST\n> Subject: Order\n>\n${QUOTED}`,
  Yahoo: `Sent from Yahoo Mail for iPhone\n\n\nOn Monday, October 12, 2026, 9:10 AM, ${ANNA} wrote:\n\n${EARLIER}`,
  Proton: `------- Original Message -------\nOn Monday, October 12th, 2026 at 9:10 AM, ${ANNA} wrote:\n\n\n${QUOTED}`,
  Zoho: `---- On Mon, 12 Oct 2026 09:10:00 +0100 ${ANNA} wrote ---\n\n${EARLIER}`,
  "Samsung, run together": `-------- Original message --------From: ${ANNA} Date: 12/10/2026 09:10 (GMT+00:00) To: help@example.com Subject: Order My blender stopped.`,
  Naver: `-----Original Message-----\nFrom: "김민수"<minsu@example.com>\nTo: <help@example.com>;\nCc:\nSent: 2026-10-12 (월) 09:10:00 (GMT+09:00)\nSubject: 주문\n\n믹서기가 고장났어요.`,
  "QQ Mail": `------------------ 原始邮件 ------------------\n发件人: "Anna" <anna@example.com>;\n发送时间: 2026年10月12日(星期一) 上午9:10\n收件人: "help"<help@example.com>;\n主题: 订单\n\n搅拌机坏了。`,
  "Mail.ru": `>Понедельник, 12 октября 2026, 9:10 +03:00 от ${ANNA}:\n>\n>Блендер сломался.`,
  GMX: `Gesendet: Montag, 12. Oktober 2026 um 09:10 Uhr\nVon: "Anna Berg" <anna@example.com>\nAn: help@example.com\nBetreff: Bestellung\n${EARLIER}`,
  Zendesk: `${"-".repeat(46)}\n\nAnna Berg, Oct 12, 2026, 9:10 AM GMT+1\n\n${EARLIER}\n\n--------------------------------\nThis email is a service from Acme.\n\n[K8X2P-9LM4]`,
  "Lotus Notes": `From:   Anna Berg/Sales/Acme\nTo:     Support/Acme\nDate:   12/10/2026 09:10\nSubject:        Order\n\n\n${EARLIER}`,
  Tuta: `Oct 12, 2026, 09:10 by anna@example.com:\n\n${QUOTED}`,
  "headers without a time": `-----Original Message-----\nFrom: Anna Berg\nSent: Monday\nTo: Support\n\n${EARLIER}`,
  "a card": CARD,
  "a card with its own closing": `Kind regards,\n\n${CARD}`,
  "a card and a notice": `${CARD}\n\n${LEGAL}`,
  "a card with fields": "Sam Lee\nTel: 020 7946 0000\nEmail: sam@example.com\nWeb: www.example.com",
  "a Japanese card": "━━━━━━━━━━━━━━\n株式会社アクメ　山田太郎\nTEL：03-1234-5678\n━━━━━━━━━━━━━━",
  "Galaxy ko": "내 Galaxy에서 보냄",
  "iPad ru": "Отправлено с iPad",
};

/** These look like a person's text, unless they follow a sign-off or recur across drafts. */
export const FOOTERS = {
  "a legal notice": LEGAL,
  "social links": "Follow us:\n- Facebook\n- Instagram\n- LinkedIn",
  Samsung: "Sent from my Samsung Galaxy smartphone.",
  "Proton Mail": "Sent with Proton Mail secure email.",
  Front: "[image: Sent from Front]",
  "a name and a title": "Sam Lee\nCustomer Success",
  "a German imprint":
    "Acme GmbH, Sitz der Gesellschaft: Berlin\nAmtsgericht Charlottenburg HRB 12345\nGeschäftsführer: Jo Meier",
  "a Chinese notice":
    "注意：本邮件及其附件含有保密信息，仅限于发送给上面地址中列出的个人或群组。禁止任何其他人以任何形式使用本邮件中的信息。如果您错收了本邮件，请立即通知发件人并删除本邮件！",
  "a virus scan": "---\nThis email has been checked for viruses by Avast.\nhttps://www.example.com/antivirus",
  "a motto": "Sam Lee\nAcme Ltd\nMaking kitchens happier since 1985!",
  "a name below a dash": "—\nSam Lee\nAcme",
  "a ticket number": "Ticket #4821N",
  "a reference in a sentence": "Your request (4821N) has been updated.",
};

const divs = (text) =>
  text
    .split("\n")
    .map((line) => `<div>${line.replaceAll("<", "&lt;") || "<br>"}</div>`)
    .join("");
const mso = (text) =>
  text
    .split("\n")
    .map((line) => `<p class=MsoNormal>${line.replaceAll("<", "&lt;")}<o:p>${line ? "" : "&nbsp;"}</o:p></p>`)
    .join("\n");
const wrap = (text) => text.replace(/(?=.{73})(.{1,72}) /g, "$1\n");
const curl = (text) =>
  text
    .replaceAll("'", "’")
    .replace(/"(\w+)"/g, "“$1”")
    .replaceAll(" - ", " – ");
const JAPANESE =
  "田中様\n\nお問い合わせいただきありがとうございます。新しいふたを本日発送いたしますので、三営業日以内にお手元に届く予定です。古いふたのご返送は不要です。\n\n山田";
export const MARKDOWN =
  "## Next steps\n\nYour **new lid** is _on its way_. See [the guide](https://example.com/g?a=1&b=2) or [example.com](https://example.com).\n\n* Unplug it\n* Press `reset`\n  * twice\n\n1. Wait\n2. Retry\n\n> Keep the receipt.\n\n| Part | Price |\n|:--|--:|\n| Lid | 4 |\n\n---\n\n```sh\nrun --now\n```\n\nThanks,\nSam";

/** Finals that contain no edit: the draft, the final and its format. */
export const UNEDITED = {
  CRLF: [SIGNED, SIGNED.replaceAll("\n", "\r\n")],
  "doubled line breaks": [SIGNED, SIGNED.replaceAll("\n", "\n\n")],
  "every line a paragraph": [SIGNED, SIGNED.replace(/\n+/g, "\n\n")],
  "doubled, with headers": [SIGNED, `${SIGNED}\n\n${APPENDED["Outlook desktop"]}`.replaceAll("\n", "\r\n\r\n")],
  "hard-wrapped": [SIGNED, wrap(SIGNED)],
  unwrapped: [wrap(SIGNED), SIGNED],
  "wrapped Japanese": [JAPANESE, JAPANESE.replace(/(.{35})/g, "$1\n")],
  "smart quotes and dashes": [SIGNED, curl(SIGNED)],
  "a double hyphen and dots": ["Well--it works... mostly.", "Well—it works… mostly."],
  "non-breaking spaces": [SIGNED, SIGNED.replaceAll(". ", ".\u00a0")],
  "all at once": [SIGNED, `${wrap(curl(SIGNED))}\n${CARD}\n\n${wrap(LEGAL)}\n\n${APPENDED.Gmail}`],
  "a title below the name": [SIGNED, `${SIGNED}\nSupport Manager\nAcme Ltd`],
  "a reply below the quote": [SIGNED, `${APPENDED.Gmail}\n\n${SIGNED}`],
  "a reply below a quote with only a date": [SIGNED, `On 1 Dec 2026, Anna wrote:\n> Where is it?\n\n${SIGNED}`],
  "a reply below a quote with no date": [SIGNED, `Anna schrieb:\n\n${QUOTED}\n\n${SIGNED}`],
  "a reply below a bare quote": [SIGNED, `${QUOTED}\n\n${SIGNED}`],
  "a reply below an unquoted mail": [SIGNED, `${APPENDED["Outlook desktop"]}\n\n${SIGNED}`],
  "a tagged banner": [SIGNED, `[EXTERNAL] This message came from outside.\n\n${SIGNED}`],
  "a tag before the greeting": [SIGNED, `[EXTERN] ${SIGNED}`],
  "a banner above a text without a greeting": [BODY, `[EXTERNAL] Take care with links.\n\n${BODY}`],
  "a warning": [SIGNED, `ACHTUNG: Diese Mail kommt von außen.\nKlicken Sie auf nichts.\n${SIGNED}`],
  "a banner in plain words": [SIGNED, `This message came from outside your company.\n\n${SIGNED}`],
  "a classification": [SIGNED, `Classification: Internal\n\n${SIGNED}`],
  "a Lotus Notes summary": [
    SIGNED,
    `${SIGNED}\n\nAnna ---12/01/2026 10:15:22 AM---Where is it?\n\nFrom:\tAnna\nTo:\tSam\nDate:\t12/01/2026\n\nWhere is it?`,
  ],
  "three headers below the sign-off": [SIGNED, `${SIGNED}\n\nFrom:\tAnna\nTo:\tSam\nDate:\t12/01/2026\n\nWhere is it?`],
  "a signature that extends the name": [SIGNED, `${SIGNED} Lee\nAcme Ltd`],
  "a signature with pronouns": [SIGNED, `${SIGNED} Lee (she/her)\nSupport Lead | Acme\nBook a call: cal.example/sam`],
  "wrapped narrowly and unevenly": [SIGNED, SIGNED.replace(/(.{30,45}) /g, "$1\n")],
  "a reply marker on top": [SIGNED, `##- Please type your reply above this line -##\n\n${SIGNED}`],
  "a thread that quotes the same reply": [SIGNED, `${SIGNED}\n\n${APPENDED["Outlook desktop"]}\n\n${SIGNED}`],
  "a thread without a blank line": [SIGNED, `${SIGNED}\n${APPENDED["Gmail, wrapped"]}`],
  "Outlook on the web": [
    SIGNED,
    `${divs(SIGNED)}<div id="appendonsend"></div><hr><div id="divRplyFwdMsg"><b>From:</b> Anna</div>${divs(EARLIER)}`,
    "html",
  ],
  "Outlook mobile": [
    SIGNED,
    `${divs(SIGNED)}<div id="ms-outlook-mobile-signature"><div><br></div>Gesendet von <a href="https://aka.ms/o0ukef">Outlook für iOS</a></div>`,
    "html",
  ],
  "Outlook desktop in HTML": [
    SIGNED,
    `<div class=WordSection1>${mso(`${SIGNED}\n`)}<div style='border-top:solid #E1E1E1 1.0pt'><p class=MsoNormal><b>Von:</b> Anna Berg &lt;anna@example.com&gt;<br><b>Gesendet:</b> Montag, 12. Oktober 2026 09:10<br><b>An:</b> Support<br><b>Betreff:</b> Order</p></div>${mso(`\n${EARLIER}`)}</div>`,
    "html",
  ],
  "Apple Mail in HTML": [
    SIGNED,
    `${divs(SIGNED)}<div><br><blockquote type="cite">${divs(`On Oct 12, 2026, at 09:14, ${ANNA} wrote:\n\n${EARLIER}`)}</blockquote></div>`,
    "html",
  ],
  "headers below a rule": [
    SIGNED,
    `${divs(SIGNED)}<div><hr>Subject: My order<br>From: anna@example.com<br>To: help@example.com<br>Date: Thu, 18 Jun 2026 07:40:36 +0000<br><br>It broke.</div>`,
    "html",
  ],
  "Gmail in HTML": [
    UNSIGNED,
    `<div dir="ltr">${divs(UNSIGNED)}<span class="gmail_signature_prefix">-- </span><br><div class="gmail_signature">${divs("Cheers,\nSam")}</div></div><br><div class="gmail_quote"><div class="gmail_attr">On Monday, Anna wrote:<br></div><blockquote class="gmail_quote">${divs(EARLIER)}</blockquote></div>`,
    "html",
  ],
  "the draft's sign-off inside the signature": [
    SIGNED,
    `${divs(`${UNSIGNED}\n`)}<div class="gmail_signature">${divs("Thanks,\nSam")}</div>`,
    "html",
  ],
  "Thunderbird in HTML": [
    SIGNED,
    `${divs(SIGNED)}<div class="moz-cite-prefix">Am 12.10.26 um 09:10 schrieb Anna Berg:<br></div><blockquote type="cite" cite="mid:1@example.com"><p>It broke.</p><p>Anna</p></blockquote><pre class="moz-signature">-- \n${CARD}</pre>`,
    "html",
  ],
  "Yahoo in HTML": [
    SIGNED,
    `${divs(SIGNED)}<div id="ydp1yahoo_quoted_2" class="ydp1yahoo_quoted">${divs(`On Monday, October 12, 2026 at 09:10:00 AM GMT+1, ${ANNA} wrote:\n\n${EARLIER}`)}</div>`,
    "html",
  ],
  "a signature in a table": [
    SIGNED,
    `${divs(SIGNED)}<table><tr><td><img src="cid:1"></td><td><b>Sam Lee</b><br>Acme<br><a href="tel:1">020 7946 0000</a></td></tr></table><p style="font-size:8pt">${LEGAL}</p>`,
    "html",
  ],
  "bold rendered": [
    "Hi Anna,\n\n**Good news:** it's fixed.\n\nThanks,\nSam",
    "<p>Hi Anna,</p><p><b>Good news:</b> it’s fixed.</p><p>Thanks,<br>Sam</p>",
    "html",
  ],
  "bold as a style": ["It is __fixed__ now.", '<p>It is <span style="font-weight: 700">fixed</span> now.</p>', "html"],
};

const TRIP =
  "Your trip is booked.\n\nFrom: London\nTo: Paris\nDate: 12 Oct 2026, 09:30\nContact: desk@example.com\n\nThe fare is 40.";
const COMMIT = "Fix the retry loop\n\nIt gave up after one attempt.";
const changed = (draft, from, to) => [draft, draft.replace(from, to)];
const added = (draft, text) => [draft, draft + text];

/** Real edits that look as if a mail client made them: the draft and the final. */
export const EDITED = {
  "an itinerary's fare": changed(TRIP, "40", "90"),
  "all of an itinerary": [
    TRIP,
    "Booked.\n\nFrom: Leeds\nTo: Rome\nDate: 3 Nov 2026, 11:15\nContact: a@example.org\n\nYou pay 90.",
  ],
  "an itinerary added to the body": changed(
    SIGNED,
    "\n\nThanks,\n",
    "\n\nFrom: London\nTo: Paris\nDate: 12 Oct 2026, 09:30\nSeat: 4\n\nThanks,\n",
  ),
  "a closing quotation": changed("Here is the text to paste.\n\n> The fare is 40.", "40", "90"),
  "a closing quotation rewritten": ["Paste this.\n\n> The fare is 40.", "Paste this.\n\n> Tickets cost ninety pounds."],
  "a quotation added": added(UNSIGNED, "\n\nOur policy says:\n\n> Returns are free."),
  "a postscript": added(SIGNED, "\n\nPS: The new lid is dishwasher safe."),
  "a sentence below the sign-off": added(SIGNED, "\n\nRefunds are only possible within 14 days."),
  "a sentence right below the name": added(SIGNED, "\nPlease reply with your order number."),
  "a Korean sentence below the sign-off": added(SIGNED, "\n\n환불은 14일 안에만 가능합니다."),
  "a full name": added(SIGNED, " Lee"),
  "an added subject line": [SIGNED, `Subject: Your lid\n\n${SIGNED}`],
  "a summary on top": [BODY, `Summary: a lid is coming.\n\n${BODY}`],
  "a sentence in place of the greeting": changed(SIGNED, "Hi Anna,", "We have good news for you."),
  "a long postscript": added(SIGNED, `\n\nP.S. ${LEGAL}`),
  "a Spanish postscript about a phone": added(SIGNED, "\n\nP.D.: También funciona en iPhone"),
  "a Korean postscript": added(SIGNED, "\n\n추신: 새 뚜껑은 식기세척기에 넣어도 됩니다."),
  "a replaced sign-off": changed(FORMAL, /Best.*/s, "Thanks,\nLarkfield support"),
  "a longer sign-off": changed(FORMAL, /Best.*/s, "Cheers,\nSam\nLarkfield"),
  "an added sign-off": added(UNSIGNED, "\n\nThanks,\nSam"),
  "an added sign-off without a comma": added(UNSIGNED, "\n\nViele Grüße\nSam"),
  "an added name": added(UNSIGNED, "\n\n— Sam"),
  "a name below the draft's closing": added(`${UNSIGNED}\n\nBest regards,`, "\nSam"),
  "a changed name": changed(FORMAL, /The Lark.*/, "Priya"),
  "filled placeholders": [`${UNSIGNED}\n\nBest,\n[Your Name]\n[Title]\n[Phone]`, `${UNSIGNED}\n\nBest,\n${CARD}`],
  "a phone number in the draft's signature": changed(
    `${SIGNED}\n\n-- \n${CARD}`.replace("-- ", "--"),
    "+44 20 7946 0000",
    "0161 496 0123",
  ),
  "the draft's notice rewritten": [`${SIGNED}\n\nThis mail is private.`, `${SIGNED}\n\n${LEGAL}`],
  "a sentence at the end": added(UNSIGNED, " Call us on 020 7946 0000."),
  "a closing paragraph": added(UNSIGNED, "\n\nLet me know if you need anything else."),
  "a link above the sign-off": changed(SIGNED, "\n\nThanks,\n", "\n\nhttps://example.com/help\n\nThanks,\n"),
  "an address above a new sign-off": changed(
    FORMAL,
    /Best.*/s,
    "Acme Returns\n1 High Street\n020 7946 0000\n\nCheers,\nSam",
  ),
  "an address that is led into": added(UNSIGNED, "\n\nSend it to:\n\nAcme Returns\n1 High Street\n020 7946 0000"),
  "a good wish": added(UNSIGNED, "\n\nHave a lovely day 😊"),
  "a tracking link": added(UNSIGNED, "\n\nTracking: https://example.com/t/1"),
  "only a link": [SIGNED, "https://example.com/t/1"],
  "steps at the end": added(UNSIGNED, "\n\n1. Unplug it\n2. Press reset"),
  "a list of devices": added("It runs on these.\n\n- Mac", "\n- iPhone\n- Android"),
  "a sentence about a phone": added(UNSIGNED, " The app also works on your iPhone."),
  "an appointment": added(UNSIGNED, "\n\nWe can come on 12 October 2026 at 09:30:\n- please be at home"),
  "a canned reply": [SIGNED, `Hello,\n\n${LEGAL}\n\nRegards,\nAcme`],
  "a commit's trailers": added(COMMIT, "\n\nRefs: #123\nSigned-off-by: Sam Lee <sam@example.com>"),
  "a commit's issue": added(COMMIT, "\n\nCloses #123"),
  "a subject line": changed(`Subject: Your lid\n\n${SIGNED}`, "Your lid", "Order 12345"),
  "a document's last section": added("# Guide\n\nPlug it in.\n\n## Contact", `\n\n${CARD}\n\n> A last tip`),
  hashtags: added("Our new lid is out today.", "\n\n#kitchen #acme"),
  "a stanza": added(
    "The rain falls\non the roof\n\nThe cat sleeps\nby the stove",
    "\n\nThe night comes\nover the hill",
  ),
  "German quotation marks": changed(SIGNED, '"old"', "„old“"),
  guillemets: changed(SIGNED, '"old"', "«old»"),
  "Chinese quotation marks": ['请按"重置"键。', "请按“重置”键。"],
  "an em dash made a hyphen": changed("It works — mostly.", "—", "-"),
  "bold removed": changed("It is **fixed** now.", /\*/g, ""),
  "a split paragraph": changed(SIGNED, ". We", ".\n\nWe"),
};
