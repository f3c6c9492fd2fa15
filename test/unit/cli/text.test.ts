import { expect, it } from "vitest";
import { escapeControlCodes, toSafeJson } from "../../../src/cli/output.ts";

it("escapes control codes, and keeps their value in JSON", () => {
  const text = "a\x1b[2J\x9b\rb\u202e\tc\r\n";
  expect(escapeControlCodes(text)).toBe("a\\u001b[2J\\u009b\\u000db\\u202e\tc\n");
  expect(toSafeJson(text)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(toSafeJson(text))).toBe(text);
});
