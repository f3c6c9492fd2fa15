import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_FOLDER, DEFAULT_PORT } from "./local/paths.ts";
import { type Outcome, sayJson } from "./output.ts";
import type { Session } from "./session.ts";

/** Declares every command, and the options that all of them take. */
export function addCommands(program: Command): Command {
  program
    .option("--json", "print the result as one JSON document")
    .option("--data <folder>", `use this local data folder (default: ${DEFAULT_FOLDER})`);
  for (const add of [addImprovingCommands, addSkillFileCommands, addJudgingCommands, addRunningCommands]) add(program);
  return program;
}

const direction = (flags: string, help: string): Option => new Option(flags, help).choices(["higher", "lower"]);

/** A run keeps these, so giving them to a resume would change nothing. */
const SET_AT_THE_START =
  "checklist cases testInput rounds targetScore consecutive minDelta modelExecute modelMutate modelJudge seed".split(
    " ",
  );

export function addImprovingCommands(program: Command): void {
  program.commandsGroup("Improving:");

  takingSkill(program.command("optimize"))
    .description("search for a better text, against a checklist or your own command")
    .option("--checklist <file>", "(default: the skill's evals/checklist.yaml)")
    .option("--cases <file>", "JSON, JSON Lines, CSV or text (default: the skill's evals/evals.json)")
    .option("--test-input <text>", "a case, in place of evals.json; may be repeated", repeated)
    .option("--rounds <number>", "the most changes to try (default: 50)", toWhole(1, 200))
    .option("--target-score <score>", "stop at this score (default: 0.95 with a checklist)", toNumber)
    .option("--consecutive <number>", "how often in a row it must be reached (default: 3)", toWhole(1, 100))
    .option("--min-delta <gain>", "the least gain that counts", toNumber)
    .option("--model-execute <model>", "the model that runs the skill")
    .option("--model-mutate <model>", "the model that edits it")
    .option("--model-judge <model>", "the model that judges the outputs")
    .addOption(budgetOption("2"))
    .option("--seed <text>", "makes the search's own random choices repeat")
    .addOption(new Option("--dry-run", "try one round, and forecast the cost").conflicts(["write", "resume"]))
    .option("--write", "without asking, make your edits live, and on a shown gain write and approve the result")
    .addOption(
      new Option("--resume [job]", "go on with the skill's last run, or with this one").conflicts(SET_AT_THE_START),
    )
    .option("--strategy <text>", "with --resume after a plateau: same, new, or your own words")
    .optionsGroup("Your own metric:")
    .addOption(
      new Option("--verify <command>", "prints a number for the file {candidate}").conflicts([
        "checklist",
        "cases",
        "testInput",
      ]),
    )
    .addOption(direction("--direction <way>", "which values are better (default: higher)"))
    .option("--goal <text>", "what the number measures, for the editor")
    .option("--samples <number>", "take the median of this many runs (default: 1)", toWhole(1, 15))
    .option("--confirm", "keep a change only if a second measurement agrees")
    .option("--confirm-within <share>", "how closely it must agree (default: 0.01)", toNumber)
    .option("--final-pairs <number>", "the runs of each text in the final test (default: 5)", toWhole(4, 50))
    .option("--guard <command>", "must exit with 0 for a change to be kept")
    .addOption(direction("--guard-direction <way>", "the guard prints a number, which is better this way"))
    .option("--guard-tolerance <share>", "how much worse than the baseline it may get (default: 0)", toNumber)
    .option("--timeout <seconds>", "for one run of either command (default: 600)", toWhole(1, 86_400))
    .action(runs(() => import("./commands/optimize.ts"), "runOptimize"));

  program
    .command("import")
    .description("store past drafts and finals")
    .argument("<files...>", "CSV, TSV, JSON, JSON Lines or YAML")
    .option("--skill <skill>", "the skill, unless a column names it")
    .addOption(new Option("--date-order <order>", "how to read a date such as 03/04/2026").choices(["dmy", "mdy"]))
    .addOption(new Option("--dry-run", "read the files, and store nothing").conflicts("learn"))
    .option("--replace-finals", "a row with the id and the draft of a stored one replaces its final")
    .option("--learn", "then learn from them")
    .action(runs(() => import("./commands/import.ts"), "runImport"));

  takingSkills(program.command("learn"), "names or paths (default: every skill on the server)")
    .description("turn people's edits into rules now")
    .option("--dry-run", "show what would happen, and change nothing")
    .option("--force", "analyse even if no final is new")
    .addOption(budgetOption("only the monthly cap"))
    .action(runs(() => import("./commands/learn.ts"), "runLearn"));

  takingSkill(program.command("review"))
    .description("go through the proposals that wait for a person")
    .addOption(new Option("--approve <id>", "approve this one").conflicts("reject"))
    .option("--reject <id>", "reject this one")
    .option("--text <text>", "with --approve: your own wording")
    .option("--reason <text>", "why, for the history")
    .action(runs(() => import("./commands/review.ts"), "runReview"));

  takingSkills(program.command("schedule"), "names, paths, or folders of skills (default: those on the schedule)")
    .description("show or set which skills are optimised unattended")
    .option("--hours <list>", "the hours at which a batch starts, such as 3,15", (text) =>
      commaList(text).map(toWhole(0, 23)),
    )
    .option("--time-zone <name>", "an IANA name (default: this machine's)")
    .option("--rounds <number>", "for each skill in a batch (default: 10)", toWhole(1, 200))
    .addOption(budgetOption("2 for a whole batch"))
    .addOption(new Option("--off", "end the schedule").conflicts(["hours", "timeZone", "rounds", "budget"]))
    .action(runs(() => import("./commands/schedule.ts"), "runSchedule"));
}

