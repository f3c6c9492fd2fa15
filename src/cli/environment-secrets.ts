// Finds the secrets in environment variables, so that capture and agent runs can keep them out of what they send.

const SECRET_NAME = /(?:KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)|_PASS|_PWD)$/i;
/** A shorter value is not treated as a secret, because a local model server's API key may be an ordinary word. */
const MIN_SECRET_LENGTH = 8;

/**
 * The value of each variable whose name suggests a secret, and the password of each variable that holds a URL. The
 * longest comes first, so that replacing one secret cannot leave the rest of a longer one behind.
 */
export function secretsInEnvironment(env: NodeJS.ProcessEnv): { name: string; secret: string }[] {
  return Object.entries(env)
    .map(([name, value = ""]) => ({
      name,
      secret: SECRET_NAME.test(name) ? value.trim() : (URL.parse(value)?.password ?? ""),
    }))
    .filter(({ secret }) => secret.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.secret.length - a.secret.length);
}
