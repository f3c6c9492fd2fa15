// The entry point of the command line: parses the arguments, runs the command, and turns errors into exit codes.

import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { CliError, EXIT, enableJsonOutput, printError, printJson, setHintDataFolder } from "./output.ts";
import { addCommands } from "./program.ts";

const HELP_FOOTER = `
Commands use the server at WHETSTONE_URL, with WHETSTONE_KEY, or else the local data folder.
Exit codes: 0 success, 1 failure, 2 no gain or a failed eval,
3 a conflict or question needs your input, 130 interrupted.`;

const program = new Command("whetstone")
  .description("Improves prompts from people's edits.")
  .on("option:json", enableJsonOutput)
  .on("option:data", setHintDataFolder)
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", HELP_FOOTER)
  .exitOverride();

addCommands(program);
// Accept --version only if no command is given. Otherwise `rollback --version 2`, a mistake for `--to 2`, would print
// Whetstone's version and exit with 0.
if (!program.commands.some((command) => process.argv.includes(command.name()))) program.version(manifest.version);

// Ignore write errors: a reader such as `head` may close the pipe early (EPIPE), and the command should still finish.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// Stop if the launcher (bin/whetstone.js) is killed, which closes the IPC channel. An embedded server also has an IPC
// channel, but manages its own shutdown.
if (process.channel && process.argv[2] !== "embedded-server") {
  process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));
  process.channel.unref();
}

try {
  await program.parseAsync();
} catch (error) {
  const lacksCommand = error instanceof CommanderError && error.code === "commander.help";
  const message = lacksCommand ? "Name a command. --help lists them." : (error as Error).message;
  // Before Commander throws, it prints its own error message or the help.
  const isAlreadyPrinted = error instanceof CommanderError;
  const exitCode = isAlreadyPrinted ? error.exitCode : error instanceof CliError ? error.exit : EXIT.failure;
  if (!isAlreadyPrinted) printError(message);
  if (exitCode !== EXIT.success) printJson({ error: message.replace(/^error: /, ""), ...(error as CliError).details });
  // Exit explicitly, because a half-started server would keep the process alive.
  process.stdout.write("", () => process.exit(exitCode));
}
