import { expect, test } from "vitest";
import { detectLanguage } from "../../../src/lib/text/language.ts";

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
  [
    "Відповідайте клієнтам ввічливо і коротко. Не обіцяйте повернення коштів, якщо його ще не погоджено. Якщо відповіді немає, передайте запитання керівникові відділу.",
    "uk",
  ],
  ["כתבו משפטים קצרים וברורים.", "he"],
  ["Du beantwortest Anfragen unserer Kunden. Schreibe kurz und freundlich, und versprich keine Erstattung.", "de"],
  ["Eres un agente de soporte. Responde a los clientes con amabilidad y no prometas reembolsos sin consultar.", "es"],
  ["Tu réponds aux clients de la boutique. Écris des phrases courtes et ne promets pas de remboursement.", "fr"],
  ["Du besvarer spørgsmål fra vores kunder. Skriv kort og venligt, og lov ikke noget, som vi ikke kan holde.", "da"],
  ["Be kind.", "en"],
  ["Use concise, professional language.", "en"],
  ['Write "use" instead of "utilize".', "en"],
  ["Generate SQL migrations. Prefer idempotent statements.", "en"],
])("%j is %s", (text, language) => expect(detectLanguage(text)).toBe(language));

test("detects the language of mails that repeat their sentences", () => {
  const mail =
    "Puedes recoger tu pedido en la tienda. Te enviaremos la factura cuando quieras. Si tienes el recibo, te devolvemos el dinero.\n";
  expect(detectLanguage(mail.repeat(20))).toBe("es");
});
