// A skill's Summary tab: its edit ratio, pending proposals, learned rules, live text and recent activity. For an
// author's layer, the tab shows only the rules and the text.

import type { FC } from "hono/jsx";
import { readTrend, type Trend, type TrendStats } from "../../../drafts/trend.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { listJobs } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { isLearnedRule } from "../../../skills/learned-rules.ts";
import { scanLines } from "../../../skills/markdown-lines.ts";
import { listProposals } from "../../../skills/proposals/proposal.ts";
import { listRules } from "../../../skills/rules.ts";
import { promptOf, splitSkill } from "../../../skills/skill-file.ts";
import { listVersions } from "../../../skills/versions.ts";
import { EditRatioChange, EditRatioChart, weeksWithEditRatio } from "../../charts/edit-ratio.tsx";
import { Card, Collapsible, Columns, EmptyState, Stat, Stats, Table, TableRow } from "../../components/blocks.tsx";
import { JobRow, Row, Rows } from "../../components/lists.tsx";
import { CopyButton, langOf } from "../../components/text.tsx";
import { toTextarea } from "../../form-input.ts";
import { NO_VALUE, percent, shortDate } from "../../format.ts";
import { withOutcomes } from "../../job-outcomes.ts";
import { paths, withQuery } from "../../page.ts";
import { TREND_WEEKS_SHOWN } from "../../queries.ts";
import { decideSelected, reviewQueue } from "../review-queue.tsx";
import { ruleActions, rulesCard } from "./rules.tsx";
import { skillPage } from "./tabs.tsx";
import { VersionRow } from "./versions.tsx";

const TrendTable: FC<{ groupLabel: string; rows: [string, TrendStats][] }> = ({ groupLabel, rows }) => (
  <Collapsible summary={`Statistics by ${groupLabel.toLowerCase()}`}>
    <Table
      label={`Statistics by ${groupLabel.toLowerCase()}`}
      columns={[groupLabel, "Finals", "Edited", "Unchanged", "Rating", "Spend"]}
    >
      {rows.toReversed().map(([name, row]) => (
        <TableRow
          header={name}
          cells={[
            row.finals.toLocaleString("en"),
            percent(row.edit_ratio),
            percent(row.unchanged_share),
            row.rating?.toFixed(1) ?? NO_VALUE,
            formatUsd(row.spend_usd),
          ]}
        />
      ))}
    </Table>
  </Collapsible>
);

const EditRatioCard: FC<{ trend: Trend; versions: { version: number; created_at: string }[] }> = ({
  trend,
  versions,
}) => {
  const weeks = weeksWithEditRatio(trend.weeks);
  return (
    <Card title="Editing by week" hint="The share of a draft's words that people change. Lower is better.">
      {weeks.length === 0 ? (
        <EmptyState title="No recent finals">The trend appears here once people's edited finals are saved.</EmptyState>
      ) : (
        <>
          <EditRatioChart weeks={weeks} versions={versions} />
          {weeks.length === 1 && (
            <p class="hint">There is only one week of data. The chart needs two weeks to draw a line.</p>
          )}
          <TrendTable groupLabel="Week" rows={trend.weeks.map((row) => [shortDate(row.week), row])} />
          <TrendTable
            groupLabel="Version"
            rows={trend.versions.map((row) => [row.version ? `v${row.version}` : "Unknown version", row])}
          />
        </>
      )}
    </Card>
  );
};

