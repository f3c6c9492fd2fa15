import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Json } from "./server.ts";

/** Serves a stand-in for a JSON API on this machine. */
export async function serveLoopback(
  answer: (path: string, body: Json) => Response | Promise<Response>,
): Promise<{ url: string; close(): void }> {
  const server = createServer(async (request, response) => {
    // A caller that is killed in mid-request leaves half a body.
    const body = await json(request).catch(() => null);
    if (body === null) return response.destroy();
    const reply = await answer(request.url ?? "/", body);
    response
      .writeHead(reply.status, { ...Object.fromEntries(reply.headers), "content-type": "application/json" })
      .end(await reply.text());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
