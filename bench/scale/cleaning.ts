// Times mail cleaning on large, repetitive texts, on which a quadratic algorithm or a backtracking regex would take minutes.

import assert from "node:assert/strict";
import { cleanPair } from "../../src/lib/mail/clean.ts";
import { stripRepeatedFooters } from "../../src/lib/mail/signature.ts";
import { MARKDOWN, SIGNED } from "../../test/support/mail-forms.ts";

const TEXT_LENGTH = 200_000;
const LIMIT_MS = 10_000;
const REPEATED_PIECES = {
  text: [
    "\n",
    " ",
    "a",
    "a\n",
    "A,\n",
    "A\n\n",
    "> a\n\n",
    "a: 1\n\n",
    "1:11 2026 a@b.c:\n",
    "--\n",
    "' - ’–",
    "字\n",
    "](",
    "*_",
    "1 ",
  ],
  html: ["<a href=x>y</a>", "<b>", "<blockquote>a<p>", "<div class=signature>a", "<th>", "<i a=b "],
};

export function timeCleaning(): void {
  for (const format of ["text", "html"] as const) {
    for (const piece of REPEATED_PIECES[format]) {
      const text = `x${piece.repeat(TEXT_LENGTH / piece.length)}x`;
      const start = performance.now();
      stripRepeatedFooters([
        cleanPair(MARKDOWN, text, format),
        cleanPair(text, `${SIGNED}\n\n${text}\n\ny`, format),
        cleanPair(text, SIGNED, format),
      ]);
      const ms = Math.round(performance.now() - start);
      console.log(`Cleaning three pairs with 200 kB of ${JSON.stringify(piece)} as ${format} takes ${ms} ms.`);
      assert(ms < LIMIT_MS, `The limit is ${LIMIT_MS} ms.`);
    }
  }
}
