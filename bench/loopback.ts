import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Json } from "./server.ts";

/** Serves a fake HTTP API on a free loopback port. If a response's stream fails, the connection is dropped. */
export async function serveLoopback(
  handle: (path: string, body: Json, headers: Headers) => Response | Promise<Response>,
): Promise<{ url: string; close(): void }> {
  const server = createServer(async (request, response) => {
    // A caller that is killed in mid-request leaves half a body.
    const sent = await text(request).catch(() => null);
    if (sent === null) return response.destroy();
    const headers = new Headers(request.headers as Record<string, string>);
    const reply = await handle(request.url ?? "/", JSON.parse(sent || "{}"), headers);
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    try {
      for await (const chunk of reply.body ?? []) await new Promise((written) => response.write(chunk, written));
      response.end();
    } catch {
      response.destroy();
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
