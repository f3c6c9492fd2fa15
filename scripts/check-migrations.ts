// Fails if the schema has changed since the last migration was generated.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, rmSync } from "node:fs";

// drizzle-kit accepts only a relative path.
const COPY = ".wrangler/migrations-check";

rmSync(COPY, { recursive: true, force: true });
cpSync("migrations", COPY, { recursive: true });
const args = ["generate", "--dialect", "sqlite", "--schema", "src/platform/db/schema/*.ts", "--out", COPY];
const output = execFileSync("drizzle-kit", args, { encoding: "utf8" });

// It exits with 0 after some errors, so also check for its success message.
if (readdirSync(COPY).length !== readdirSync("migrations").length || !output.includes("No schema changes")) {
  console.error(`${output}\nThe migrations do not match the schema. Run npm run migrations.`);
  process.exit(1);
}
console.log("The migrations match the schema.");
