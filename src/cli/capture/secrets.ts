// Detects credentials in a captured text, so that the text is not sent to the server. A false positive loses only one
// draft, so the patterns are deliberately broad.

import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { secretsInEnvironment } from "../environment-secrets.ts";

/**
 * secretlint's recommended rules, without the rule that honours secretlint-disable comments. A comment in a text must
 * not be able to turn detection off.
 */
const SECRETLINT_RULES = rules
  .filter(({ meta }) => meta.id !== "@secretlint/secretlint-rule-filter-comments")
  .map((rule) => ({ id: rule.meta.id, rule }));

/**
 * Regex fragments for the label of a secret, such as the "password" in "password: x". "pass" and "key" are ordinary
 * words, so they match only at the end of a longer name, such as db_pass.
 */
const PASSWORD_LABEL = "(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd|[a-z]_(?:pass|pw)|비밀번호|パスワード)";
const SECRET_LABEL = `(?:${PASSWORD_LABEL}|secret|token|credential|(?:api|access|private|admin|auth|licen[cs]e)[ _-]?key|[a-z]_key(?==))s?`;
/**
 * secretlint knows the formats of particular services. These patterns find a credential of any service by its shape or
 * label.
 */
const SECRET_PATTERNS = [
  // A labelled value, other than a stand-in such as $TOKEN or <key>. The value must contain a digit or a symbol, so
  // that prose does not match.
  new RegExp(
    String.raw`${SECRET_LABEL}(?:[_-]\w{1,30})?["'\`*]{0,3}(?: ?(?:[:=]|=>)| is| to)[ \t"'\`*]{0,6}(?![$<{\[(/]|https?:)(?=[^\s"'\`]{0,200}(?:\d|[!@#%^&+]\w))[^\s"'\`]{6,}`,
    "i",
  ),
  // A labelled value that is quoted, or that is assigned as NAME=value.
  new RegExp(String.raw`${SECRET_LABEL}["']? ?(?:[:=] ?["']|=)(?![$<{.…]|your|xxx)[^\s"']{6,}`, "i"),
  // A password line in a configuration file, where even an ordinary word counts as a secret.
  new RegExp(
    String.raw`^[ \t-]{0,40}[\w.-]{0,40}${PASSWORD_LABEL} ?[:=] ?(?![$<{\[(*.…"']|your|xxx|string\b)\S{6,}$`,
    "im",
  ),
  // A credential passed as a command-line option.
  /--(?:password|token|api-key)[ =]["']?(?![$<{-]|your|xxx)(?=\S{0,200}\d)\S{6,}|\bcurl\b.{0,200} (?:-u|--user) ["']?[^\s:]{1,100}:(?![$<{])[^\s"']{4,}/i,
  // The value of an Authorization header.
  /\b(?:Bearer|Basic) (?=\S{0,200}[\d=])[\w.~+/=-]{16,}/,
  // A URL that contains a password.
  /\b[a-z][a-z+]{1,20}:\/\/[^\s:/@]{0,100}:(?![$<{])[^\s/@]{3,200}@/i,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY/,
  // A key with a known prefix, such as those of AWS, OpenAI, Whetstone, GitHub and Slack.
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\b(?:sk|ws[ak]|gh[opsu]|xox[a-z])[_-](?=[\w-]{0,200}\d)[\w-]{16,}/,
];
const LONG_WORD = /[A-Za-z\d+_-]{24,}/g;
/**
 * A random string switches between upper case, lower case and digits at more than this share of its positions. An
 * identifier switches less often.
 */
const MIN_RANDOM_SWITCH_RATE = 0.4;

function looksRandom(word: string): boolean {
  const segments = word.match(/[A-Z][a-z]+|[A-Z]+|[a-z]+|\d+/g) ?? [];
  // Requiring both upper and lower case excludes commit hashes and UUIDs.
  return (
    [/[a-z]/, /[A-Z]/, /\d/].every((characterClass) => characterClass.test(word)) &&
    segments.length > word.length * MIN_RANDOM_SWITCH_RATE
  );
}

/** Besides matching known formats, this searches the text for the secrets in the environment variables. */
export async function mayContainSecret(text: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  if (secretsInEnvironment(env).some(({ secret }) => text.includes(secret))) return true;
  if (SECRET_PATTERNS.some((pattern) => pattern.test(text))) return true;
  if (text.match(LONG_WORD)?.some(looksRandom)) return true;
  const { messages } = await lintSource({
    source: { content: text, filePath: "draft.txt", contentType: "text" },
    options: { config: { rules: SECRETLINT_RULES }, noPhysicFilePath: true },
  });
  return messages.length > 0;
}
