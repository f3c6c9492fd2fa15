// One server and one simulated model for a file of command-line tests. Each test gets a skill name of its own.
import { afterAll, afterEach, beforeAll, onTestFinished } from "vitest";
import { startServer } from "../../bench/server.ts";
import { makeProject, replyTo, SKILL, serveModel } from "./cli.ts";

export function useServer() {
  let skills = 0;
  const world = {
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
        WHETSTONE_URL: world.server.url,
        WHETSTONE_KEY: world.server.key,
      });
      onTestFinished(project.remove);
      const call = (method, path = "", body = undefined) =>
        world.server.call(method, `/v1/skills/${name}${path}`, body);
      return Object.assign(project, { name, home: `skills/${name}`, file: `skills/${name}/SKILL.md`, call });
    },
  };
  beforeAll(async () => {
    world.model = await serveModel();
    world.server = await startServer(world.model.settings);
  }, 120_000);
  afterEach(() => Object.assign(world.model, { respond: replyTo, requests: [] }));
  afterAll(async () => {
    await world.server?.close();
    world.model.close();
  });
  return world;
}
