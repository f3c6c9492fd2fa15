import type { Command } from "commander";
import { DEFAULT_PORT } from "../local/defaults.ts";
import { runs } from "./action.ts";
import { budgetOption, commaList, toWhole } from "./values.ts";

export function addRunningCommands(program: Command): void {
  program.commandsGroup("Running Whetstone:");

  program
    .command("serve")
    .description("run Whetstone on this machine")
    .option("--port <number>", "the port on 127.0.0.1; 0 takes any free one", toWhole(0, 65535), DEFAULT_PORT)
    .option("--example", "load an invented example and learn from it, apart from your data unless --data is given")
    .option("--reset", "with --example: first delete everything in the example's folder, your own skills too")
    .action(runs(() => import("../commands/serve.ts")));

  program
    .command("resume")
    .description("go on with a job that was interrupted or failed")
    .argument("<job>", "its id")
    .addOption(budgetOption("as before"))
    .action(runs(() => import("../commands/resume.ts")));

  const keys = program.command("keys").description("list, make or revoke the keys of apps");
  const ofKeys = (name: "list" | "create" | "revoke"): ReturnType<typeof runs> =>
    runs(async () => ({ run: (await import("../commands/keys.ts"))[name] }));
  keys.command("list", { isDefault: true }).description("list the keys").action(ofKeys("list"));
  keys
    .command("create")
    .description("make a key, which is shown only this once")
    .argument("<name>", "the app's name")
    .option("--skill <list>", "the skills that it may use (default: all)", commaList)
    .action(ofKeys("create"));
  keys.command("revoke").description("revoke a key").argument("<id>", "its id").action(ofKeys("revoke"));

  program
    .command("telegram")
    .description("connect a Telegram bot")
    .command("setup")
    .description("check the bot's token, find your chat and save both")
    .option("--chat-id <id>", "the chat, if you know it")
    .option("--replace-webhook", "with WHETSTONE_URL: take the bot over from another address")
    .action(runs(() => import("../commands/telegram-setup.ts")));

  program
    .command("export")
    .description("write a backup of everything")
    .argument("<file>", "where to write it")
    .option("--force", "replace the file if it exists")
    .action(runs(() => import("../commands/export.ts")));

  program
    .command("restore")
    .description("load a backup into an empty Whetstone")
    .argument("<file>", "what export wrote")
    .action(runs(() => import("../commands/restore.ts")));

  program
    .command("doctor")
    .description("check the server, the settings and the skills' files, at no cost")
    .action(runs(() => import("../commands/doctor.ts")));

  program
    .command("embedded-server", { hidden: true })
    .action(
      runs(async () => ({ run: async ({ folder }) => (await import("../local/embedded.ts")).runEmbedded(folder) })),
    );
}
