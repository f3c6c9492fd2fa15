// The control Worker: a small second Worker, through which local mode's Node process queries D1 and fires the cron
// trigger. Miniflare's own proxies can do both, but they start a thread and make a round trip for every method call,
// which slows down startup.

import type { Miniflare } from "miniflare";

export interface Statement {
  sql: string;
  params?: unknown[];
}

/** Runs the statements in one transaction, and returns the rows of the last statement. */
export type Database = <Row>(...statements: Statement[]) => Promise<Row[]>;

const CONTROL_SCRIPT = `export default {
  async fetch(request, { SECRET, DB, WORKER }) {
    if (request.headers.get("authorization") !== SECRET) return new Response(null, { status: 404 });
    try {
      const { statements, cron } = await request.json();
      if (cron) return Response.json(await WORKER.scheduled({ cron, scheduledTime: new Date() }));
      const results = await DB.batch(statements.map(({ sql, params = [] }) => DB.prepare(sql).bind(...params)));
      return Response.json(results.at(-1).results);
    } catch (error) {
      return new Response(error.message, { status: 500 });
    }
  },
};`;

/** Any local program can reach Miniflare's port, so the control Worker answers only requests that carry this secret. */
const SECRET = crypto.randomUUID();

/**
 * Miniflare's options for the control Worker, which must be first in Miniflare's list of Workers. To fire the cron
 * trigger, the caller must add a service binding named WORKER for the main Worker.
 */
export const controlWorker = (compatibilityDate: string, databaseId: string) => ({
  name: "control",
  modules: true as const,
  script: CONTROL_SCRIPT,
  compatibilityDate,
  compatibilityFlags: ["service_binding_extra_handlers"],
  bindings: { SECRET },
  d1Databases: { DB: databaseId },
});

async function callControlWorker<Reply>(runtime: Miniflare, body: object): Promise<Reply> {
  const response = await runtime.dispatchFetch("http://127.0.0.1/", {
    method: "POST",
    headers: { authorization: SECRET },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as Reply;
}

export function connectToDatabase(runtime: Miniflare): Database {
  return (...statements) => callControlWorker(runtime, { statements });
}

export function fireCron(runtime: Miniflare, cron: string): Promise<unknown> {
  return callControlWorker(runtime, { cron });
}
