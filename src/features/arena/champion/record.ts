import { eq, getTableColumns } from "drizzle-orm";
import { Problem } from "../../../lib/errors.ts";
import type { Services } from "../../../platform/config/env.ts";
import { pages } from "../../../platform/config/pages.ts";
import { commitUnlessTaken } from "../../../platform/db/client.ts";
import { type Page, type PageQuery, readPage } from "../../../platform/db/page.ts";
import { archivedChampions, learnings, matches } from "../../../platform/db/schema/arena.ts";
import { type Html, html, lines } from "../../../platform/notify/html.ts";
import { enqueue } from "../../../platform/notify/outbox.ts";
import { decideOnce } from "../../../skills/publish.ts";
import { axesWrites } from "../axes.ts";
import { MOST_REINITS_A_MONTH } from "./standing.ts";
import type { ArchivedChampion, Entry, Match } from "./title.ts";

function holdNotice(skill: string): Html {
  const path = `/v1/skills/${skill}`;
  return lines(
    html`<b>${skill}: manual intervention required</b>`,
    `Its champion has been initialised again at least ${MOST_REINITS_A_MONTH} times this month. Challenges go on, but there will be no more automatic initialisations until you act.`,
    html`See why in <code>GET ${path}/matches</code>. Vague axes, or inputs that are too unlike, are the usual cause. Then do one of these:`,
    html`• Seat a champion by hand: <code>PUT ${path}/champion</code>`,
    html`• Initialise again, with sharper axes: <code>POST ${path}/champion</code>`,
    html`• Keep this champion: <code>POST ${path}/champion/release</code>`,
  );
}

/** Writes an entry whole. A second try changes nothing. */
export async function recordEntry(services: Services, entry: Entry): Promise<void> {
  const { db } = services;
  await commitUnlessTaken(db, [
    decideOnce(db, `title:${entry.id}`),
    ...(entry.match ? [db.insert(matches).values(entry.match)] : []),
    ...(entry.archived ? [db.insert(archivedChampions).values(entry.archived)] : []),
    ...(entry.axes ? axesWrites(db, { [entry.skill]: entry.axes }) : []),
    ...entry.learnings.map((learning) => db.insert(learnings).values(learning)),
    ...(entry.needsPerson
      ? enqueue(services, `hold:${entry.id}`, holdNotice(entry.skill), [], pages.champion(entry.skill))
      : []),
  ]);
}

/** Newest first. */
export async function listMatches({ db }: Services, skill: string, query: PageQuery): Promise<Page<Match>> {
  return readPage(db, query, { from: matches, columns: getTableColumns(matches), where: [eq(matches.skill, skill)] });
}

/** Newest first, without their texts. */
export async function listArchive(
  { db }: Services,
  skill: string,
  query: PageQuery,
): Promise<Page<Omit<ArchivedChampion, "input" | "output">>> {
  const { input: _input, output: _output, ...columns } = getTableColumns(archivedChampions);
  return readPage(db, query, { from: archivedChampions, columns, where: [eq(archivedChampions.skill, skill)] });
}

export async function requireArchived({ db }: Services, skill: string, id: string): Promise<ArchivedChampion> {
  const [found] = await db.select().from(archivedChampions).where(eq(archivedChampions.id, id));
  if (found?.skill === skill) return found;
  throw new Problem(404, `"${id}" is not in the archive. GET /v1/skills/${skill}/champion/archive lists it.`);
}
