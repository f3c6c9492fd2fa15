import { type CallToolResult, createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { version } from "../../../package.json";
import type { Caller } from "../../access/caller.ts";
import { MAX_REQUEST_BYTES } from "../../limits.ts";
import { Problem } from "../../problem.ts";
import type { Services } from "../../services.ts";
import { mayCall, perform } from "../perform.ts";
import { problemOf } from "../problems.ts";
import { routes } from "../routes/index.ts";
import { argumentsOf } from "./arguments.ts";
import { INSTRUCTIONS, tools } from "./tools.ts";

const offered = Object.entries(tools).flatMap(([name, tool]) =>
  routes
    .filter(({ method, path }) => `${method} ${path}` === tool.call)
    .map((route) => ({ name, route, ...tool, ...argumentsOf(route) })),
);

/** A server for one request, with the tools that its key may use. */
function serverFor(services: Services, caller: Caller): McpServer {
  const server = new McpServer(
    { name: "whetstone", version },
    { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } },
  );
  for (const { name, route, description, hints, schema, split } of offered) {
    if (!mayCall(caller, route)) continue;
    const annotations = { ...hints, openWorldHint: false };
    server.registerTool(
      name,
      { description, inputSchema: schema, annotations },
      async (args): Promise<CallToolResult> => {
        try {
          const answer = (await perform(route, services, caller, split(args))) as Record<string, unknown>;
          return { content: [{ type: "text", text: JSON.stringify(answer) }], structuredContent: answer };
        } catch (error) {
          return { content: [{ type: "text", text: problemOf(error).message }], isError: true };
        }
      },
    );
  }
  return server;
}

/** Answers one MCP request. Nothing is kept between requests, so the key is checked on each. */
export function serveMcp(services: Services, caller: Caller, request: Request): Promise<Response> {
  // The protocol asks this of every server, against web pages that reach one on localhost.
  const origin = request.headers.get("origin");
  if (origin && URL.parse(origin)?.host !== new URL(request.url).host) {
    throw new Problem(403, "A web page of another origin may not call /mcp. Connect from an MCP client.");
  }
  return createMcpHandler(() => serverFor(services, caller), { maxRequestBodySize: MAX_REQUEST_BYTES }).fetch(request);
}
