// The Korean texts for mined habits. Most entries are a `Wording`: [name, the edit that people make, their likely
// reason, the rule, an optional fallback wording of the rule]. templates.ts documents the parameters.

import type { RuleTemplates } from "./templates.ts";

// A Korean particle's form depends on the sound before it, so the templates put a fixed noun between a quoted
// phrase and its particle.
export const korean: RuleTemplates = {
  punctuationNames: {
    ".": '마침표 "."',
    "。": '고리점 "。"',
    ",": '쉼표 ","',
    "，": '전각 쉼표 "，"',
    ";": '쌍반점 ";"',
    ":": '쌍점 ":"',
    "!": '느낌표 "!"',
    "—": '줄표 "—"',
    "~": '물결표 "~"',
    "...": '말줄임표 "..."',
    '"': "곧은 큰따옴표",
    "'": "곧은 작은따옴표",
    "“": "둥근 큰따옴표",
    "‘": "둥근 작은따옴표",
    "„": "아래 큰따옴표",
    "«": "겹화살괄호",
    "「": "낫표",
    "(": "소괄호",
    "（": "전각 괄호",
    "[": "대괄호",
  },
  keepOnlyFirstLine: [
    "한 줄만",
    "첫 줄 아래를 모두 지움",
    "첫 줄로 충분합니다.",
    "본문이나 꼬리말 없이 한 줄만 쓰세요.",
  ],
  deleteSentenceType: {
    subject: ["제목 줄 생략", "제목 줄을 지움", "제목은 따로 정해져 있습니다.", "제목 줄은 쓰지 마세요."],
    apology: [
      "사과 생략",
      "사과하는 문장을 지움",
      "바로 답을 전하길 원합니다.",
      "사과하는 문장은 쓰지 마세요.",
      "문제가 있었다면 사과 없이 조치만 안내하세요.",
    ],
    thanks: [
      "감사 문장 생략",
      "본문의 감사 문장을 지움",
      "바로 답을 전하길 원합니다.",
      "본문에 감사하는 문장은 쓰지 마세요.",
    ],
    offer: [
      "추가 문의 안내 생략",
      "추가 문의를 권하는 문장을 지움",
      "없어도 뜻이 통합니다.",
      "추가 문의를 권하는 상투적인 문장은 쓰지 마세요.",
    ],
    pleasantry: ["덕담 생략", "안부와 덕담을 지움", "없어도 뜻이 통합니다.", "안부나 덕담은 쓰지 마세요."],
    restating: [
      "질문 반복 생략",
      "받은 내용을 되풀이하는 문장을 지움",
      "상대가 이미 아는 내용입니다.",
      "상대가 쓴 내용을 되풀이하지 마세요.",
    ],
    question: [
      "질문 생략",
      "독자에게 묻는 문장을 지움",
      "묻기보다 알리길 원합니다.",
      "독자에게 묻는 문장은 쓰지 마세요.",
    ],
    promotion: [
      "구매 유도 생략",
      "행동을 재촉하는 문구를 지움",
      "강요하는 느낌을 줍니다.",
      "행동을 재촉하는 문구는 쓰지 마세요.",
    ],
    praise: ["질문 칭찬 생략", "질문을 칭찬하는 문장을 지움", "없어도 뜻이 통합니다.", "질문을 칭찬하지 마세요."],
  },
  deleteLineStartingWith: (prefix) => [
    `${prefix} 줄 생략`,
    `${prefix} 줄을 지움`,
    "독자에게 필요 없습니다.",
    `${prefix} 줄은 쓰지 마세요.`,
  ],
  deleteSection: (heading) => [
    `${heading} 항목 생략`,
    `${heading} 항목을 지움`,
    "독자에게 필요 없습니다.",
    `${heading} 항목은 쓰지 마세요.`,
  ],
  addSentenceStartingWith: (words) => [
    `${words} 문장 추가`,
    `${words} 표현으로 시작하는 문장을 덧붙임`,
    "독자에게 꼭 전하려는 내용입니다.",
    `${words} 표현으로 시작하는 문장을 넣으세요.`,
  ],
  deleteSentenceStartingWith: (words) => [
    `${words} 문장 생략`,
    `${words} 표현으로 시작하는 문장을 지움`,
    "독자에게 필요 없습니다.",
    `${words} 표현으로 시작하는 문장은 쓰지 마세요.`,
  ],
  deleteSentenceContaining: (words) => [
    `${words} 문장 생략`,
    `${words} 표현이 든 문장을 지움`,
    "독자에게 필요 없습니다.",
    `${words} 표현이 들어가는 문장은 쓰지 마세요.`,
  ],
  changeFormality: (swaps) => [
    "다른 말투",
    "호칭과 어미를 전체적으로 바꿈",
    "이 독자에게 쓰는 문체입니다.",
    `글 전체의 말투와 호칭을 바꾸세요(예: ${swaps.map(([from, to]) => `${from} 대신 ${to}`).join(", ")}).`,
  ],
  spelling: (dialect, edited, original) => {
    const name = `${dialect === "british" ? "영국식" : "미국식"} 철자`;
    return [
      name,
      `${name}로 바꿈`,
      "독자에게 익숙한 철자입니다.",
      `영어에서는 ${name}를 쓰세요(예: ${original} 대신 ${edited}).`,
    ];
  },
  imperative: (edited, original, isLowerCase) => [
    "명령형 첫 줄",
    "첫 동사를 명령형으로 바꿈",
    "팀의 관례입니다.",
    `첫 줄의 동사는 ${isLowerCase ? "소문자 " : ""}명령형으로 쓰세요(예: ${original} 대신 ${edited}).`,
  ],
  signature: (lines) => [
    "정해진 맺음말",
    `${lines.join(" / ")} 맺음말로 끝냄`,
    "평소에 쓰는 끝인사입니다.",
    `${lines.join(" 다음 줄에 ")} 맺음말로 끝내세요.`,
  ],
  factCorrection: (from, to) => [
    `${from} 대신 ${to}`,
    `${from} 내용을 ${to} 내용으로 고침`,
    "스킬의 내용이 지금과 맞지 않습니다.",
  ],
  examplesSection: [
    "완성된 글의 예",
    "아래 글과 같은 방식으로 쓰세요. 사실은 가져오지 말고, 대괄호 안은 알맞게 채우세요.",
  ],
  emphasise: (rule) => `예외 없이 항상 지키세요: ${rule}`,
  replace: (from, to) => [
    `${from} 대신 ${to}`,
    `${from} 표현을 ${to} 표현으로 바꿈`,
    "이 표현을 더 선호합니다.",
    `${from} 대신 ${to} 표현을 쓰세요.`,
  ],
  replacePunctuation: (from, to) => [
    `${to} 사용`,
    `${from} 부호를 ${to} 부호로 바꿈`,
    "독자에게 익숙한 문장 부호입니다.",
    `${from} 대신 ${to} 부호를 쓰세요.`,
  ],
  deletePhrase: (phrase) => [
    `${phrase} 생략`,
    `${phrase} 표현을 지움`,
    "없어도 뜻이 통합니다.",
    `${phrase} 표현은 쓰지 마세요.`,
  ],
  avoidPhrase: (phrase) => [
    `${phrase} 피하기`,
    `${phrase} 표현을 고쳐 씀`,
    "평소에 쓰지 않는 표현입니다.",
    `${phrase} 표현은 피하세요.`,
  ],
  avoidPunctuation: (mark) => [
    `${mark} 생략`,
    `${mark} 부호를 지움`,
    "간결한 문장 부호를 선호합니다.",
    `${mark} 부호는 쓰지 마세요.`,
  ],
  addPhrase: (phrase) => [
    `${phrase} 추가`,
    `${phrase} 문구를 덧붙임`,
    "독자에게 꼭 전하려는 내용입니다.",
    `${phrase} 문구를 넣으세요.`,
  ],
  removeWordEnding: (from, edited, original) => [
    `${from} 어미 생략`,
    `${from} 어미를 뺌`,
    "선호하는 말투나 표기입니다.",
    `${from} 어미는 붙이지 마세요(예: ${original} 대신 ${edited}).`,
  ],
  replaceWordEnding: (from, to, edited, original) => [
    `${to} 어미`,
    `${from} 어미를 ${to} 어미로 바꿈`,
    "선호하는 말투나 표기입니다.",
    `${from} 대신 ${to} 어미를 쓰세요(예: ${original} 대신 ${edited}).`,
  ],
  greeting: (to, from, includesName) => {
    if (!to)
      return [
        "인사말 생략",
        "첫 인사를 지움",
        "바로 본론으로 들어가길 원합니다.",
        includesName && !from
          ? "받는 사람의 이름만으로 시작하세요."
          : `${from ? `${from} ` : ""}인사말로 시작하지 마세요.`,
      ];
    const rule = `${from ? `${from} 대신 ` : ""}${to} 인사말${includesName ? "과 받는 사람의 이름으" : ""}로 시작하세요.`;
    return [`${to} 인사말`, `${to} 인사말로 시작함`, "원하는 어조에 맞는 인사입니다.", rule];
  },
  sign_off: (to, from, includesName) => {
    if (!to)
      return [
        "맺음말 생략",
        "끝인사를 지움",
        "끝인사가 없어도 충분합니다.",
        includesName && !from ? "이름만으로 끝내세요." : `${from ? `${from} ` : ""}맺음말은 쓰지 마세요.`,
      ];
    return [
      `${to} 맺음말`,
      `${to} 맺음말로 끝냄`,
      "평소에 쓰는 끝인사입니다.",
      `${from ? `${from} 대신 ` : ""}${to} 맺음말로 끝내세요.`,
    ];
  },
  textLength: {
    shorter: (percent) => [
      "짧은 글",
      `분량을 약 ${percent}% 줄임`,
      "초안이 필요 이상으로 깁니다.",
      `평소보다 약 ${percent}% 짧게, 간결하게 쓰세요.`,
    ],
    longer: (percent) => [
      "긴 글",
      `분량을 약 ${percent}% 늘림`,
      "초안에 필요한 설명이 빠져 있습니다.",
      `평소보다 약 ${percent}% 길게, 자세히 쓰세요.`,
    ],
  },
  sentenceLength: {
    shorter: (words) => [
      "짧은 문장",
      "긴 문장을 나눔",
      "짧은 문장이 읽기 쉽습니다.",
      `문장은 ${words}단어 안팎으로 짧게 쓰세요.`,
    ],
    longer: (words) => [
      "긴 문장",
      "짧은 문장을 이음",
      "초안의 문장이 뚝뚝 끊깁니다.",
      `짧은 문장은 이어서 ${words}단어 안팎으로 쓰세요.`,
    ],
  },
  optionalFeatures: {
    emoji: ["이모지", "이모지를 쓰지 마세요.", "어울리는 곳에 이모지를 쓰세요.", "이모지는 꼭 필요할 때만 쓰세요."],
    exclamation: [
      "느낌표",
      "느낌표를 쓰지 마세요.",
      "친근함을 더할 곳에 느낌표를 쓰세요.",
      "느낌표는 꼭 필요할 때만 쓰세요.",
    ],
    closing_stop: ["끝 마침표", "마지막 문장에는 마침표를 찍지 마세요.", "마지막 문장에도 마침표를 찍으세요."],
    list: ["목록", "목록을 쓰지 말고 문단으로 쓰세요.", "여러 항목이나 단계는 목록으로 정리하세요."],
    bold: [
      "굵은 글씨",
      "굵은 글씨를 쓰지 마세요.",
      "핵심 단어는 굵은 글씨로 쓰세요.",
      "굵은 글씨는 꼭 필요할 때만 쓰세요.",
    ],
    headings: ["소제목", "소제목을 쓰지 마세요.", "소제목으로 글을 나누세요."],
    paragraphs: ["문단 나눔", "빈 줄 없이 한 문단으로 쓰세요.", "글을 짧은 문단으로 나누세요."],
  },
  featureRemoved: (name, rule) => [`${name} 없음`, `${name} 삭제`, "담백한 글을 선호합니다.", rule],
  featureReduced: (name, rule) => [`${name} 절제`, `${name} 줄임`, "초안에 지나치게 많습니다.", rule],
  featureAdded: (name, rule) => [`${name} 사용`, `${name} 추가`, "독자에게 더 잘 맞습니다.", rule],
  alternativeFeatures: {
    bullets: ["글머리 기호", "번호 목록 대신 글머리 기호를 쓰세요."],
    numbers: ["번호 목록", "글머리 기호 대신 번호 목록을 쓰세요."],
    serial_comma: ["옥스퍼드 쉼표", "영어로 나열할 때 마지막 항목 앞에 쉼표를 쓰세요."],
    no_serial_comma: ["옥스퍼드 쉼표 생략", "영어로 나열할 때 마지막 항목 앞에 쉼표를 쓰지 마세요."],
    contractions: ["축약형", `영어에서는 "we're", "don't" 같은 축약형을 쓰세요.`],
    full_forms: ["줄이지 않은 형태", "영어에서는 축약형을 쓰지 마세요."],
    korean_honorific: ["존댓말", '"-요", "-습니다" 같은 존댓말 어미를 쓰세요.'],
    korean_plain: ["반말", '"-요", "-습니다" 같은 존댓말 어미 대신 반말을 쓰세요.'],
    korean_formal: ["합쇼체", '"-요" 대신 "-습니다" 어미(합쇼체)를 쓰세요.'],
    korean_polite: ["해요체", '"-습니다" 대신 "-요" 어미(해요체)를 쓰세요.'],
    japanese_polite: ["정중체", '일본어에서는 "です", "ます" 같은 정중체를 쓰세요.'],
    japanese_plain: ["보통체", '일본어에서는 "です", "ます" 대신 보통체를 쓰세요.'],
    german_sie: ["존칭", '독일어에서는 "du" 대신 "Sie" 호칭을 쓰세요.'],
    german_du: ["친칭", '독일어에서는 "Sie" 대신 "du" 호칭을 쓰세요.'],
    french_vous: ["존칭", '프랑스어에서는 "tu" 대신 "vous" 호칭을 쓰세요.'],
    french_tu: ["친칭", '프랑스어에서는 "vous" 대신 "tu" 호칭을 쓰세요.'],
  },
  featureSwitched: (from, to, rule) => [`${to} 사용`, `${from} 대신 ${to} 사용`, "이 독자에게 쓰는 문체입니다.", rule],
};
