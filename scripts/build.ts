// Bundles the Worker and the command line into dist/.
import { mkdir, rename, writeFile } from "node:fs/promises";
import { type BuildOptions, build } from "esbuild";

const bundles: BuildOptions[] = [
  {
    entryPoints: { worker: "src/worker.ts" },
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  },
  { entryPoints: { cli: "src/cli/main.ts" }, platform: "node", packages: "external" },
];

await mkdir("dist", { recursive: true });
for (const options of bundles) {
  const { outputFiles } = await build({ ...options, bundle: true, format: "esm", outdir: "dist", write: false });
  for (const { path, contents } of outputFiles) {
    // By rename, so that a server that is just starting never reads half a file.
    await writeFile(`${path}.${process.pid}`, contents, { mode: 0o755 });
    await rename(`${path}.${process.pid}`, path);
  }
}
