// The rounds in an optimiser run's report: a table of each round's effect on each check, and a list of the rounds.

import { type FC, useContext } from "hono/jsx";
import type { DisplayedRound } from "../../../features/optimize/current-result.ts";
import type { CheckDetail } from "../../../features/optimize/search/round.ts";
import { unifiedDiff } from "../../../lib/diff/line-diff.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { roundBadgeStatus } from "../../charts/run.tsx";
import { Card, Collapsible, EmptyState, Metadata, Table } from "../../components/blocks.tsx";
import { Filter, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Diff, Text } from "../../components/text.tsx";
import { formatSigned, humanize, NO_VALUE, percent } from "../../format.ts";
import { paths, RenderContext } from "../../page.ts";
import { checkName, type ScoreFormat } from "./final-test.tsx";

/** The smallest change in pass rate, in percentage points, that gives a cell light shading or strong shading. */
const SHADE_THRESHOLDS = { light: 3, strong: 12 };

function checkResultsOf(round: DisplayedRound): CheckDetail[] {
  return round.items_detail as CheckDetail[];
}

const PassRateChangeCell: FC<{ check?: CheckDetail }> = ({ check }) => {
  if (!check) return <td class="none">{NO_VALUE}</td>;
  const change = Math.round((check.after - check.before) * 100);
  const shadeClass =
    Math.abs(change) < SHADE_THRESHOLDS.light
      ? undefined
      : `${change > 0 ? "up" : "down"} ${Math.abs(change) < SHADE_THRESHOLDS.strong ? "" : "large"}`;
  return <td class={shadeClass}>{formatSigned(change)}</td>;
};

const ChecksByRoundTable: FC<{ baseline: DisplayedRound; rounds: DisplayedRound[] }> = ({ baseline, rounds }) => {
  const headers = rounds.map(({ round, status }) => (
    <a
      href={`#round-${round}`}
      class={status === "keep" ? "kept" : undefined}
      aria-label={`Round ${round}${status === "keep" ? ", kept" : ""}`}
    >
      {round}
    </a>
  ));
  return (
    <Card
      id="checks"
      title="Checks by round"
      hint="The effect of each change on each check's pass rate, in percentage points. A round is highlighted if its change was kept."
    >
      <div class="checks">
        <Table label="Checks by round" columns={["Check", "Baseline", ...headers]}>
          {checkResultsOf(baseline).map(({ id, guard, after }) => (
            <tr>
              <th scope="row">
                {checkName(id)}
                {guard && <span class="hint"> guard</span>}
              </th>
              <td class="baseline">{percent(after)}</td>
              {rounds.map((round) => (
                <PassRateChangeCell check={checkResultsOf(round).find((check) => check.id === id)} />
              ))}
            </tr>
          ))}
        </Table>
      </div>
    </Card>
  );
};

const withTrailingNewline = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

/** One round: a summary line that expands to its patch, a sample output and the judge's reasons. */
const RoundCard: FC<{ round: DisplayedRound; format: ScoreFormat }> = ({ round, format }) => {
  const { patch, score_before: before, score_after: after } = round;
  const checks = checkResultsOf(round);
  const output = checks.find((check) => check.output)?.output;
  const summary = (
    <span class="row">
      <span>
        <span class="name">
          #{round.round} {round.description}
        </span>
        <Metadata
          items={[
            round.kind && humanize(round.kind),
            round.check_id && `targets ${checkName(round.check_id)}`,
            before !== null && after !== null && format.change(after - before),
            formatUsd(round.cost_usd),
          ]}
        />
      </span>
      <Badge status={roundBadgeStatus(round)} />
    </span>
  );
  return (
    <Collapsible id={`round-${round.round}`} summary={summary}>
      <p>{round.reason}</p>
      {round.diagnosis && <p class="muted">The model's diagnosis: {round.diagnosis}</p>}
      {patch && <Diff diff={unifiedDiff(withTrailingNewline(patch.old_text), withTrailingNewline(patch.new_text))} />}
      {output && (
        <div class="halves">
          <div class="stack tight">
            <h3>The latest output with this change</h3>
            <Text>{output}</Text>
            <Metadata
              items={[
                <a href={paths.outputs(round.job_id, { round: round.round })}>All outputs of round {round.round}</a>,
                <a href={paths.grid(round.job_id, { view: round.round })}>Cases with and without this change</a>,
              ]}
            />
          </div>
          <div class="stack tight">
            <h3>Pass rate and latest result of each check</h3>
            <Rows>
              {checks.map((check) => (
                <Row
                  title={`${checkName(check.id)}: ${percent(check.before)} → ${percent(check.after)}`}
                  meta={[check.reason]}
                  aside={<Badge status={check.result ?? "unscored"} />}
                />
              ))}
            </Rows>
          </div>
        </div>
      )}
    </Collapsible>
  );
};

type RoundsProps = { baseline: DisplayedRound | undefined; rounds: DisplayedRound[]; format: ScoreFormat };

/** `?rounds=kept` limits both the table and the list to the rounds whose change was kept. */
export const RoundsSection: FC<RoundsProps> = ({ baseline, rounds, format }) => {
  const isKeptOnly = useContext(RenderContext).url.searchParams.get("rounds") === "kept";
  const keptRounds = rounds.filter(({ status }) => status === "keep");
  const shownRounds = isKeptOnly ? keptRounds : rounds;
  return (
    <div id="changes" class="stack">
      {rounds.length > 0 && (
        <Filter
          name="rounds"
          anchor="changes"
          current={isKeptOnly ? "kept" : null}
          options={[
            [null, `All changes (${rounds.length})`],
            ["kept", `Kept only (${keptRounds.length})`],
          ]}
        />
      )}
      {baseline && checkResultsOf(baseline).length > 0 && !format.isMetric && (
        <ChecksByRoundTable baseline={baseline} rounds={shownRounds} />
      )}
      {rounds.length > 0 && (
        <Card id="rounds" title="Changes">
          {shownRounds.length === 0 && (
            <EmptyState title="No change has been kept">Choose All changes to see what was tried.</EmptyState>
          )}
          <div class="rounds">
            {shownRounds.map((round) => (
              <RoundCard round={round} format={format} />
            ))}
          </div>
        </Card>
      )}
    </div>
  );
};
