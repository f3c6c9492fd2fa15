import type { Command } from "commander";
import { DEFAULT_FOLDER } from "../local/defaults.ts";
import { addImprovingCommands } from "./improving.ts";
import { addJudgingCommands } from "./judging.ts";
import { addRunningCommands } from "./running.ts";
import { addSkillFileCommands } from "./skill-files.ts";

/** Declares every command, and the options that all of them take. */
export function addCommands(program: Command): Command {
  program
    .option("--json", "print the result as one JSON document")
    .option("--data <folder>", `use this local data folder (default: ${DEFAULT_FOLDER})`);
  for (const add of [addImprovingCommands, addSkillFileCommands, addJudgingCommands, addRunningCommands]) add(program);
  return program;
}
