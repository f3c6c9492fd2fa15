import type { FC } from "hono/jsx";
import type { Trend, TrendFigures } from "../../../drafts/trend.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { EditingChart, editedWeeks } from "../../charts/editing.tsx";
import { Card, Cells, Empty, Fold, Table } from "../../components/blocks.tsx";
import { NO_FIGURE, percent, shortDay } from "../../format.ts";

const Figures: FC<{ by: string; rows: [string, TrendFigures][] }> = ({ by, rows }) => (
  <Fold summary={`Figures by ${by.toLowerCase()}`}>
    <Table label={`Figures by ${by.toLowerCase()}`} columns={[by, "Finals", "Edited", "Unchanged", "Rating", "Spend"]}>
      {rows.toReversed().map(([name, row]) => (
        <Cells
          head={name}
          of={[
            row.finals.toLocaleString("en"),
            percent(row.edit_ratio),
            percent(row.unchanged_share),
            row.rating?.toFixed(1) ?? NO_FIGURE,
            formatUsd(row.spend_usd),
          ]}
        />
      ))}
    </Table>
  </Fold>
);

export const EditingCard: FC<{ trend: Trend; versions: { version: number; created_at: string }[] }> = ({
  trend,
  versions,
}) => {
  const weeks = editedWeeks(trend.weeks);
  return (
    <Card title="Editing by week" hint="The share of a draft's words that people change. Lower is better.">
      {weeks.length === 0 ? (
        <Empty title="No recent finals">Save what people make of the drafts, and the trend appears here.</Empty>
      ) : (
        <>
          <EditingChart weeks={weeks} versions={versions} />
          {weeks.length === 1 && <p class="hint">This is the first week. The line begins with the second.</p>}
          <Figures by="Week" rows={trend.weeks.map((row) => [shortDay(row.week), row])} />
          <Figures
            by="Version"
            rows={trend.versions.map((row) => [row.version ? `v${row.version}` : "Not named", row])}
          />
        </>
      )}
    </Card>
  );
};
