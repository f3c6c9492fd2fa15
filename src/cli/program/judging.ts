import { type Command, Option } from "commander";
import { runs } from "./action.ts";
import { budgetOption, commaList, takingSkill, toWhole } from "./values.ts";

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
    .action(runs(() => import("../commands/champion.ts")));

  program
    .command("debate")
    .description("have authors, a critic and blind judges work out the best answer")
    .argument("[task]", "the question, or what to write; - is standard input")
    .option("--task <text>", "the same as the argument")
    .option("--axes <list>", "what the judges look at", commaList)
    .option("--judges <number>", "(default: 3)", toWhole(1, 9))
    .option("--rounds <number>", "(default: 10)", toWhole(1, 50))
    .addOption(budgetOption("3"))
    .action(runs(() => import("../commands/debate.ts")));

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
    .action(runs(() => import("../commands/task.ts")));
}
