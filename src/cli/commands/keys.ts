import { note, type Outcome, say, sayTable } from "../output.ts";
import { allOf, type Session } from "../session.ts";

export async function listKeys(session: Session): Promise<Outcome> {
  const { api } = await session.server({ callsModel: false });
  const items = await allOf((query) => api("GET /keys", { query }));
  const rows = items.map(({ id, name, skills, created_at, revoked_at }) => [
    id,
    name,
    created_at.slice(0, 10),
    revoked_at ? "revoked" : (skills?.join(", ") ?? "all"),
  ]);
  if (rows.length > 0) sayTable([["ID", "NAME", "MADE", "SKILLS"], ...rows]);
  else say("There is no app key. Make one with whetstone keys create NAME.");
  return { json: { items } };
}

/** Only the key goes to standard output, so that it can be piped into a store of secrets. */
export async function createKey(
  session: Session,
  { name, skill }: { name: string; skill?: string[] },
): Promise<Outcome> {
  const { api } = await session.server({ callsModel: false });
  const made = await api("POST /keys", { body: { name, skills: skill } });
  say(made.key);
  note(`This key is shown only this once. Its id is ${made.id}.`);
  return { json: made };
}

export async function revokeKey(session: Session, { id }: { id: string }): Promise<Outcome> {
  const { api } = await session.server({ callsModel: false });
  const key = await api("DELETE /keys/{id}", { params: { id } });
  say(`Revoked the key of ${key.name}.`);
  return { json: key };
}
