// One server and one fake model for a file of command-line tests. Each test gets its own skill name.
import { afterAll, afterEach, beforeAll, onTestFinished } from "vitest";
import { startServer } from "../../bench/server.ts";
import { makeProject, replyTo, SKILL, serveModel } from "./cli.ts";

export function useServer() {
  let skills = 0;
  const fixture = {
    server: undefined,
    model: undefined,
    /** A project with one skill, whose folder holds `files` too. */
    project(files = {}) {
      const name = `mail${++skills}`;
      const inFolder = Object.entries({ "SKILL.md": SKILL, ...files }).map(([path, text]) => [
        `skills/${name}/${path}`,
        text,
      ]);
      const project = makeProject(Object.fromEntries(inFolder), {
        WHETSTONE_URL: fixture.server.url,
        WHETSTONE_KEY: fixture.server.key,
      });
      onTestFinished(project.remove);
      const call = (method, path = "", body = undefined) =>
        fixture.server.call(method, `/v1/skills/${name}${path}`, body);
      return Object.assign(project, { name, home: `skills/${name}`, file: `skills/${name}/SKILL.md`, call });
    },
  };
  beforeAll(async () => {
    fixture.model = await serveModel();
    fixture.server = await startServer(fixture.model.settings);
  }, 120_000);
  afterEach(() => Object.assign(fixture.model, { respond: replyTo, requests: [] }));
  afterAll(async () => {
    await fixture.server?.close();
    fixture.model.close();
  });
  return fixture;
}
