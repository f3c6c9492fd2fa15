import type { FC } from "hono/jsx";
import type { RoundRow } from "../../../features/optimize/log/read.ts";
import { unifiedDiff } from "../../../lib/diff/line-diff.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { stateOf } from "../../charts/run.tsx";
import { Badge } from "../../components/badge.tsx";
import { Facts, Fold } from "../../components/blocks.tsx";
import { Diff } from "../../components/diff.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Text } from "../../components/text.tsx";
import { percent, words } from "../../format.ts";
import { paths } from "../../paths.ts";
import { checksOf } from "./check-grid.tsx";
import { checkName, type Units } from "./units.ts";

const asLines = (text: string): string => (text === "" || text.endsWith("\n") ? text : `${text}\n`);

/** One change: its verdict on a line, and inside that its patch, an output and the judge's reasons. */
export const Round: FC<{ round: RoundRow; units: Units }> = ({ round, units }) => {
  const { patch, score_before: before, score_after: after } = round;
  const checks = checksOf(round);
  const output = checks.find((check) => check.output)?.output;
  const summary = (
    <span class="row">
      <span>
        <span class="name">
          #{round.round} {round.description}
        </span>
        <Facts
          of={[
            round.kind && words(round.kind),
            round.check_id && `aims at ${checkName(round.check_id)}`,
            before !== null && after !== null && units.change(after - before),
            formatUsd(round.cost_usd),
          ]}
        />
      </span>
      <Badge of={stateOf(round)} />
    </span>
  );
  return (
    <Fold id={`round-${round.round}`} summary={summary}>
      <p>{round.reason}</p>
      {round.diagnosis && <p class="muted">The editor's diagnosis: {round.diagnosis}</p>}
      {patch && <Diff of={unifiedDiff(asLines(patch.old_text), asLines(patch.new_text))} />}
      {output && (
        <div class="halves">
          <div class="stack tight">
            <h3>The latest output with this change</h3>
            <Text>{output}</Text>
            <p>
              <a href={paths.outputs(round.job_id, { round: round.round })}>All outputs of round {round.round}</a>
            </p>
          </div>
          <div class="stack tight">
            <h3>Each check's pass rate, and its latest verdict</h3>
            <Rows>
              {checks.map((check) => (
                <Row
                  title={`${checkName(check.id)}: ${percent(check.before)} → ${percent(check.after)}`}
                  facts={[check.reason]}
                  end={<Badge of={check.result ?? "unscored"} />}
                />
              ))}
            </Rows>
          </div>
        </div>
      )}
    </Fold>
  );
};
