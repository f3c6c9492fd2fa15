import { Hono } from "hono";
import type { Env, WorkerContext } from "../platform/config/env.ts";
import { assets } from "./assets/index.ts";
import { guard } from "./guard.ts";
import { missing } from "./pages/error.tsx";
import { screens } from "./pages/index.ts";
import { showSignIn, signIn, signOut } from "./pages/sign-in.tsx";
import { serveScreen } from "./serve.tsx";

export const dashboard = new Hono<{ Bindings: Env }>();

for (const { path, type, text } of Object.values(assets)) {
  dashboard.get(path, (c) =>
    c.body(text, 200, {
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "public, max-age=31536000, immutable",
      "x-content-type-options": "nosniff",
    }),
  );
}

dashboard.get("/sign-in", guard, showSignIn);
dashboard.post("/sign-in", guard, signIn);
dashboard.post("/sign-out", guard, signOut);
for (const screen of screens) dashboard.on(["GET", "POST"], screen.path, guard, (c) => serveScreen(screen, c));

// A browser that strays gets a page. Everything else gets the API's own answer.
dashboard.use(
  async (c, next) => (isStrayBrowser(c) ? next() : c.notFound()),
  guard,
  (c) => serveScreen(missing, c),
);

function isStrayBrowser({ req }: WorkerContext): boolean {
  return req.method === "GET" && Boolean(req.header("accept")?.includes("text/html")) && !req.path.startsWith("/v1/");
}
