import type { Screen } from "../screen.ts";
import { archivedChampion } from "./arena/archived.tsx";
import { champion } from "./arena/champion.tsx";
import { debates } from "./arena/debates.tsx";
import { draft } from "./drafts/draft.tsx";
import { allDrafts, skillDrafts } from "./drafts/list.tsx";
import { write } from "./drafts/write.tsx";
import { job } from "./job/job.tsx";
import { jobList } from "./job/list.tsx";
import { keys } from "./keys.tsx";
import { newSkill } from "./overview/new-skill.tsx";
import { overview } from "./overview/overview.tsx";
import { proposalList } from "./review/list.tsx";
import { proposal } from "./review/proposal.tsx";
import { outputs } from "./run/outputs.tsx";
import { checks } from "./skill/checks.tsx";
import { edit } from "./skill/edit.tsx";
import { improve } from "./skill/improve.tsx";
import { settings } from "./skill/settings.tsx";
import { summary } from "./skill/summary.tsx";
import { trials } from "./skill/trials.tsx";
import { versions } from "./skill/versions.tsx";
import { taskList } from "./tasks/list.tsx";
import { task } from "./tasks/task.tsx";
import { trial } from "./trial.tsx";

/** Every page that needs a session. */
export const screens: Screen[] = [
  ...[overview, newSkill, keys],
  ...[summary, edit, versions, checks, improve, settings, trials, trial],
  ...[proposalList, proposal],
  ...[allDrafts, skillDrafts, draft, write],
  ...[jobList, job, outputs],
  ...[champion, archivedChampion, debates],
  ...[taskList, task],
];
