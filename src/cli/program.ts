// Declares the commands and their options. Keep heavy imports out of this file: it is loaded on every start.

import { type Command, Option } from "commander";
import { DEFAULT_FOLDER, DEFAULT_PORT } from "./local/paths.ts";
import {
  budgetOption,
  collectCommaList,
  collectProposalIds,
  collectValues,
  endTrialOption,
  integerParser,
  parseFraction,
  parseNumber,
  parseUsd,
  withAgentOptions,
  withCaseOptions,
  withSkillArgument,
  withVariadicSkillArgument,
} from "./options.ts";
import { type CommandResult, printJson } from "./output.ts";
import type { Session } from "./session.ts";

/** Declares every command, and the options that all of them take. */
export function addCommands(program: Command): Command {
  program
    .option("--json", "print the result as one JSON document")
    .option("--data <folder>", `use this local data folder (default: ${DEFAULT_FOLDER})`);
  for (const addGroup of [
    addImprovementCommands,
    addCaptureCommands,
    addSkillFileCommands,
    addJudgingCommands,
    addOperationsCommands,
  ])
    addGroup(program);
  return program;
}

const directionOption = (flags: string, help: string): Option => new Option(flags, help).choices(["higher", "lower"]);

/** These options are fixed when an optimiser run starts, so they conflict with --resume. */
const OPTIONS_FIXED_AT_START =
  "testInput rounds targetScore consecutive minDelta modelMutate modelJudge seed maxRuns".split(" ");

