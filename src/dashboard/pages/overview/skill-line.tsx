import type { FC } from "hono/jsx";
import { count } from "../../../lib/text/count.ts";
import { editedWeeks, Sparkline } from "../../charts/editing.tsx";
import { Badge } from "../../components/badge.tsx";
import { Facts } from "../../components/blocks.tsx";
import { EditingChange } from "../../components/editing-change.tsx";
import { When } from "../../components/text.tsx";
import { percent } from "../../format.ts";
import { paths } from "../../paths.ts";
import type { Glance } from "../../queries/overview.ts";

type Props = Glance & { name: string; version: number | null; updated_at: string | null };

export const SkillLine: FC<Props> = ({ name, version, updated_at, waiting, ...glance }) => {
  const weeks = editedWeeks(glance.weeks);
  const finals = weeks.reduce((sum, week) => sum + week.finals, 0);
  return (
    <li>
      <div>
        <div class="title">
          <a class="name" href={paths.skill(name)}>
            {name}
          </a>
          {waiting > 0 && <Badge of="pending" label={`${waiting} to review`} />}
        </div>
        <Facts
          of={[
            version ? `v${version} live` : "No text yet",
            updated_at && <When at={updated_at} />,
            finals > 0 && count(finals, "final"),
          ]}
        />
      </div>
      <div>{weeks.length > 1 && <Sparkline weeks={weeks} />}</div>
      <div class="editing">
        {weeks.length > 0 && (
          <div class="value">
            {percent(weeks.at(-1)?.edit_ratio)} <small>edited</small>
          </div>
        )}
        <div class="hint">
          <EditingChange weeks={weeks} />
        </div>
      </div>
    </li>
  );
};
