// Builds the environment variables for the programs that run in a workspace, and redacts secrets from their output.

import { delimiter, dirname } from "node:path";
import { PROVIDERS } from "../../platform/llm/endpoints.ts";
import { secretsInEnvironment } from "../environment-secrets.ts";

/** Whetstone's own variables, which include its secrets. */
const WHETSTONE_VARIABLE = /^(?:WHETSTONE_|TELEGRAM_|ADMIN_KEY$)/;
/**
 * git sets these variables for its hooks. If they were passed on, git commands in the workspace would change the user's
 * own repository.
 */
const GIT_VARIABLE = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|(?:ALTERNATE_)?OBJECT_DIRECTOR(?:Y|IES))$/;

export const MODEL_KEY_VARIABLES: string[] = Object.values(PROVIDERS).map(({ keySetting }) => keySetting);

export function workspaceEnvironment(workspaceRoot: string, withheldNames: string[] = []): NodeJS.ProcessEnv {
  const isInherited = (name: string): boolean =>
    !(WHETSTONE_VARIABLE.test(name) || GIT_VARIABLE.test(name) || withheldNames.includes(name));
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => isInherited(name))),
    PWD: workspaceRoot,
    // Stops git from finding a repository above the workspace, since the system's temporary folder may be inside one.
    GIT_CEILING_DIRECTORIES: [dirname(workspaceRoot), process.env.GIT_CEILING_DIRECTORIES]
      .filter(Boolean)
      .join(delimiter),
  };
}

/**
 * Replaces each secret with its variable's name, because an agent's output is stored, sent to the judge and quoted in
 * pull requests.
 */
export function redactSecrets(text: string): string {
  return secretsInEnvironment(process.env).reduce(
    (redacted, { name, secret }) => redacted.replaceAll(secret, `[${name}]`),
    text,
  );
}
