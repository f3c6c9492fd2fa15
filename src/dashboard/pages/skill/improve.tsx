import { agreementOptions, startAgreement } from "../../../evals/agreement.ts";
import { learnOptions, startLearn } from "../../../features/learn/start.ts";
import { optimizeOptions } from "../../../features/optimize/options.ts";
import { startOptimize } from "../../../features/optimize/start.ts";
import { listJobs } from "../../../platform/jobs/jobs.ts";
import { readSettings } from "../../../skills/settings.ts";
import { Card } from "../../components/blocks.tsx";
import { JobRow } from "../../components/job-row.tsx";
import { Older, Rows } from "../../components/lists.tsx";
import { paths } from "../../paths.ts";
import { read } from "../../typed.ts";
import { skillScreen } from "./frame.tsx";
import { learnCard } from "./learn-card.tsx";
import { optimizeCard } from "./optimize-card.tsx";

export const improve = skillScreen({
  tab: "improve",
  async view(visit) {
    const { services, name, page } = visit;
    const settings = await readSettings(services, name);
    const [learn, optimize, jobs] = await Promise.all([
      learnCard(visit, settings),
      optimizeCard(visit, settings),
      listJobs(services, { ...page, skill: name }),
    ]);
    return (
      <>
        <div class="halves">
          {learn}
          {optimize}
        </div>
        {jobs.items.length > 0 && (
          <Card title="Earlier jobs">
            <Rows>
              {jobs.items.map((job) => (
                <JobRow job={job} ofSkill />
              ))}
            </Rows>
            <Older cursor={jobs.next_cursor} />
          </Card>
        )}
      </>
    );
  },
  actions: {
    async learn({ services, name }, typed) {
      const options = read(learnOptions, { dry_run: typed.flag("dry_run"), force: typed.flag("force") });
      return { to: paths.job((await startLearn(services, name, options)).id) };
    },
    async optimize({ services, name }, typed) {
      const numbers = ["budget_usd", "rounds", "target_score"].map((field) => [field, typed.number(field)]);
      const options = read(optimizeOptions, { ...Object.fromEntries(numbers), dry_run: typed.flag("dry_run") });
      return { to: paths.job((await startOptimize(services, name, options)).id) };
    },
    agreement: async ({ services, name }) => ({
      to: paths.job((await startAgreement(services, name, read(agreementOptions, {}))).id),
    }),
  },
});
