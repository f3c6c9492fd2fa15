import { learnOptions, startLearn } from "../../learn/start.ts";
import { listRules } from "../../skills/rules.ts";
import { requireKnownSkill } from "../../skills/versions.ts";
import { route } from "../route.ts";

export const learnRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/learn",
    summary: "Run Analyze and Evolve now",
    status: 202,
    body: learnOptions,
    handle: async ({ services, params, body }) => {
      await requireKnownSkill(services, params.name);
      return startLearn(services, params.name, body);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/rules",
    summary: "List the learned rules that stand, wait or were rejected",
    handle: async ({ services, params }) => {
      await requireKnownSkill(services, params.name);

      return { items: await listRules(services, params.name), next_cursor: null };
    },
  }),
];
