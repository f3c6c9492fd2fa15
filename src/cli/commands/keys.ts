// `whetstone keys` lists, creates and revokes app keys.

import { type CommandResult, commandHint, print, printInfo, printTable } from "../output.ts";
import { fetchAll, type Session } from "../session.ts";

export async function runListKeys(session: Session): Promise<CommandResult> {
  const { api } = await session.server({ callsModel: false });
  const items = await fetchAll((query) => api("GET /keys", { query }));
  const rows = items.map(({ id, name, prefix, skills, created_at, last_used_at, revoked_at }) => [
    id,
    name,
    prefix ? `${prefix}…` : "",
    created_at.slice(0, 10),
    // An earlier release stored neither a key's prefix (its first characters) nor when the key was last used.
    last_used_at?.slice(0, 10) ?? (prefix ? "never" : "unknown"),
    revoked_at ? "revoked" : skills ? skills.join(", ") || "none" : "all",
  ]);
  if (rows.length > 0) printTable([["ID", "NAME", "KEY", "CREATED", "LAST USED", "SKILLS"], ...rows]);
  else print(`There are no app keys. Create one with ${commandHint("keys create NAME")}.`);
  return { json: { items } };
}

/** Only the key goes to standard output, so that it can be piped into a secret store. */
export async function runCreateKey(
  session: Session,
  { name, skill }: { name: string; skill?: string[] },
): Promise<CommandResult> {
  const { api } = await session.server({ callsModel: false });
  const createdKey = await api("POST /keys", { body: { name, skills: skill } });
  print(createdKey.key);
  printInfo(`This key is shown only once. Its id is ${createdKey.id}.`);
  return { json: createdKey };
}

export async function runRevokeKey(session: Session, { id }: { id: string }): Promise<CommandResult> {
  const { api } = await session.server({ callsModel: false });
  const key = await api("DELETE /keys/{id}", { params: { id } });
  print(`Revoked the key of ${key.name}.`);
  return { json: key };
}
