import { expect, test } from "vitest";
import { detectLanguage } from "../../../src/text/language.ts";

test.each([
  ["", "en"],
  [
    "Write short replies. Korean customers may be greeted with 안녕하세요, and the rest of the reply stays in English.",
    "en",
  ],
  [
    "## When to use\n\n- SRT API로 좌석을 조회한다\n\n```bash\nnpm install --global some-long-package-name --save\n```",
    "ko",
  ],
  ["짧게 쓴다".normalize("NFD"), "ko"],
  ["请使用简短的句子。", "zh"],
  ["短い文章で書いてください。", "ja"],
  ["Пишите коротко.", "ru"],
])("%j is %s", (text, language) => expect(detectLanguage(text)).toBe(language));