const prefer = (): Option =>
  new Option("--prefer <side>", "whose lines stand where both sides changed them").choices(["file", "server"]);

export function addSkillFileCommands(program: Command): void {
  program.commandsGroup("Skill files:");

  takingSkills(program.command("init"))
    .description("draft a checklist and cases into each skill's evals/, for you to review")
    .option("--count <number>", "how many cases", toWhole(1, 30), 30)
    .addOption(budgetOption("2 for each skill"))
    .action(runs(() => import("./commands/init.ts"), "runInit"));

  takingSkills(program.command("push"))
    .description("merge your edits into the live version, and send the skill's files and evals")
    .addOption(prefer())
    .option("--reason <text>", "why, for the history")
    .action(runs(() => import("./commands/sync.ts"), "runPush"));

  takingSkills(program.command("pull"))
    .description("merge what was applied or approved into your files")
    .addOption(prefer())
    .option("--all", "also fetch the skills that have no file here")
    .action(runs(() => import("./commands/sync.ts"), "runPull"));

  takingSkills(program.command("status"))
    .description("list what is not pushed, not pulled, or waits for you")
    .action(runs(() => import("./commands/sync.ts"), "runStatus"));

  takingSkill(program.command("diff"))
    .description("compare the live version with your file, or two versions")
    .option("--from <version>", "the earlier version", toWhole(0))
    .option("--to <version>", "the later version (default: the live one)", toWhole(1))
    .action(runs(() => import("./commands/versions.ts"), "runDiff"));

  takingSkill(program.command("rollback"))
    .description("make an earlier text live again")
    .option("--to <version>", "the version (default: the one before the live one)", toWhole(1))
    .option("--reason <text>", "why, for the history")
    .action(runs(() => import("./commands/versions.ts"), "runRollback"));
}

export function addJudgingCommands(program: Command): void {
  program.commandsGroup("Judging:");

  takingSkill(program.command("champion"))
    .description("show a skill's best output, find one, or challenge it")
    .addOption(new Option("--init", "find a champion for --input").conflicts(["compare", "improve"]))
    .option("--compare <file>", "have the output in this file meet the champion; - is standard input")
    .option("--input <text>", "the request that the outputs answer")
    .addOption(new Option("--axes <list>", "with --init: what the judges look at").argParser(commaList))
    .addOption(new Option("--type <type>", "with --init: business searches the web").choices(["system", "business"]))
    .option("--improve", "with --compare: rewrite a loser from the judges' reasons, and try again")
    .option("--judges <number>", "(default: 3)", toWhole(1, 9))
    .addOption(budgetOption("3"))
    .action(runs(() => import("./commands/champion.ts"), "runChampion"));

  program
    .command("debate")
    .description("have authors, a critic and blind judges work out the best answer")
    .argument("[task]", "the question, or what to write; - is standard input")
    .option("--task <text>", "the same as the argument")
    .option("--axes <list>", "what the judges look at", commaList)
    .option("--judges <number>", "(default: 3)", toWhole(1, 9))
    .option("--rounds <number>", "(default: 10)", toWhole(1, 50))
    .addOption(budgetOption("3"))
    .action(runs(() => import("./commands/debate.ts"), "runDebate"));

  program
    .command("task")
    .description("take a request through an interview to a checked result")
    .argument("[request]", "what you want; - is standard input")
    .option("--skill <skill>", "write with this skill's live version")
    .option("--follows <id>", "follow up this earlier task")
    .option("--id <id>", "go on with this task, in place of a request")
    .option("--answer <text>", "with --id: answer its questions")
    .option("--go-on", "ask no more questions, and state the assumptions")
    .option("--adopt [name]", "then make a skill of it under skills/, with a checklist and cases")
    .option("--judges <number>", "(default: 1)", toWhole(1, 7))
    .addOption(budgetOption("2"))
    .action(runs(() => import("./commands/task.ts"), "runTask"));
}

