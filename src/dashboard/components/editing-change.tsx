import type { FC } from "hono/jsx";
import { count } from "../../lib/text/count.ts";
import type { EditedWeek } from "../charts/editing.tsx";
import { percent, shortDay } from "../format.ts";

/** A week with fewer finals than this swings too much to be coloured as better or worse. */
const ENOUGH_FINALS = 10;

/** The latest week against the first one shown. */
export const EditingChange: FC<{ weeks: EditedWeek[] }> = ({ weeks }) => {
  const [first, last] = [weeks[0], weeks.at(-1)];
  if (!first || !last) return <>No recent finals</>;
  if (first === last) return <>in the week of {shortDay(last.week)}</>;
  if (percent(first.edit_ratio) === percent(last.edit_ratio)) return <>the same as on {shortDay(first.week)}</>;
  const isDown = last.edit_ratio < first.edit_ratio;
  const fewest = Math.min(first.finals, last.finals);
  return (
    <span class={fewest < ENOUGH_FINALS ? undefined : isDown ? "better" : "poorer"}>
      {isDown ? "down" : "up"} from {percent(first.edit_ratio)} on {shortDay(first.week)}
      {fewest < ENOUGH_FINALS && `, by only ${count(fewest, "final")}`}
    </span>
  );
};
