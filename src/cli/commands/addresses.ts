// `whetstone addresses` manages the secret email addresses that people put in Bcc, so that Whetstone receives their
// sent mail and records it as finals. Each is made by adding a secret to a `mailbox`, a base address such as
// finals@example.com.

import { resolveSkillName } from "../files/skill-folder.ts";
import { type CommandResult, commandHint, print, printInfo, printTable } from "../output.ts";
import { fetchAll, type Session } from "../session.ts";

export async function runListAddresses(session: Session): Promise<CommandResult> {
  const { api } = await session.server({ callsModel: false });
  const items = await fetchAll((query) => api("GET /mail-addresses", { query }));
  const rows = items.map(({ id, mailbox, app, skill, created_at, revoked_at }) => [
    ...[id, mailbox, app ?? "any", skill ?? "any"],
    revoked_at ? "revoked" : created_at.slice(0, 10),
  ]);
  if (rows.length > 0) printTable([["ID", "MAILBOX", "APP", "SKILL", "CREATED"], ...rows]);
  else print(`There are no mail addresses. Create one with ${commandHint("addresses create MAILBOX")}.`);
  return { json: { items } };
}

export async function runCreateAddress(
  session: Session,
  { mailbox, app, skill }: { mailbox: string; app?: string; skill?: string },
): Promise<CommandResult> {
  const { api } = await session.server({ callsModel: false });
  const newAddress = await api("POST /mail-addresses", {
    body: { mailbox, app, skill: skill && resolveSkillName(skill) },
  });
  print(newAddress.address);
  printInfo(`Put this address in Bcc. It is shown only once. Its id is ${newAddress.id}.`);
  return { json: newAddress };
}

export async function runRevokeAddress(session: Session, { id }: { id: string }): Promise<CommandResult> {
  const { api } = await session.server({ callsModel: false });
  const address = await api("DELETE /mail-addresses/{id}", { params: { id } });
  print(`Revoked ${id}. Mail to it now bounces.`);
  return { json: address };
}