function addImprovementCommands(program: Command): void {
  program.commandsGroup("Improving:");

  const evalCommand = withCaseOptions(withSkillArgument(program.command("eval")))
    .description("score a skill on all of its cases, and change nothing")
    .option("--min-score <score>", "exit with 2 if the score is below this, from 0 to 1", parseFraction)
    .option("--against <path>", "compare with another copy of the skill, and exit with 2 on a regression")
    .option("--without-skill", "compare with no skill, and exit with 2 if the skill is worse")
    .option(
      "--repeats <number>",
      "runs per case (default: 1; in a comparison, up to 6, until the result is conclusive)",
      integerParser(1, 20),
    )
    .option("--no-cache", "run every case again")
    .option("--model-execute <model>", "the model that runs the skill")
    .option("--model-judge <model>", "the model that judges the outputs")
    .addOption(budgetOption("5"))
    .option("--markdown <file>", "also write the report as Markdown, for a pull request")
    .option("--junit <file>", "also write the report as JUnit XML")
    .addOption(
      new Option("--resume <job>", "continue an eval that was interrupted").conflicts(
        "minScore withoutSkill repeats testInput modelJudge maxRuns".split(" "),
      ),
    );
  withAgentOptions(evalCommand)
    .option("--timeout <seconds>", "time limit for one run of the agent (default: 600)", integerParser(1, 86_400))
    .action(lazyAction(() => import("./commands/eval.ts"), "runEval"));

  const optimizeCommand = withCaseOptions(withSkillArgument(program.command("optimize")))
    .description("search for a better prompt, scored by a checklist or by your own command")
    .option(
      "--rounds <number>",
      "maximum number of changes to try (default: 200, or 50 with --verify)",
      integerParser(1, 200),
    )
    .option("--target-score <score>", "stop at this score (default: 0.95 with a checklist)", parseNumber)
    .option(
      "--consecutive <number>",
      "how many times in a row the target must be reached (default: 3)",
      integerParser(1, 100),
    )
    .option("--min-delta <gain>", "minimum score gain needed to keep a change", parseNumber)
    .option("--model-execute <model>", "the model that runs the skill")
    .option("--model-mutate <model>", "the model that edits the skill")
    .option("--model-judge <model>", "the model that judges the outputs")
    .addOption(budgetOption("2"))
    .option("--seed <text>", "random seed for the search (does not affect the models)")
    .addOption(
      new Option("--dry-run", "run one round and estimate the cost of a full run").conflicts(["write", "resume"]),
    )
    .option("--write", "without asking: push your edits, then approve any improvement and write it to your file")
    .addOption(
      new Option("--resume [job]", "resume the given run, or the skill's latest").conflicts(OPTIONS_FIXED_AT_START),
    )
    .option(
      "--strategy <text>",
      "with --resume, after a plateau: what kind of change to try: 'same', 'new', or your own instructions",
    )
    .addOption(
      new Option(
        "--more-samples [usd]",
        "extend the final test of an inconclusive run (default: the latest run; choose another with --resume)",
      )
        .argParser(parseUsd)
        .conflicts([...OPTIONS_FIXED_AT_START, "budget", "strategy", "dryRun"])
        .implies({ resume: true }),
    )
    .addOption(new Option("--as-text", "optimise without tools, even if the skill needs them").conflicts("agent"));
  withAgentOptions(optimizeCommand)
    .optionsGroup("Your own metric:")
    .addOption(
      new Option(
        "--verify <command>",
        "a command that prints a score; {candidate} in it stands for the file to score",
      ).conflicts(["checklist", "cases", "testInput", "agent"]),
    )
    .addOption(directionOption("--direction <direction>", "which values are better (default: higher)"))
    .option("--goal <text>", "what the score measures, for the model that edits the skill")
    .option("--samples <number>", "take the median of this many runs (default: 1)", integerParser(1, 15))
    .option("--confirm", "keep a change only if a second measurement agrees")
    .option(
      "--confirm-within <fraction>",
      "the fraction by which the two measurements may differ (default: 0.01)",
      parseNumber,
    )
    .option(
      "--final-pairs <number>",
      "how many times the final test measures the original and the best text (default: 5)",
      integerParser(4, 50),
    )
    .option("--guard <command>", "a command that must exit with 0 for a change to be kept")
    .addOption(
      directionOption(
        "--guard-direction <direction>",
        "treat the guard's output as a number, and set which values are better",
      ),
    )
    .option(
      "--guard-tolerance <fraction>",
      "how much worse the guard's number may get, as a fraction of its starting value (default: 0)",
      parseNumber,
    )
    .option(
      "--timeout <seconds>",
      "time limit for one run of --verify, --guard or the agent (default: 600)",
      integerParser(1, 86_400),
    )
    .action(lazyAction(() => import("./commands/optimize.ts"), "runOptimize"));

  program
    .command("import")
    .description("import past drafts and finals, or sent mail")
    .argument("<files...>", "CSV, TSV, Excel, JSON, JSON Lines or YAML; or mail as .eml or .mbox")
    .option("--skill <skill>", "the skill that the drafts belong to, if the file has no skill column")
    .option(
      "--map <field=column>",
      'which column holds a field, such as "final=Sent reply"; can be repeated',
      collectValues,
    )
    .addOption(new Option("--date-order <order>", "how to read a date such as 03/04/2026").choices(["dmy", "mdy"]))
    .addOption(new Option("--dry-run", "read the files without storing anything").conflicts("learn"))
    .option("--replace-finals", "replace the final of a stored draft that has the same id and text")
    .option("--learn", "run whetstone learn after the import")
    .action(lazyAction(() => import("./commands/import.ts"), "runImport"));

  withVariadicSkillArgument(program.command("learn"), "names or paths (default: every skill on the server)")
    .description("turn people's edits into rules now")
    .option("--dry-run", "show what would happen without changing anything")
    .option("--force", "analyse even if there are no new finals")
    .addOption(budgetOption("none, apart from the monthly cap"))
    .action(lazyAction(() => import("./commands/learn.ts"), "runLearn"));

  withSkillArgument(program.command("review"))
    .description("review pending proposals")
    .addOption(
      new Option("--approve <ids>", "approve these proposals, as one version for each skill")
        .argParser(collectProposalIds)
        .conflicts("reject"),
    )
    .option("--reject <ids>", "reject these proposals", collectProposalIds)
    .addOption(new Option("--reopen <id>", "make a rejected proposal pending again").conflicts(["approve", "reject"]))
    .addOption(new Option("--rejected", "list the rejected proposals").conflicts(["approve", "reject", "reopen"]))
    .option("--text <text>", "with --approve: your own wording, to use instead of the proposed text")
    .option(
      "--force",
      "with --approve: accept an optimiser's result even if another run's result has gone live since it was tested",
    )
    .option("--reason <text>", "a reason to record in the history")
    .addOption(endTrialOption())
    .action(lazyAction(() => import("./commands/review.ts"), "runReview"));

  withSkillArgument(program.command("rules"))
    .description("list a skill's learned rules, or undo or reword one")
    .addOption(
      new Option("--undo <rule>", "remove a rule, identified by part of its text or by its proposal id").conflicts(
        "reword",
      ),
    )
    .option("--reword <rule>", "reword a rule, identified by part of its text or by its proposal id")
    .option("--text <text>", "with --reword: the new wording")
    .option("--layer <author>", "consider only this author's personal rules")
    .option("--reason <text>", "a reason to record in the history")
    .addOption(endTrialOption())
    .action(lazyAction(() => import("./commands/rules.ts"), "runRules"));

  withVariadicSkillArgument(
    program.command("schedule"),
    "names, paths, or folders of skills (default: the scheduled skills)",
  )
    .description("show or set which skills are optimised on a schedule")
    .option("--hours <list>", "the hours at which a batch starts, such as 3,15", (text) =>
      collectCommaList(text).map(integerParser(0, 23)),
    )
    .option("--time-zone <name>", "an IANA time zone (default: this machine's)")
    .option("--rounds <number>", "maximum rounds per skill in a batch (default: 10)", integerParser(1, 200))
    .addOption(budgetOption("2 for a whole batch"))
    .option("--as-text", "schedule a skill that needs tools, although scheduled runs have no tools")
    .addOption(new Option("--off", "delete the schedule").conflicts(["hours", "timeZone", "rounds", "budget"]))
    .action(lazyAction(() => import("./commands/schedule.ts"), "runSchedule"));
}

