// The English texts for mined habits. Most entries are a `Wording`: [name, the edit that people make, their likely
// reason, the rule, an optional fallback wording of the rule]. templates.ts documents the parameters.

import type { RuleTemplates } from "./templates.ts";

const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const english: RuleTemplates = {
  punctuationNames: {
    ".": 'the ASCII full stop "."',
    "。": 'the ideographic full stop "。"',
    ",": 'the comma ","',
    "，": 'the full-width comma "，"',
    "、": 'the ideographic comma "、"',
    ";": 'the semicolon ";"',
    ":": 'the colon ":"',
    "!": 'the exclamation mark "!"',
    "—": 'the em dash "—"',
    "–": 'the en dash "–"',
    "-": 'the spaced hyphen " - "',
    "...": 'the ellipsis "..."',
    "…": 'the ellipsis character "…"',
    '"': "straight quotation marks",
    "'": "straight single quotation marks",
    "“": "curly quotation marks",
    "‘": "curly single quotation marks",
    "„": "low-high quotation marks",
    "«": "guillemets (« »)",
    "「": "corner brackets (「 」)",
    "(": "parentheses",
    "（": "full-width parentheses",
    "[": "square brackets",
  },
  keepOnlyFirstLine: [
    "One line only",
    "Cuts everything below the first line",
    "The first line says everything that is needed.",
    "Write one line only, with no body or footer below it.",
    "Stop at the end of the first line.",
  ],
  deleteSentenceType: {
    subject: [
      "No subject line",
      "Deletes the subject line",
      "The text goes into a message that already has a subject.",
      "Do not write a subject line.",
      "Write only the message itself, with no subject line or other header above it.",
    ],
    apology: [
      "No apologies",
      "Cuts sentences that apologise",
      "They would rather get to the answer.",
      'Do not apologise: never write "sorry" or "apologize", even when something went wrong.',
      "When something went wrong, say only what will be done about it, with no apology or regret.",
    ],
    thanks: [
      "No thanks",
      "Cuts sentences that thank the reader",
      "They would rather get to the answer.",
      "Do not add a sentence that thanks the reader.",
      "Go straight to the answer and stop when it is given, with no sentence of thanks or appreciation.",
    ],
    offer: [
      "No offer of more help",
      "Cuts general offers of more help",
      "Such offers add nothing for the reader.",
      "Do not close with a general offer of more help.",
      "Stop when the answer is complete, without inviting more questions.",
    ],
    pleasantry: [
      "No pleasantries",
      "Cuts good wishes and other pleasantries",
      "Pleasantries add nothing for the reader.",
      "Leave out pleasantries, such as good wishes or looking forward to something.",
      "Make every sentence give or ask for information, with no good wishes.",
    ],
    restating: [
      "No restating",
      "Cuts sentences that repeat what the reader wrote",
      "The reader knows what they wrote.",
      "Do not restate the reader's message or say that you understand it.",
      "Start with the answer, without repeating the question.",
    ],
    question: [
      "No questions",
      "Cuts questions to the reader",
      "They prefer statements to questions.",
      "Do not put questions to the reader.",
    ],
    promotion: ["No call to action", "Cuts calls to action", "These sound pushy.", "Do not add a call to action."],
    praise: [
      "No praise for the question",
      "Cuts praise for the question",
      "It adds nothing for the reader.",
      "Do not praise the question.",
      "Start with the answer, without a remark on the question.",
    ],
  },
  deleteLineStartingWith: (prefix) => [
    `No ${prefix} line`,
    `Deletes the ${prefix} line`,
    "The reader does not need it.",
    `Leave out the ${prefix} line.`,
  ],
  deleteSection: (heading) => [
    `No ${heading} section`,
    `Deletes the ${heading} section`,
    "The reader does not need it.",
    `Leave out the ${heading} section.`,
  ],
  addSentenceStartingWith: (words) => [
    `Adds ${words} …`,
    `Adds a sentence that begins ${words}`,
    "They want every reader to see it.",
    `Include a sentence that begins ${words}.`,
  ],
  deleteSentenceStartingWith: (words) => [
    `No sentences like ${words}`,
    `Cuts sentences that begin ${words}`,
    "The reader does not need them.",
    `Leave out sentences that begin ${words}.`,
  ],
  deleteSentenceContaining: (words) => [
    `No sentences with ${words}`,
    `Cuts sentences that contain ${words}`,
    "The reader does not need them.",
    `Leave out any sentence that would have ${words} in it.`,
  ],
  changeFormality: (swaps) => [
    "Different level of formality",
    "Changes pronouns and word endings throughout",
    "It is how they address their readers.",
    `Change the register and form of address throughout, as in ${swaps.map(([from, to]) => `${to} for ${from}`).join(", ")}.`,
  ],
  spelling: (dialect, edited, original) => [
    `${capitalise(dialect)} spelling`,
    `Changes words to their ${capitalise(dialect)} spelling`,
    "It is the spelling that their readers expect.",
    `Use ${capitalise(dialect)} spelling, as in ${edited} for ${original}.`,
  ],
  imperative: (edited, original, isLowerCase) => [
    "Imperative first line",
    "Puts the first verb in the imperative",
    "It is their convention.",
    `Put the first line's verb in the imperative${isLowerCase ? " and in lower case" : ""}, as in ${edited} for ${original}.`,
  ],
  signature: (lines) => [
    "Custom sign-off",
    `Signs off with ${lines.join(" / ")}`,
    "It is their usual sign-off.",
    `Sign off with ${lines.join(" and then ")}.`,
    `End with exactly ${lines.length > 1 ? "these lines" : "this line"}, and nothing after: ${lines.join(", ")}.`,
  ],
  factCorrection: (from, to) => [
    `${to}, not ${from}`,
    `Corrects ${from} to ${to}`,
    "The skill states something that is no longer true.",
  ],
  examplesSection: [
    "Examples of finished texts",
    "Write the way these are written. Take no facts from them, and fill in the placeholders in square brackets.",
  ],
  emphasise: (rule) => `In every reply, without exception: ${rule}`,
  replace: (from, to) => [
    `${to} instead of ${from}`,
    `Replaces ${from} with ${to}`,
    "They prefer this wording.",
    `Write ${to} instead of ${from}.`,
    `Never write ${from}; always write ${to}.`,
  ],
  replacePunctuation: (from, to) => [
    capitalise(to),
    `Replaces ${from} with ${to}`,
    "It is the punctuation their readers expect.",
    `Use ${to} instead of ${from}.`,
  ],
  deletePhrase: (phrase) => [
    `No ${phrase}`,
    `Deletes ${phrase}`,
    "It adds nothing for the reader.",
    `Leave out ${phrase}.`,
  ],
  avoidPhrase: (phrase) => [
    `No ${phrase}`,
    `Rewrites sentences to avoid ${phrase}`,
    "It is not how they would put it.",
    `Avoid ${phrase}.`,
  ],
  avoidPunctuation: (mark) => [`Without ${mark}`, `Removes ${mark}`, "They punctuate more plainly.", `Avoid ${mark}.`],
  addPhrase: (phrase) => [
    `Adds ${phrase}`,
    `Adds ${phrase}`,
    "They want every reader to see it.",
    `Include ${phrase}.`,
  ],
  removeWordEnding: (from, edited, original) => [
    `No ending ${from}`,
    `Drops the ending ${from}`,
    "It is their spelling or register.",
    `Leave off the word ending ${from}, as in ${edited} for ${original}.`,
  ],
  replaceWordEnding: (from, to, edited, original) => [
    `Words ending in ${to}`,
    `Changes the ending ${from} to ${to}`,
    "It is their spelling or register.",
    `Use the word ending ${to} instead of ${from}, as in ${edited} for ${original}.`,
  ],
  greeting: (to, from, includesName) => {
    if (!to)
      return [
        "No greeting",
        "Deletes the greeting",
        "They get straight to the point.",
        from
          ? `Do not open with ${from}.`
          : includesName
            ? "Open with the reader's name alone."
            : "Do not open with a greeting.",
      ];
    const rule = `Open with ${to}${includesName ? " and the reader's name" : ""}${from ? ` instead of ${from}` : ""}.`;
    return [
      `Greeting ${to}`,
      `Opens with ${to}`,
      "It sets the tone they want.",
      rule,
      `Make ${to} the very first thing that you write${includesName ? ", followed by the reader's name" : ""}.`,
    ];
  },
  sign_off: (to, from, includesName) => {
    if (!to)
      return [
        "No sign-off",
        "Deletes the sign-off",
        "The message is complete without it.",
        from
          ? `Do not sign off with ${from}.`
          : includesName
            ? "Sign off with the name alone."
            : "Do not end with a sign-off.",
      ];
    return [
      `Sign-off ${to}`,
      `Signs off with ${to}`,
      "It is their usual sign-off.",
      `Sign off with ${to}${from ? ` instead of ${from}` : ""}.`,
    ];
  },
  textLength: {
    shorter: (percent) => [
      "Shorter text",
      `Cuts about ${percent}% of the words`,
      "The drafts say more than the reader needs.",
      `Keep it short: use about ${percent}% fewer words than you otherwise would.`,
    ],
    longer: (percent) => [
      "Longer text",
      `Adds about ${percent}% more words`,
      "The drafts leave out things that the reader needs.",
      `Give more detail: write about ${percent}% longer than you otherwise would.`,
    ],
  },
  sentenceLength: {
    shorter: (words) => [
      "Shorter sentences",
      "Splits long sentences",
      "Short sentences are easier to read.",
      `Write short sentences, of about ${words} words.`,
    ],
    longer: (words) => [
      "Longer sentences",
      "Joins short sentences",
      "The drafts read as choppy.",
      `Join choppy sentences into longer ones, of about ${words} words.`,
    ],
  },
  optionalFeatures: {
    emoji: ["emoji", "Do not use emoji.", "Use an emoji where it fits.", "Use emoji sparingly."],
    exclamation: [
      "exclamation marks",
      "Do not use exclamation marks.",
      "Use an exclamation mark where it adds warmth.",
      "Use exclamation marks sparingly.",
    ],
    closing_stop: [
      "closing full stop",
      "Leave the full stop off the last sentence.",
      "End the last sentence with a full stop.",
    ],
    list: [
      "lists",
      "Write in paragraphs, without bulleted or numbered lists.",
      "Set out several points or steps as a list.",
    ],
    bold: ["bold text", "Do not use bold text.", "Put the key words in bold.", "Use bold text sparingly."],
    headings: ["headings", "Do not use headings.", "Use headings to divide the text."],
    paragraphs: [
      "paragraph breaks",
      "Write a single paragraph, without blank lines.",
      "Break the text into short paragraphs.",
    ],
  },
  featureRemoved: (name, rule) => [`No ${name}`, `Removes ${name}`, "They prefer plainer text.", rule],
  featureReduced: (name, rule) => [
    `Limited use of ${name}`,
    `Reduces the use of ${name}`,
    "They find it overused in the drafts.",
    rule,
  ],
  featureAdded: (name, rule) => [capitalise(name), `Adds ${name}`, "It suits their readers.", rule],
  alternativeFeatures: {
    bullets: ["bullet points", "Use bullet points instead of numbered lists."],
    numbers: ["numbered lists", "Use numbered lists instead of bullet points."],
    serial_comma: ["serial commas", "Put a comma before the last item of a series (the Oxford comma)."],
    no_serial_comma: [
      "series without a last comma",
      "Do not put a comma before the last item of a series (the Oxford comma).",
    ],
    contractions: ["contractions", `Use contractions, such as "we're" and "don't".`],
    full_forms: ["full forms", "Do not use contractions: write the words out in full."],
    korean_honorific: ["polite endings", 'In Korean, use polite endings (존댓말) such as "-요" and "-습니다".'],
    korean_plain: [
      "casual endings",
      'In Korean, use casual speech (반말), without polite endings such as "-요" and "-습니다".',
    ],
    korean_formal: ["formal endings", 'In Korean, end sentences with the formal "-습니다" instead of "-요".'],
    korean_polite: ["everyday polite endings", 'In Korean, end sentences with "-요" instead of the formal "-습니다".'],
    japanese_polite: ["polite endings", 'In Japanese, use the polite endings "です" and "ます".'],
    japanese_plain: ["plain endings", 'In Japanese, use the plain form, without the polite endings "です" and "ます".'],
    german_sie: ["formal address", 'In German, address the reader as "Sie" instead of "du".'],
    german_du: ["informal address", 'In German, address the reader as "du" instead of "Sie".'],
    french_vous: ["formal address", 'In French, address the reader as "vous" instead of "tu".'],
    french_tu: ["informal address", 'In French, address the reader as "tu" instead of "vous".'],
  },
  featureSwitched: (from, to, rule) => [
    capitalise(to),
    `Changes ${from} to ${to}`,
    "It is the house style for these readers.",
    rule,
  ],
};
