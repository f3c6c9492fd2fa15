// Bundles the Worker, the command line and the client into dist/. `--types` adds the client's declarations, and
// copies the client into its own package.
import { execFileSync } from "node:child_process";
import { cp, mkdir, rename, rm, writeFile } from "node:fs/promises";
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
    // One file starts faster than a tree of packages, and a module in it still runs only when it is imported.
    entryPoints: { cli: "src/cli/main.ts" },
    platform: "node",
    external: ["miniflare"],
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  },
  { entryPoints: { "client/index": "src/client/index.ts" }, platform: "neutral", target: "es2022" },
];

await mkdir("dist/client", { recursive: true });
await Promise.all(
  bundles.map(async (options) => {
    const { outputFiles } = await build({ ...options, bundle: true, format: "esm", outdir: "dist", write: false });
    for (const { path, contents } of outputFiles) {
      // Write and rename, so that a server that is starting never reads a partial file.
      await writeFile(`${path}.${process.pid}`, contents, { mode: 0o755 });
      await rename(`${path}.${process.pid}`, path);
    }
  }),
);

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