function addCaptureCommands(program: Command): void {
  const capture = program
    .command("capture")
    .description("learn from how you edit the files that a coding agent writes");
  const loadCapture = (): Promise<typeof import("./commands/capture.ts")> => import("./commands/capture.ts");
  capture
    .command("status", { isDefault: true })
    .description("show the queued drafts, and anything that was not captured or sent")
    .action(lazyAction(loadCapture, "runCaptureStatus"));
  withVariadicSkillArgument(capture.command("on"))
    .description("turn capture on for these skills in this clone")
    .option("--only <glob>", "capture only the files that match, such as '**/*.md'; can be repeated", collectValues)
    .option("--author <name>", "the drafts' author (default: git's user.name)")
    .option("--no-author", "send no author")
    .action(lazyAction(loadCapture, "runCaptureOn"));
  capture
    .command("off")
    .description("turn capture off, and delete its queue")
    .action(lazyAction(loadCapture, "runCaptureOff"));
  capture
    .command("draft")
    .description("record drafts of the files that an agent has just written")
    .argument("<skill>", "the skill that wrote them")
    .argument("<files...>", "text files in this repository")
    .option("--input <text>", "the request that the agent was given; - reads standard input")
    .action(lazyAction(loadCapture, "runCaptureDraft"));
  capture
    .command("feedback")
    .description("record a person's feedback (a comment or a rating) on a file that an agent wrote")
    .argument("<file>", "a file that has a draft")
    .argument("[comment]", "the person's own words; - reads standard input")
    .option("--rating <number>", "from 1 to 5", integerParser(1, 5))
    .action(lazyAction(loadCapture, "runCaptureFeedback"));
  capture
    .command("sync")
    .description("send the queued drafts and feedback, and send the files that you have committed as finals")
    .action(lazyAction(loadCapture, "runCaptureSync"));
  capture.command("hook", { hidden: true }).action(async () => (await import("./commands/capture-hook.ts")).runHook());
}

const preferOption = (): Option =>
  new Option("--prefer <side>", "which side wins a conflict").choices(["file", "server"]);

