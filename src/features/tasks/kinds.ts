import { runAdoption } from "./adopt/job.ts";
import { runTask } from "./job.ts";

export const taskKinds = { task: runTask, adopt: runAdoption };
