import { monthOf } from "../../lib/time.ts";
import { labelField, skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { listModelCalls, spendIn } from "../../platform/llm/spend.ts";
import { route } from "../route.ts";

export const spendRoutes = [
  route({
    method: "GET",
    path: "/spend",
    summary: "Get this month's spend against both caps",
    handle: async ({ services }) => ({
      month: monthOf(),
      jobs: await spendIn(services, "jobs"),
      generate: await spendIn(services, "generate"),
    }),
  }),
  route({
    method: "GET",
    path: "/spend/calls",
    summary: "List model calls with their tokens and dollars",
    query: pageQuery.extend({ job_id: labelField.optional(), skill: skillNameField.optional() }),
    handle: ({ services, query }) => listModelCalls(services, query),
  }),
];
