import { runAdoption } from "./adopt/run.ts";
import { runTask } from "./run.ts";

export const taskKinds = { task: runTask, adopt: runAdoption };
