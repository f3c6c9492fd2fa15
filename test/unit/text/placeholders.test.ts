import { expect, test } from "vitest";
import { fillPlaceholders, findPlaceholders } from "../../../src/lib/text/placeholders.ts";

test("names each placeholder once", () => {
  expect(findPlaceholders('{{a}} {{ 이름 }} {{a}} {{user.first-name}} {{}} {{"x": 1}} {b}')).toEqual([
    "a",
    "이름",
    "user.first-name",
  ]);
});

test("fills in one pass, and values stay text", () => {
  expect(fillPlaceholders("{{a}} {{ b }} {{c}}.", { a: "{{b}} $&", b: "" })).toEqual({
    text: "{{b}} $&  {{c}}.",
    unfilled: ["c"],
  });
});

test("ignores inherited object properties", () => {
  const text = "{{constructor}} {{__proto__}}";
  expect(fillPlaceholders(text, {})).toEqual({ text, unfilled: ["constructor", "__proto__"] });
});

test("matches names in either normal form", () => {
  expect(fillPlaceholders("{{이름}}".normalize("NFD"), { 이름: "민수" }).text).toBe("민수");
});
