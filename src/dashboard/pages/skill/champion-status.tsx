// The card that explains a champion's status. A defence is a challenge that the champion won. The interface calls axes
// "criteria", and calls an initialisation a "search for a champion".

import type { FC } from "hono/jsx";
import {
  type ChampionStatus,
  type ChampionView,
  DEFENCES_UNTIL_STABLE,
  LOSSES_UNTIL_UNSTABLE,
  MAX_REINITIALISATIONS_PER_MONTH,
  UNUSED_AFTER_MS,
} from "../../../features/arena/champion/state.ts";
import { DAY } from "../../../lib/time.ts";
import { Card, Collapsible, Metadata } from "../../components/blocks.tsx";
import { Form } from "../../components/forms.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Badge, statusLabel } from "../../components/status.tsx";

const STATUS_MEANINGS: Record<ChampionStatus, string> = {
  active: `The champion can be challenged, and becomes stable after winning ${DEFENCES_UNTIL_STABLE} challenges in a row.`,
  stable: `The champion has won at least ${DEFENCES_UNTIL_STABLE} challenges in a row.`,
  unstable: `The last ${LOSSES_UNTIL_UNSTABLE} or more challengers each replaced the champion, so Whetstone will search for a better champion before it judges the next challenger.`,
  manual_intervention_required: `Whetstone searched for a new champion ${MAX_REINITIALISATIONS_PER_MONTH} times in one month, and will not start another search automatically. The usual cause is vague judging criteria, so make them more specific. Then set a champion manually, start another search, or keep the current champion.`,
};

export const ChampionStatusCard: FC<{ champion: ChampionView }> = ({ champion }) => {
  const { status, reinit_due: reinitialisationReason, defenses, consecutive_defenses, consecutive_losses } = champion;
  return (
    <Card id="status" title="Status" aside={<Badge status={status} />}>
      <div>
        <p>{STATUS_MEANINGS[status]}</p>
        {reinitialisationReason === "unused" && (
          <p>
            The champion has had no challenger for {UNUSED_AFTER_MS / DAY} days, so Whetstone will search for a better
            champion before it judges the next challenger.
          </p>
        )}
        <Metadata
          items={[
            `Defences in a row: ${consecutive_defenses}`,
            `Defences in total: ${defenses}`,
            `Champions replaced in a row: ${consecutive_losses}`,
          ]}
        />
      </div>
      {status === "manual_intervention_required" && <Form intent="keepChampion" submitLabel="Keep this champion" />}
      <Collapsible summary="What each status means">
        <Rows>
          {Object.entries(STATUS_MEANINGS).map(([name, meaning]) => (
            <Row title={statusLabel(name)} meta={[meaning]} />
          ))}
          <Row
            title="Undecided"
            meta={[
              "A match in which no judge picked the same text in both orders, or in which the two texts were identical. The champion stays, and the counts of defences and replacements do not change.",
            ]}
          />
        </Rows>
      </Collapsible>
    </Card>
  );
};