export function addRunningCommands(program: Command): void {
  program.commandsGroup("Running Whetstone:");

  program
    .command("serve")
    .description("run Whetstone on this machine")
    .option("--port <number>", "the port on 127.0.0.1; 0 takes any free one", toWhole(0, 65535), DEFAULT_PORT)
    .option("--example", "load an invented example and learn from it, apart from your data unless --data is given")
    .option("--reset", "with --example: first delete everything in the example's folder, your own skills too")
    .action(runs(() => import("./commands/serve.ts"), "runServe"));

  program
    .command("resume")
    .description("go on with a job that was interrupted or failed")
    .argument("<job>", "its id")
    .addOption(budgetOption("as before"))
    .action(runs(() => import("./commands/resume.ts"), "runResume"));

  const keys = program.command("keys").description("list, make or revoke the keys of apps");
  const loadKeys = (): Promise<typeof import("./commands/keys.ts")> => import("./commands/keys.ts");
  keys.command("list", { isDefault: true }).description("list the keys").action(runs(loadKeys, "listKeys"));
  keys
    .command("create")
    .description("make a key, which is shown only this once")
    .argument("<name>", "the app's name")
    .option("--skill <list>", "the skills that it may use (default: all)", commaList)
    .action(runs(loadKeys, "createKey"));
  keys.command("revoke").description("revoke a key").argument("<id>", "its id").action(runs(loadKeys, "revokeKey"));

  program
    .command("telegram")
    .description("connect a Telegram bot")
    .command("setup")
    .description("check the bot's token, find your chat and save both")
    .option("--chat-id <id>", "the chat, if you know it")
    .option("--replace-webhook", "with WHETSTONE_URL: take the bot over from another address")
    .action(runs(() => import("./commands/telegram-setup.ts"), "runTelegramSetup"));

  program
    .command("export")
    .description("write a backup of everything")
    .argument("<file>", "where to write it")
    .option("--force", "replace the file if it exists")
    .action(runs(() => import("./commands/backup.ts"), "runExport"));

  program
    .command("restore")
    .description("load a backup into an empty Whetstone")
    .argument("<file>", "what export wrote")
    .action(runs(() => import("./commands/backup.ts"), "runRestore"));

  program
    .command("doctor")
    .description("check the server, the settings and the skills' files, at no cost")
    .action(runs(() => import("./commands/doctor.ts"), "runDoctor"));

  program.command("embedded-server", { hidden: true }).action(runs(() => import("./local/embedded.ts"), "runEmbedded"));
}

/** What each file in commands/ exports. It is loaded only when its command runs, which keeps the start quick. */
type Action = (session: Session, options: never) => Promise<Outcome>;

/** A command's options, with its arguments under their names. An argument adds to the option of the same name. */
function valuesOf(command: Command): Record<string, unknown> {
  const values = command.optsWithGlobals();
  for (const [index, argument] of command.registeredArguments.entries()) {
    const [name, given] = [argument.name(), command.processedArgs[index]];
    if (argument.variadic) values[name] = [...given, ...(values[name] ?? [])];
    else if (given !== undefined && values[name] !== undefined) command.error(`error: give the ${name} only once`);
    else values[name] ??= given;
  }
  return values;
}

export function runs<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Action>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    const values = valuesOf(this);
    const [module, { Session }] = await Promise.all([load(), import("./session.ts")]);
    const session = new Session(values);
    try {
      const { json, exit } = await module[name](session, values as never);
      sayJson(json);
      process.exitCode = exit;
    } finally {
      await session.close();
    }
  };
}

// Parsers for the values of options, and the options that several commands share.

export function toNumber(text: string): number {
  if (!/^-?(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?$/.test(text))
    throw new InvalidArgumentError("Give a number, such as 0.5.");
  return Number(text);
}

export function toWhole(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

export function budgetOption(fallback: string): Option {
  return new Option("--budget <usd>", `the most to spend, in dollars (default: ${fallback})`).argParser((text) => {
    const usd = toNumber(text.replace(/^\$/, ""));
    if (usd <= 0) throw new InvalidArgumentError("Give an amount above 0.");
    return usd;
  });
}

/** The skill may be named with or without `--skill`. */
export function takingSkill(command: Command): Command {
  return command
    .argument("[skill]", "a folder under skills/ or .claude/skills/, or a path")
    .option("--skill <skill>", "the same as the argument");
}

export function takingSkills(
  command: Command,
  help = "names, paths, or folders of skills (default: all that are here)",
): Command {
  return command.argument("[skill...]", help).option("--skill <skill>", "the same as the argument", repeated);
}
