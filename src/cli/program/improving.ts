import { type Command, Option } from "commander";
import { runs } from "./action.ts";
import { budgetOption, commaList, repeated, takingSkill, takingSkills, toNumber, toWhole } from "./values.ts";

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
    .action(runs(() => import("../commands/optimize.ts")));

  program
    .command("import")
    .description("store past drafts and finals")
    .argument("<files...>", "CSV, TSV, JSON, JSON Lines or YAML")
    .option("--skill <skill>", "the skill, unless a column names it")
    .addOption(new Option("--date-order <order>", "how to read a date such as 03/04/2026").choices(["dmy", "mdy"]))
    .addOption(new Option("--dry-run", "read the files, and store nothing").conflicts("learn"))
    .option("--replace-finals", "a row with the id and the draft of a stored one replaces its final")
    .option("--learn", "then learn from them")
    .action(runs(() => import("../commands/import.ts")));

  takingSkills(program.command("learn"), "names or paths (default: every skill on the server)")
    .description("turn people's edits into rules now")
    .option("--dry-run", "show what would happen, and change nothing")
    .option("--force", "analyse even if no final is new")
    .addOption(budgetOption("only the monthly cap"))
    .action(runs(() => import("../commands/learn.ts")));

  takingSkill(program.command("review"))
    .description("go through the proposals that wait for a person")
    .addOption(new Option("--approve <id>", "approve this one").conflicts("reject"))
    .option("--reject <id>", "reject this one")
    .option("--text <text>", "with --approve: your own wording")
    .option("--reason <text>", "why, for the history")
    .action(runs(() => import("../commands/review.ts")));

  takingSkills(program.command("schedule"), "names, paths, or folders of skills (default: those on the schedule)")
    .description("show or set which skills are optimised unattended")
    .option("--hours <list>", "the hours at which a batch starts, such as 3,15", (text) =>
      commaList(text).map(toWhole(0, 23)),
    )
    .option("--time-zone <name>", "an IANA name (default: this machine's)")
    .option("--rounds <number>", "for each skill in a batch (default: 10)", toWhole(1, 200))
    .addOption(budgetOption("2 for a whole batch"))
    .addOption(new Option("--off", "end the schedule").conflicts(["hours", "timeZone", "rounds", "budget"]))
    .action(runs(() => import("../commands/schedule.ts")));
}