/** Shows a skill's file with its learned rules highlighted. Markdown is shown as source and never rendered. */
const SkillSource: FC<{ content: string }> = ({ content }) => {
  const { head: frontmatter, body } = splitSkill(toTextarea(content));

  return (
    <div class="source" lang={langOf(body)}>
      {frontmatter && <div class="frontmatter">{frontmatter.trimEnd()}</div>}
      {scanLines(body).lines.map(({ text, isInCodeOrComment }) => {
        if (!isInCodeOrComment && isLearnedRule(text)) return <div class="rule">{text}</div>;
        if (text === "") return <div class="blank" />;
        return <div class={!isInCodeOrComment && /^#{1,6} /.test(text) ? "subheading" : undefined}>{text}</div>;
      })}
    </div>
  );
};

const ITEMS_PER_CARD = 4;
const MAX_CHART_VERSIONS = 100;

export const summaryPage = skillPage({
  tab: "",
  actions: { ...ruleActions, decide: decideSelected },
  async view(request) {
    const { services, name, layer, live, trial } = request;
    const [rules, trend, versionHistory, pendingProposals, jobs] = await Promise.all([
      listRules(services, name),
      readTrend(services, name, TREND_WEEKS_SHOWN),
      live && listVersions(services, live.skill, { limit: MAX_CHART_VERSIONS }),
      listProposals(services, { skill: name, status: "pending", limit: ITEMS_PER_CARD }),
      listJobs(services, { skill: name, limit: ITEMS_PER_CARD }).then((page) => withOutcomes(services, page)),
    ]);
    const textCard = (
      <Card
        title={trial ? `Text of v${live?.version}` : "Live text"}
        hint="Learned rules are highlighted."
        aside={
          <>
            <a href={paths.skillTab(name, "edit", { layer })}>Edit the text</a>
            {live && !layer && <CopyButton text={promptOf(live.content)} label="Copy the prompt" />}
          </>
        }
      >
        {live ? (
          <SkillSource content={live.content} />
        ) : (
          <EmptyState title="Only drafts so far">
            Write the first version, or let Whetstone learn one from people's edits.
          </EmptyState>
        )}
      </Card>
    );
    const learnedRulesCard = await rulesCard(request, rules);
    if (layer)
      return (
        <>
          {learnedRulesCard}
          {textCard}
        </>
      );
    const pendingCard = pendingProposals.items.length > 0 && (
      <Card
        title="Waiting for review"
        aside={pendingProposals.next_cursor && <a href={withQuery("/proposals", { skill: name })}>See all</a>}
      >
        {await reviewQueue(services, pendingProposals.items)}
      </Card>
    );

    const weeks = weeksWithEditRatio(trend.weeks);
    const latestWeek = weeks.at(-1);
    // "standing" is the status of a rule that is in effect.
    const activeRules = rules.filter(({ status }) => status === "standing");
    const proposedRuleCount = rules.filter(({ status }) => status === "pending").length;
    // A rule's `layer` is the name of the author that it applies to.
    const rulesByAuthor = [
      ...Map.groupBy(
        rules.filter((rule) => rule.layer && rule.status === "standing"),
        (rule) => rule.layer,
      ),
    ];
    const sidebar = (
      <>
        {versionHistory && (
          <Card title="What changed" aside={<a href={paths.skillTab(name, "versions")}>All versions</a>}>
            <ol class="rows timeline">
              {versionHistory.items.slice(0, ITEMS_PER_CARD).map((version) => (
                <VersionRow version={version} />
              ))}
            </ol>
          </Card>
        )}
        {rulesByAuthor.length > 0 && (
          <Card title="Rules for individual authors">
            <Rows>
              {rulesByAuthor.map(([author, authorRules]) => (
                <Row
                  title={author}
                  href={paths.skillTab(name, "", { layer: author })}
                  meta={[pluralize(authorRules.length, "rule")]}
                />
              ))}
            </Rows>
          </Card>
        )}
        <Card title="Recent jobs" aside={<a href={paths.skillTab(name, "improve")}>Start a job</a>}>
          <Rows empty={<p class="muted">None yet.</p>}>
            {jobs.items.map((job) => (
              <JobRow job={job} hideSkill />
            ))}
          </Rows>
        </Card>
      </>
    );
    return (
      <>
        <Stats>
          <Stat label="Words edited" value={percent(latestWeek?.edit_ratio)}>
            <EditRatioChange weeks={weeks} />
          </Stat>
          <Stat label="Sent unchanged" value={percent(latestWeek?.unchanged_share)}>
            {latestWeek && `of the latest week's ${pluralize(latestWeek.finals, "final")}`}
          </Stat>
          <Stat label="Learned rules" value={activeRules.length}>
            {proposedRuleCount > 0 && `${proposedRuleCount} more proposed`}
          </Stat>
          <Stat label="Spend" value={formatUsd(trend.weeks.reduce((sum, week) => sum + week.spend_usd, 0))}>
            in the last {TREND_WEEKS_SHOWN} weeks
          </Stat>
        </Stats>
        <Columns
          side={sidebar}
          footer={
            <>
              <EditRatioCard trend={trend} versions={versionHistory?.items ?? []} />
              {textCard}
            </>
          }
        >
          {pendingCard}
          {learnedRulesCard}
        </Columns>
      </>
    );
  },
});
