// Reads English numbers below 1,000 that are written in words.

const ONE_TO_NINETEEN =
  "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");

interface NumberPhrase {
  value: number;
  /** How many words the phrase has. */
  length: number;
}

function readBelowHundred([first = "", second = ""]: string[]): NumberPhrase | undefined {
  if (ONE_TO_NINETEEN.includes(first)) return { value: ONE_TO_NINETEEN.indexOf(first) + 1, length: 1 };
  if (!TENS.includes(first)) return undefined;
  const onesDigit = ONE_TO_NINETEEN.slice(0, 9).indexOf(second) + 1;
  return { value: (TENS.indexOf(first) + 2) * 10 + onesDigit, length: onesDigit > 0 ? 2 : 1 };
}

/** The number at the start of these lower-case words, if any. The caller must split "twenty-one" into two words. */
export function parseNumberWords(words: string[]): NumberPhrase | undefined {
  const first = readBelowHundred(words);
  if (!first || first.value > 9 || words[1] !== "hundred") return first;
  const restStart = words[2] === "and" ? 3 : 2;
  const rest = readBelowHundred(words.slice(restStart));
  return { value: first.value * 100 + (rest?.value ?? 0), length: rest ? restStart + rest.length : 2 };
}
