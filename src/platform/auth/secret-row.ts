import { Problem } from "../../lib/errors.ts";
import { commitUnlessDuplicate, type Db, type Write } from "../db/client.ts";

/** Inserts a row with the hash of a secret. A repeated id is an error, since its secret cannot be shown again. */
export async function insertSecretRow(db: Db, insert: Write, subject: string): Promise<void> {
  if (await commitUnlessDuplicate(db, [insert])) return;
  const advice = "If you did not copy it, revoke it and create another.";
  throw new Problem("already_exists", `${subject} was already created, and is shown only once. ${advice}`);
}