function addSkillFileCommands(program: Command): void {
  program.commandsGroup("Skill files:");

  withVariadicSkillArgument(program.command("init"))
    .description("generate a checklist and cases in each skill's evals/ folder, for you to review")
    .option("--count <number>", "number of cases to generate", integerParser(1, 30), 30)
    .option("--agent [agent]", "generate checks and cases for an agent, which can use tools and write files")
    .addOption(budgetOption("2 for each skill"))
    .action(lazyAction(() => import("./commands/init.ts"), "runInit"));

  withVariadicSkillArgument(program.command("push"))
    .description("merge your edits into the live version, and upload the skill's checklist, cases and attached files")
    .addOption(preferOption())
    .option("--reason <text>", "a reason to record in the history")
    .addOption(endTrialOption())
    .action(lazyAction(() => import("./commands/sync.ts"), "runPush"));

  withVariadicSkillArgument(program.command("pull"))
    .description("merge the server's changes into your files")
    .addOption(preferOption())
    .option("--all", "also fetch skills that have no local file")
    .action(lazyAction(() => import("./commands/sync.ts"), "runPull"));

  withVariadicSkillArgument(program.command("status"))
    .description("show unpushed edits, unpulled changes and pending proposals")
    .action(lazyAction(() => import("./commands/sync.ts"), "runStatus"));

  withSkillArgument(program.command("diff"))
    .description("compare the live version with your file, or two versions")
    .option("--from <version>", "the earlier version", integerParser(0))
    .option("--to <version>", "the later version (default: the live version)", integerParser(1))
    .action(lazyAction(() => import("./commands/versions.ts"), "runDiff"));

  withSkillArgument(program.command("rollback"))
    .description("make an earlier version live again")
    .option("--to <version>", "the version to restore (default: the version before the live version)", integerParser(1))
    .option("--reason <text>", "a reason to record in the history")
    .addOption(endTrialOption())
    .action(lazyAction(() => import("./commands/versions.ts"), "runRollback"));

  withSkillArgument(program.command("labels"))
    .description("list a skill's labels, and show which are behind the live version")
    .addOption(new Option("--history", "show who moved the labels, and when").conflicts("remove"))
    .option("--remove <label>", "remove this label")
    .option("--reason <text>", "with --remove: a reason to record in the history")
    .action(lazyAction(() => import("./commands/labels.ts"), "runLabels"));

  withSkillArgument(
    program.command("promote").argument("<label>", "a label, such as production; it is created if it does not exist"),
  )
    .description("point a label at the live version, or at the version given with --to")
    .option("--to <version>", "the version to label (default: the live version)", integerParser(1))
    .option("--reason <text>", "a reason to record in the history")
    .action(lazyAction(() => import("./commands/labels.ts"), "runPromote"));

  program
    .command("rename")
    .description("rename a skill on the server and in your files")
    .argument("<skill>", "the skill's name or path")
    .argument("<name>", "the new name")
    .option("--yes", "do not ask for confirmation")
    .action(lazyAction(() => import("./commands/rename.ts"), "runRename"));

  program
    .command("delete")
    .description("permanently delete a skill and its drafts from the server; your local files are kept")
    .argument("<skill>", "the skill's name or path")
    .option("--yes", "do not ask for confirmation")
    .action(lazyAction(() => import("./commands/rename.ts"), "runDelete"));
}

function addJudgingCommands(program: Command): void {
  program.commandsGroup("Judging:");

  withSkillArgument(program.command("champion"))
    .description("show, choose or challenge a skill's champion (its best output so far)")
    .addOption(
      new Option("--init", "choose a champion by generating and comparing outputs for --input").conflicts([
        "compare",
        "improve",
      ]),
    )
    .option("--compare <file>", "challenge the champion with the output in this file; - reads standard input")
    .option("--input <text>", "the request that the outputs answer")
    .addOption(
      new Option("--axes <list>", "with --init: the criteria by which the judges compare outputs").argParser(
        collectCommaList,
      ),
    )
    .addOption(
      new Option("--type <type>", "with --init: the skill type; 'business' enables a web search").choices([
        "system",
        "business",
      ]),
    )
    .option("--improve", "with --compare: if the output loses, rewrite it using the judges' reasons and retry")
    .option("--judges <number>", "number of judges (default: 3)", integerParser(1, 9))
    .addOption(budgetOption("3"))
    .action(lazyAction(() => import("./commands/champion.ts"), "runChampion"));

  program
    .command("debate")
    .description("refine an answer through rounds of critique, rewriting and blind judging")
    .argument("[task]", "the question, or what to write; - reads standard input")
    .option("--task <text>", "same as the argument")
    .option("--axes <list>", "the criteria by which the judges compare answers", collectCommaList)
    .option("--judges <number>", "number of judges (default: 3)", integerParser(1, 9))
    .option("--rounds <number>", "maximum number of rounds (default: 10)", integerParser(1, 50))
    .addOption(budgetOption("3"))
    .action(lazyAction(() => import("./commands/debate.ts"), "runDebate"));

  program
    .command("task")
    .description("clarify a request, write the result and check it against criteria")
    .argument("[request]", "what you want; - reads standard input")
    .option("--skill <skill>", "write with this skill's live version")
    .option("--follows <id>", "follow up this earlier task")
    .option("--id <id>", "continue this task instead of starting a new one")
    .option("--answer <text>", "with --id: your answer to the task's questions")
    .option("--go-on", "skip further questions and list the assumptions instead")
    .option("--adopt [name]", "afterwards, turn the task into a skill under skills/, with a checklist and cases")
    .option("--judges <number>", "number of judges (default: 1)", integerParser(1, 7))
    .addOption(budgetOption("2"))
    .action(lazyAction(() => import("./commands/task.ts"), "runTask"));
}

