// Detects a text's language: first by its script, and then by character trigrams, with the franc library.

import { francAll } from "franc";
import { detectScript } from "./writing-system.ts";

/**
 * The languages (ISO 639-3 codes) that franc may choose from when several share a script. franc knows many more, but
 * when it picks one of those for a short text, it is usually wrong.
 */
const CANDIDATE_LANGUAGES =
  `eng deu spa fra ita por nld pol swe tur dan nob fin ces slk slv hun ron hrv lit lvs ekk cat ind vie swh
  rus ukr bul srp bel kaz arb pes urd hin mar npi`.split(/\s+/);
/** franc reads no more than this many characters. */
const MAX_TRIGRAM_SAMPLE_LENGTH = 2048;
/**
 * franc's best guess replaces the script's most common language only if the difference between their scores, times the
 * square root of the sample's length, exceeds this.
 */
const MIN_SCORE_MARGIN = 2;

/** A text's language as a two-letter tag, ignoring code and links. Latin script defaults to "en". */
export function detectLanguage(text: string): string {
  const { language, prose } = detectScript(text);
  return language === "ja" ? language : detectByTrigrams(prose, language);
}

/** Distinguishes the languages that share a script. */
function detectByTrigrams(prose: string, defaultLanguage: string): string {
  // Repeated words are removed. They add no evidence, and the longer a text is, the closer franc's scores for different
  // languages become.
  const sample = [...new Set(prose.toLowerCase().split(/[^\p{L}\p{M}'’]+/u))]
    .join(" ")
    .slice(0, MAX_TRIGRAM_SAMPLE_LENGTH);
  // Intl knows the two-letter tag for each of franc's three-letter codes.
  const scores = francAll(sample, { only: CANDIDATE_LANGUAGES }).map(([code, score]) => ({
    tag: new Intl.Locale(code).language,
    score,
  }));
  const [best] = scores;
  const fallback = scores.find(({ tag }) => tag === defaultLanguage);
  if (!best || !fallback) return defaultLanguage;
  return (best.score - fallback.score) * Math.sqrt(sample.length) > MIN_SCORE_MARGIN ? best.tag : defaultLanguage;
}
