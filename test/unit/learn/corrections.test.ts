import { expect, it } from "vitest";
import { withFactCorrections } from "../../../src/features/learn/corrections.ts";

function correctedLine(line, from, to) {
  const pairs = ["pan", "kettle", "whisk"].map((thing, n) => {
    const text = (days) =>
      `Thanks for asking about the ${thing}. Refunds are available within ${days} days of delivery.`;
    return { id: `d${n}`, draft: text(from), final: text(to) };
  });
  return withFactCorrections([], pairs, `- ${line}\n`, "en").find(({ line_edit }) => line_edit)?.line_edit.after;
}

it.each([
  ["thirty", "30", "60"],
  ["30", "thirty", "sixty"],
  ["forty-five", "45", "60"],
  ["twenty one", "21", "14"],
  ["thirty (30)", "30", "60"],
  ["one hundred and eighty", "180", "90"],
])("corrects %s days in a skill when people change %s to %s", (written, from, to) => {
  const line = (days) => `Refunds are available within ${days} days of delivery.`;
  expect(correctedLine(line(written), from, to)).toBe(line(to));
});

it.each([
  "Refunds are available within thirty-five days of delivery.",
  "Refunds are available within one hundred and thirty days of delivery.",
  "Passwords expire after thirty days.",
])("leaves alone: %s", (line) => {
  expect(correctedLine(line, "30", "60")).toBeUndefined();
});
