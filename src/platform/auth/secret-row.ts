import { Problem } from "../../lib/errors.ts";
import { commitUnlessDuplicate, type Db, type Write } from "../db/client.ts";

/**
 * Inserts a row that holds the hash of a secret. Throws if the id already exists, since the existing secret cannot be
 * shown again. `secretName` starts the error message, as in "The key for support".
 */
export async function insertSecretRow(db: Db, insert: Write, secretName: string): Promise<void> {
  if (await commitUnlessDuplicate(db, [insert])) return;
  const advice = "If you did not copy it, revoke it and create another.";
  throw new Problem("already_exists", `${secretName} was already created, and is shown only once. ${advice}`);
}
