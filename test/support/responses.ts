// Checks real responses against the schemas that the routes declare. The Worker itself never parses a response.
import { expect } from "vitest";
import { routes } from "../../src/api/routes/index.ts";
import * as schemas from "../../src/api/schemas/index.ts";
import { findJobKind } from "../../src/features/jobs.ts";

const schemasByName = { ...schemas };
const patterns = routes.map((route) => ({
  route,
  pattern: new RegExp(`^${route.path.replace(/:\w+(?:\{(.*)\})?/g, (_, custom) => custom ?? "[^/]+")}$`),
}));

/** Fails if a JSON response does not match its schema, or has a field that the schema does not declare. */
export function expectDeclaredResponse(method, path, status, body) {
  const [pathname] = path.split("?");
  const { route } = patterns.find(({ route, pattern }) => route.method === method && pattern.test(pathname)) ?? {};
  expectMatch(
    status < 300 ? schemasByName[route.response] : schemasByName[route?.errorFormat?.schema ?? "Problem"],
    body,
    `${method} ${path}`,
  );
  // Erasure and retention cut parts out of a result. Kinds that a test defines have no schema.
  const result =
    route?.response === "Job" && body.status === "done" && !body.dropped_at && findJobKind(body.kind)?.result;
  if (result) expectMatch(result, body.result, `the ${body.kind} job`);
}

function expectMatch(schema, value, label) {
  const { data, error } = schema.safeParse(value);
  expect(error?.issues, `The response of ${label} does not match src/api/schemas`).toBeUndefined();
  // Parsing drops undeclared fields.
  expect(value, `The response of ${label} has fields that its schema does not declare`).toEqual(data);
}
