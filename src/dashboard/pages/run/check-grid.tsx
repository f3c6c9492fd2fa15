import type { FC } from "hono/jsx";
import type { RoundRow } from "../../../features/optimize/log/read.ts";
import type { CheckDetail } from "../../../features/optimize/search/round.ts";
import { Card, Table } from "../../components/blocks.tsx";
import { NO_FIGURE, percent, signed } from "../../format.ts";
import { checkName } from "./units.ts";

/** In percentage points. */
const SHADES = { some: 3, much: 12 };

export function checksOf(round: RoundRow): CheckDetail[] {
  return round.items_detail as CheckDetail[];
}

const Change: FC<{ check?: CheckDetail }> = ({ check }) => {
  if (!check) return <td class="none">{NO_FIGURE}</td>;
  const change = Math.round((check.after - check.before) * 100);
  const shade =
    Math.abs(change) < SHADES.some
      ? undefined
      : `${change > 0 ? "up" : "down"} ${Math.abs(change) < SHADES.much ? "" : "much"}`;
  return <td class={shade}>{signed(change)}</td>;
};

export const CheckGrid: FC<{ baseline: RoundRow; rounds: RoundRow[] }> = ({ baseline, rounds }) => {
  const heads = rounds.map(({ round, status }) => (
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
      hint="How each change moved each check's pass rate, in points. The rounds that were kept are filled in."
    >
      <div class="checks">
        <Table label="Checks by round" columns={["Check", "Baseline", ...heads]}>
          {checksOf(baseline).map(({ id, guard, after }) => (
            <tr>
              <th scope="row">
                {checkName(id)}
                {guard && <span class="hint"> guard</span>}
              </th>
              <td class="base">{percent(after)}</td>
              {rounds.map((round) => (
                <Change check={checksOf(round).find((check) => check.id === id)} />
              ))}
            </tr>
          ))}
        </Table>
      </div>
    </Card>
  );
};
