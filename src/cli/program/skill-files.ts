import { type Command, Option } from "commander";
import { runs } from "./action.ts";
import { budgetOption, takingSkill, takingSkills, toWhole } from "./values.ts";

const prefer = (): Option =>
  new Option("--prefer <side>", "whose lines stand where both sides changed them").choices(["file", "server"]);

export function addSkillFileCommands(program: Command): void {
  program.commandsGroup("Skill files:");

  takingSkills(program.command("init"))
    .description("draft a checklist and cases into each skill's evals/, for you to review")
    .option("--count <number>", "how many cases", toWhole(1, 30), 30)
    .addOption(budgetOption("2 for each skill"))
    .action(runs(() => import("../commands/init.ts")));

  takingSkills(program.command("push"))
    .description("merge your edits into the live version, and send the skill's files and evals")
    .addOption(prefer())
    .option("--reason <text>", "why, for the history")
    .action(runs(() => import("../commands/push.ts")));

  takingSkills(program.command("pull"))
    .description("merge what was applied or approved into your files")
    .addOption(prefer())
    .option("--all", "also fetch the skills that have no file here")
    .action(runs(() => import("../commands/pull.ts")));

  takingSkills(program.command("status"))
    .description("list what is not pushed, not pulled, or waits for you")
    .action(runs(() => import("../commands/status.ts")));

  takingSkill(program.command("diff"))
    .description("compare the live version with your file, or two versions")
    .option("--from <version>", "the earlier version", toWhole(0))
    .option("--to <version>", "the later version (default: the live one)", toWhole(1))
    .action(runs(() => import("../commands/diff.ts")));

  takingSkill(program.command("rollback"))
    .description("make an earlier text live again")
    .option("--to <version>", "the version (default: the one before the live one)", toWhole(1))
    .option("--reason <text>", "why, for the history")
    .action(runs(() => import("../commands/rollback.ts")));
}
