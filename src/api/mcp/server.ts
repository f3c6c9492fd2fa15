import type { CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { version } from "../../../package.json";
import { Problem } from "../../lib/errors.ts";
import type { Caller } from "../../platform/auth/caller.ts";
import type { Services } from "../../platform/config/env.ts";
import { MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import { explainError } from "../../platform/db/storage.ts";
import { mayCall, perform } from "../perform.ts";
import type { Route } from "../route.ts";
import { routes } from "../routes/index.ts";
import { argumentsOf, type ToolArguments } from "./arguments.ts";
import { INSTRUCTIONS, type Tool, tools } from "./tools.ts";

let offered: (Tool & ToolArguments & { name: string; route: Route })[] | undefined;

/** Gives a server the tools that the caller's key may use. */
function withTools(server: McpServer, services: Services, caller: Caller): McpServer {
  offered ??= Object.entries(tools).flatMap(([name, tool]) =>
    routes
      .filter(({ method, path }) => `${method} ${path}` === tool.call)
      .map((route) => ({ name, route, ...tool, ...argumentsOf(route) })),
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
          const { message } = await explainError(services.env, error);
          return { content: [{ type: "text", text: message }], isError: true };
        }
      },
    );
  }
  return server;
}

/** Answers one MCP request. Nothing is kept between requests, so the key is checked on each. */
export async function serveMcp(services: Services, caller: Caller, request: Request): Promise<Response> {
  // The protocol asks this of every server, against web pages that reach one on localhost.
  const origin = request.headers.get("origin");
  if (origin && URL.parse(origin)?.host !== new URL(request.url).host) {
    throw new Problem(403, "A web page of another origin may not call /mcp. Connect from an MCP client.");
  }
  // Loaded on first use, since it builds hundreds of schemas that the Worker's start should not pay for.
  const { createMcpHandler, McpServer } = await import("@modelcontextprotocol/server");
  const options = { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } } };
  const server = (): McpServer => withTools(new McpServer({ name: "whetstone", version }, options), services, caller);
  return createMcpHandler(server, { maxRequestBodySize: MAX_REQUEST_BYTES }).fetch(request);
}
