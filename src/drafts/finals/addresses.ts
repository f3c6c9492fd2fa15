// Manages the secret email addresses that people Bcc, so that the mail they send is recorded as finals. Knowing the
// address is the only authentication, since a From header can be forged.

import { and, eq, getTableColumns, isNull } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { randomId, sha256 } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import { insertSecretRow } from "../../platform/auth/secret-row.ts";
import type { Services } from "../../platform/config/env.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { mailAddresses } from "../../platform/db/schema/finals.ts";

export type MailAddress = Omit<typeof mailAddresses.$inferSelect, "hash">;

const { hash: _hash, ...publicColumns } = getTableColumns(mailAddresses);
const SECRET_IN_ADDRESS = /\+(wsm_[\da-f]{24})@/;

export const addressInput = z.strictObject({
  // The address without its secret. Email allows 64 characters before the @, and "+" and the secret take 29 of them.
  mailbox: z
    .email("must be the address that is routed to Whetstone, such as finals@example.com")
    .max(200)
    .regex(/^[^+@]{1,35}@/, "must have at most 35 characters, and no +, before the @"),
  // Mail that is sent to this address is matched only to the drafts of this app and skill, if they are given.
  app: shortTextField.nullish(),
  skill: skillNameField.nullish(),
});

/** Only this call returns the full address, since its secret is stored as a hash. Reusing an `id` is an error. */
export async function createAddress(
  { db }: Services,
  { mailbox, app = null, skill = null }: z.infer<typeof addressInput>,
  id: string = randomId("address"),
): Promise<MailAddress & { address: string }> {
  const secret = randomId("wsm");
  const row = { id, mailbox, app, skill, created_at: timestamp(), revoked_at: null };
  await insertSecretRow(db, db.insert(mailAddresses).values({ ...row, hash: await sha256(secret) }), "The address");
  return { ...row, address: mailbox.replace("@", `+${secret}@`) };
}

/** Looks up an address by the secret in `recipient`. Returns undefined if the secret is unknown or revoked. */
export async function findAddress({ db }: Services, recipient: string): Promise<MailAddress | undefined> {
  const secret = SECRET_IN_ADDRESS.exec(recipient.toLowerCase())?.[1];
  if (!secret) return undefined;
  const [found] = await db
    .select(publicColumns)
    .from(mailAddresses)
    .where(and(eq(mailAddresses.hash, await sha256(secret)), isNull(mailAddresses.revoked_at)));
  return found;
}

export function listAddresses({ db }: Services, query: PageQuery): Promise<Page<MailAddress>> {
  return readPage(db, query, { from: mailAddresses, columns: publicColumns });
}

export async function revokeAddress({ db }: Services, id: string): Promise<MailAddress> {
  const hasId = eq(mailAddresses.id, id);
  const [, [address]] = await db.batch([
    db
      .update(mailAddresses)
      .set({ revoked_at: timestamp() })
      .where(and(hasId, isNull(mailAddresses.revoked_at))),
    db.select(publicColumns).from(mailAddresses).where(hasId),
  ]);
  if (address) return address;
  throw new Problem("not_found", `There is no mail address "${id}".`, {
    apiAdvice: "GET /v1/mail-addresses lists their ids.",
  });
}
