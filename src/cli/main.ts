import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { EXIT, Failure, sayError, sayJson, useDataFolder, useJson } from "./output.ts";
import { addCommands } from "./program.ts";

const FOOTER = `
It talks to WHETSTONE_URL with WHETSTONE_KEY, or else uses the local data folder.
Exit codes: 0 success, 1 failure, 2 no gain, 3 a conflict or a question waits for you, 130 interrupted.`;

const program = new Command("whetstone")
  .description("Improves prompts from people's edits.")
  .on("option:json", useJson)
  .on("option:data", useDataFolder)
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", FOOTER)
  .exitOverride();

addCommands(program);
// Not beside a command, or `rollback --version 2` would print this, do nothing and count as a success.
if (!program.commands.some((command) => process.argv.includes(command.name()))) program.version(manifest.version);

// A reader such as `head` may leave early, which is no reason to drop the work in hand.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// The launcher was killed. An embedded server has a channel too, and ends in its own way.
if (process.channel && process.argv[2] !== "embedded-server") {
  process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
  process.channel.unref();
}

try {
  await program.parseAsync();
} catch (error) {
  const lacksCommand = error instanceof CommanderError && error.code === "commander.help";
  const message = lacksCommand ? "Name a command. --help lists them." : (error as Error).message;
  // Commander has printed its own message, or the help.
  const isPrinted = error instanceof CommanderError;
  const exit = isPrinted ? error.exitCode : error instanceof Failure ? error.exit : EXIT.failure;
  if (!isPrinted) sayError(message);
  if (exit !== EXIT.success) sayJson({ error: message.replace(/^error: /, ""), ...(error as Failure).facts });
  // Not left to end by itself, since a server that failed half way up would stay.
  process.stdout.write("", () => process.exit(exit));
}
