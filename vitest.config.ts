import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { cloudflareTest, readD1Migrations } from "@cloudflare/vitest-pool-workers";
import { defineConfig } from "vitest/config";

process.env.WRANGLER_SEND_METRICS = "false";
process.env.CLOUDFLARE_CF_FETCH_ENABLED = "false";
// A developer's own secrets must not reach the tests.
process.env.CLOUDFLARE_LOAD_DEV_VARS_FROM_DOT_ENV = "false";
// Test on the workerd that local mode runs, instead of the older and slower one that the pool installs.
process.env.MINIFLARE_WORKERD_PATH ??= createRequire(import.meta.resolve("miniflare"))("workerd").default;
// With a larger heap and no flushing of bytecode, workerd spends less time on collecting garbage and on parsing again.
// The tests are too short to repay the time that V8's optimising compiler, TurboFan, takes.
process.env.MINIFLARE_WORKERD_V8_FLAGS ??=
  "--no-flush-bytecode --min-semi-space-size=32 --max-semi-space-size=64 --no-turbofan";

const worker = cloudflareTest(async () => ({
  wrangler: { configPath: "./wrangler.toml" },
  miniflare: {
    // A message that is sent after its test file has ended must go nowhere.
    outboundService: () => new Response(null, { status: 502 }),
    bindings: {
      MIGRATIONS: await readD1Migrations("migrations"),
      ADMIN_KEY: "test-admin-key",
      ANTHROPIC_API_KEY: "test-model-key",
      ANTHROPIC_BASE_URL: "http://127.0.0.1/model",
      TELEGRAM_BOT_TOKEN: "1:test-token",
      TELEGRAM_CHAT_ID: "42",
      TELEGRAM_WEBHOOK_SECRET: "test-webhook-secret",
      TELEGRAM_API_ROOT: "http://127.0.0.1/telegram",
      MONTHLY_BUDGET_USD: "25",
      GENERATE_BUDGET_USD: "25",
    },
  },
}));

/** Vite ignores `with { type: "text" }`, which the dashboard imports its assets with. Its own form of that is `?raw`. */
const textImports = {
  name: "text-imports",
  enforce: "pre",
  transform: (code: string, id: string) =>
    id.endsWith("/dashboard/assets/index.ts") ? code.replaceAll('" with { type: "text" }', '?raw"') : null,
} as const;

/** The dependencies' source maps are most of what Vite would generate, and of what it would send to each runtime. */
const noDependencyMaps = {
  name: "no-dependency-maps",
  enforce: "post",
  transform: (code: string, id: string) => (id.includes("/node_modules/") ? { code, map: { mappings: "" } } : null),
} as const;

/** Test files share a process or a workerd runtime, so a file must undo whatever global state it changes. */
const shared = { isolate: false, unstubEnvs: true };

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // One more than the cores, since tests also wait for timers. Each has to import the Worker, so more stops paying.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    // They run in the order of their names. The unit tests are last, since their short files fill idle cores best.
    projects: [
      {
        test: {
          name: "unit",
          ...shared,
          include: ["test/unit/**/*.test.ts"],
          testTimeout: 30_000,
        },
      },
      {
        test: {
          name: "local",
          ...shared,
          globalSetup: "test/support/build.ts",
          include: ["test/local/**/*.test.ts"],
          testTimeout: 120_000,
        },
      },
      {
        plugins: [textImports, noDependencyMaps, worker],
        test: {
          name: "features",
          ...shared,
          // Otherwise vitest replaces every stylesheet with an empty string.
          css: true,
          include: ["test/worker/**/*.test.ts"],
          setupFiles: ["test/support/setup.ts"],
          testTimeout: 60_000,
          deps: {
            optimizer: {
              ssr: {
                enabled: true,
                include: [
                  "@anthropic-ai/sdk",
                  "@anthropic-ai/sdk/helpers/json-schema",
                  "@anthropic-ai/sdk/lib/MessageStream",
                  "@anthropic-ai/sdk/streaming",
                  "@pydantic/genai-prices",
                  "openai",
                  "drizzle-orm",
                  "drizzle-orm/d1",
                  "drizzle-orm/sqlite-core",
                  "diff",
                  "franc",
                  "grammy/web",
                  "htmlparser2",
                  "re2js",
                  "hono",
                  "zod",
                  "yaml",
                ],
              },
            },
          },
        },
      },
    ],
  },
});
