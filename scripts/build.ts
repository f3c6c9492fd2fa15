// Bundles the Worker, the command line and the client into dist/. `--types` adds the client's declarations, and
// copies the client into its own package.
import { execFileSync } from "node:child_process";
import { cp, glob, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type BuildOptions, build } from "esbuild";

/** Less text loads faster. Names stay for stack traces, and lines stay short because Node prints the one that threw. */
const compact: BuildOptions = { minifyWhitespace: true, lineLimit: 200 };

const bundles: BuildOptions[] = [
  {
    ...compact,
    entryPoints: { worker: "src/worker.ts" },
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  },
  {
    ...compact,
    // A bundle starts faster than a tree of packages. It is split into chunks, so that a command loads only its own code.
    entryPoints: { cli: "src/cli/main.ts" },
    splitting: true,
    chunkNames: "cli-[hash]",
    platform: "node",
    external: ["miniflare"],
    banner: {
      js: 'const require = globalThis.process.getBuiltinModule("node:module").createRequire(import.meta.url);',
    },
  },
  { entryPoints: { "client/index": "src/client/index.ts" }, platform: "neutral", target: "es2022" },
];

const results = await Promise.all(
  bundles.map((options) => build({ ...options, bundle: true, format: "esm", outdir: "dist", write: false })),
);
// An entry point comes before its chunks in this list, and must be written after them.
const files = results.flatMap(({ outputFiles }) => outputFiles).reverse();
await mkdir("dist/client", { recursive: true });
for (const { path, contents } of files) {
  // Write and rename, so that a server that is starting never reads a partial file.
  await writeFile(`${path}.${process.pid}`, contents, { mode: 0o755 });
  await rename(`${path}.${process.pid}`, path);
}
for await (const chunk of glob("dist/cli-*.js")) {
  if (!files.some(({ path }) => path === resolve(chunk))) await rm(chunk, { force: true });
}

if (process.argv.includes("--types")) {
  // tsc also emits the Worker modules that the client's types are inferred from. Only the client's are published.
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.client.json", "--outDir", "dist/all-types"];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
  await rm("dist/types", { recursive: true, force: true });
  await rename("dist/all-types/client", "dist/types");
  await rm("dist/all-types", { recursive: true });
  await rm("packages/client/dist", { recursive: true, force: true });
  await cp("dist/types", "packages/client/dist", { recursive: true });
  await cp("dist/client/index.js", "packages/client/dist/index.js");
}