function addOperationsCommands(program: Command): void {
  program.commandsGroup("Running Whetstone:");

  program
    .command("serve")
    .description("run Whetstone on this machine")
    .option("--port <number>", "the port on 127.0.0.1; 0 picks a free port", integerParser(0, 65535), DEFAULT_PORT)
    .option(
      "--example",
      "load fictional example data and learn from it; uses a separate data folder unless --data is given",
    )
    .option("--reset", "with --example: first delete everything in the example's folder, including your own skills")
    .action(lazyAction(() => import("./commands/serve.ts"), "runServe"));

  program
    .command("resume")
    .description("resume an interrupted or failed job")
    .argument("<job>", "the job's id")
    .addOption(budgetOption("the job's current budget"))
    .action(lazyAction(() => import("./commands/resume.ts"), "runResume"));

  const keys = program.command("keys").description("list, create or revoke app keys");
  const loadKeys = (): Promise<typeof import("./commands/keys.ts")> => import("./commands/keys.ts");
  keys.command("list", { isDefault: true }).description("list the keys").action(lazyAction(loadKeys, "runListKeys"));
  keys
    .command("create")
    .description("create a key, which is shown only once")
    .argument("<name>", "the app's name")
    .option("--skill <list>", "the skills that the app may use (default: all)", collectCommaList)
    .action(lazyAction(loadKeys, "runCreateKey"));
  keys
    .command("revoke")
    .description("revoke a key")
    .argument("<id>", "the key's id")
    .action(lazyAction(loadKeys, "runRevokeKey"));

  const addresses = program
    .command("addresses")
    .description("list, create or revoke the secret email addresses that receive copies of sent mail");
  const loadAddresses = (): Promise<typeof import("./commands/addresses.ts")> => import("./commands/addresses.ts");
  addresses
    .command("list", { isDefault: true })
    .description("list the addresses")
    .action(lazyAction(loadAddresses, "runListAddresses"));
  addresses
    .command("create")
    .description("create an address, which is shown only once")
    .argument("<mailbox>", "the base address whose mail is routed to Whetstone, such as finals@example.com")
    .option("--skill <skill>", "match the mail only against this skill's drafts")
    .option("--app <name>", "match the mail only against this app's drafts")
    .action(lazyAction(loadAddresses, "runCreateAddress"));
  addresses
    .command("revoke")
    .description("revoke an address")
    .argument("<id>", "the address's id")
    .action(lazyAction(loadAddresses, "runRevokeAddress"));

  program
    .command("telegram")
    .description("connect a Telegram bot")
    .command("setup")
    .description("check the bot's token, find your chat's id, and save both")
    .option("--chat-id <id>", "the chat's id, if you know it")
    .option("--replace-webhook", "with WHETSTONE_URL: replace the bot's existing webhook")
    .action(lazyAction(() => import("./commands/telegram-setup.ts"), "runTelegramSetup"));

  program
    .command("export")
    .description("write a backup of all of Whetstone's data")
    .argument("<file>", "the backup file to write")
    .option("--force", "replace the file if it exists")
    .action(lazyAction(() => import("./commands/backup.ts"), "runExport"));

  program
    .command("restore")
    .description("load a backup into a Whetstone server that has no data")
    .argument("<file>", "a file written by export")
    .action(lazyAction(() => import("./commands/backup.ts"), "runRestore"));

  program
    .command("doctor")
    .description("check the server, the settings and the skills' files, without calling a model")
    .option("--probe", "also make one short paid call to each role's model (write, analyse and judge)")
    .action(lazyAction(() => import("./commands/doctor.ts"), "runDoctor"));

  program
    .command("embedded-server", { hidden: true })
    .action(lazyAction(() => import("./local/embedded.ts"), "runEmbedded"));
}

/** A command's implementation, exported from a file in commands/. */
type Action = (session: Session, options: never) => Promise<CommandResult>;

/**
 * Merges a command's positional arguments into its options. A variadic argument is combined with the option of the same
 * name.
 */
function mergedOptions(command: Command): Record<string, unknown> {
  const values = command.optsWithGlobals();
  for (const [index, argument] of command.registeredArguments.entries()) {
    const [name, value] = [argument.name(), command.processedArgs[index]];
    if (argument.variadic) values[name] = [...value, ...(values[name] ?? [])];
    else if (value !== undefined && values[name] !== undefined) command.error(`error: give the ${name} only once`);
    else values[name] ??= value;
  }
  return values;
}

/** An action that imports its module only when the command runs, which keeps start-up fast. */
function lazyAction<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Action>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    const values = mergedOptions(this);
    const [module, { Session }] = await Promise.all([load(), import("./session.ts")]);
    const session = new Session(values);
    try {
      const { json, exit } = await module[name](session, values as never);
      printJson(json);
      process.exitCode = exit;
    } finally {
      await session.close();
    }
  };
}
