import { readTrend } from "../../../drafts/trend.ts";
import { count } from "../../../lib/text/count.ts";
import { listJobs } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { listProposals } from "../../../skills/proposals/proposal.ts";
import { listRules } from "../../../skills/rules.ts";
import { findRunningTrial } from "../../../skills/trial-state.ts";
import { listVersions } from "../../../skills/versions.ts";
import { editedWeeks } from "../../charts/editing.tsx";
import { Card, Columns, Empty, Stat, Stats } from "../../components/blocks.tsx";
import { EditingChange } from "../../components/editing-change.tsx";
import { JobRow } from "../../components/job-row.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Notice } from "../../components/notice.tsx";
import { ProposalRow } from "../../components/proposal-row.tsx";
import { percent } from "../../format.ts";
import { paths, withQuery } from "../../paths.ts";
import { WEEKS_SHOWN } from "../../queries/overview.ts";
import { EditingCard } from "./editing-card.tsx";
import { skillScreen } from "./frame.tsx";
import { SkillSource } from "./source.tsx";
import { VersionRow } from "./version-row.tsx";

const FEW = 4;

export const summary = skillScreen({
  tab: "",
  async view({ services, name, layer, live }) {
    const [rules, trend, history, pending, jobs, trial] = await Promise.all([
      listRules(services, name),
      readTrend(services, name, WEEKS_SHOWN),
      live && listVersions(services, live.skill, { limit: 100 }),
      listProposals(services, { skill: name, status: "pending", limit: FEW }),
      listJobs(services, { skill: name, limit: FEW }),
      findRunningTrial(services, name),
    ]);
    const text = (
      <Card
        title="Live text"
        hint="Learned rules are marked, and lead to their evidence."
        aside={<a href={paths.skillTab(name, "edit", { layer })}>Edit the text</a>}
      >
        {live ? (
          <SkillSource content={live.content} rules={rules.filter((rule) => rule.layer === layer)} />
        ) : (
          <Empty title="Only drafts so far">Write the first version, or let learning make one from the edits.</Empty>
        )}
      </Card>
    );
    if (layer) return text;

    const weeks = editedWeeks(trend.weeks);
    const latest = weeks.at(-1);
    const standing = rules.filter(({ status }) => status === "standing");
    const proposed = rules.filter(({ status }) => status === "pending").length;
    const personal = [
      ...Map.groupBy(
        rules.filter((rule) => rule.layer && rule.status === "standing"),
        (rule) => rule.layer,
      ),
    ];
    const side = (
      <>
        {pending.items.length > 0 && (
          <Card
            title="Waiting for you"
            aside={pending.next_cursor && <a href={withQuery("/proposals", { skill: name })}>All of them</a>}
          >
            <Rows>
              {pending.items.map((proposal) => (
                <ProposalRow proposal={proposal} brief />
              ))}
            </Rows>
          </Card>
        )}
        {history && (
          <Card title="What changed" aside={<a href={paths.skillTab(name, "versions")}>All versions</a>}>
            <ol class="rows timeline">
              {history.items.slice(0, FEW).map((version) => (
                <VersionRow version={version} />
              ))}
            </ol>
          </Card>
        )}
        {personal.length > 0 && (
          <Card title="Authors' own rules">
            <Rows>
              {personal.map(([author, own]) => (
                <Row
                  title={author}
                  href={paths.skillTab(name, "", { layer: author })}
                  facts={[count(own.length, "rule")]}
                />
              ))}
            </Rows>
          </Card>
        )}
        <Card title="Recent jobs" aside={<a href={paths.skillTab(name, "improve")}>Start one</a>}>
          <Rows empty={<p class="muted">None yet.</p>}>
            {jobs.items.map((job) => (
              <JobRow job={job} ofSkill />
            ))}
          </Rows>
        </Card>
      </>
    );
    return (
      <>
        {trial && (
          <Notice tone="busy">
            <a href={paths.trial(trial.id)}>A trial</a> is comparing version {trial.candidate} with version{" "}
            {trial.control}.
          </Notice>
        )}
        <Stats>
          <Stat label="Words edited" value={percent(latest?.edit_ratio)}>
            <EditingChange weeks={weeks} />
          </Stat>
          <Stat label="Sent unchanged" value={percent(latest?.unchanged_share)}>
            {latest && `of the latest week's ${count(latest.finals, "final")}`}
          </Stat>
          <Stat label="Learned rules" value={standing.length}>
            {proposed > 0 && `${proposed} more proposed`}
          </Stat>
          <Stat label="Spend" value={formatUsd(trend.weeks.reduce((sum, week) => sum + week.spend_usd, 0))}>
            in {WEEKS_SHOWN} weeks
          </Stat>
        </Stats>
        <Columns side={side} long={text}>
          <EditingCard trend={trend} versions={history?.items ?? []} />
        </Columns>
      </>
    );
  },
});
