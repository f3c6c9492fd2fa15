import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { z } from "zod";
import { draftIdField } from "../../drafts/input.ts";
import { checked } from "../input.ts";
import { jsonSchemaOf, pathSchemaOf } from "../openapi/input-schemas.ts";
import type { Sent } from "../perform.ts";
import type { Route } from "../route.ts";

/** A route's path, query and body as one flat object, in which the skill's `name` is called `skill`. */
export interface ToolArguments {
  /** For the agent to read. It lets everything through, since the route checks the input and words the faults. */
  schema: StandardSchemaWithJSON<Record<string, unknown>>;
  split(args: Record<string, unknown>): Sent;
}

export function argumentsOf(route: Route): ToolArguments {
  const { name, id } = pathSchemaOf(route).shape;
  const inPath = { ...(name && { skill: name }), ...(id && { id: draftIdField }) };
  const others = ((route.body ?? route.query) as z.ZodObject).shape;
  const described = jsonSchemaOf(z.strictObject({ ...inPath, ...others }));
  // The route reads the other fields. Their names are checked here.
  const known = Object.fromEntries(Object.keys(others).map((field) => [field, z.unknown().optional()]));
  const outline = z.strictObject({ ...known, ...inPath });

  return {
    schema: {
      "~standard": {
        version: 1,
        vendor: "whetstone",
        validate: (value) => ({ value: value as Record<string, unknown> }),
        jsonSchema: { input: () => described, output: () => described },
      },
    },
    split(args) {
      const given: Record<string, unknown> = checked(outline, args, "arguments");
      // Agents write null for what they leave out, which a query does not know.
      const rest = Object.fromEntries(
        Object.entries(given).filter(([field, value]) => field in known && value !== null),
      );
      return { params: { name: name && given.skill, id: id && given.id }, query: () => rest, body: () => rest };
    },
  };
}
