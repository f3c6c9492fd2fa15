// Goes from a Cloudflare login to a migrated, running Worker. Running it again deploys an update.
import { askChoice, askYesNo } from "../src/cli/ask.ts";
import { isInteractive, printError } from "../src/cli/output.ts";
import { deploy } from "./deploy/steps.ts";
import { runWrangler } from "./deploy/wrangler.ts";

try {
  await deploy(runWrangler, isInteractive() ? { askChoice, askYesNo } : null);
} catch (error) {
  printError((error as Error).message);
  process.exitCode = 1;
}
