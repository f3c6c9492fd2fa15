import type { Decision } from "../../../evals/panel.ts";
import { findTitle } from "../../../features/arena/champion/requests.ts";
import { viewOf } from "../../../features/arena/champion/state.ts";
import { listArchive, listMatches } from "../../../features/arena/champion/store.ts";
import { findAxes } from "../../../features/arena/options.ts";
import { count } from "../../../lib/text/count.ts";
import { adviceOf, listLearnings } from "../../../skills/learnings.ts";
import { Badge } from "../../components/badge.tsx";
import { Ballots } from "../../components/ballots.tsx";
import { Card, Columns, Empty, Facts, Fold, Stat, Stats } from "../../components/blocks.tsx";
import { Form } from "../../components/form.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { Bullets, Text, When } from "../../components/text.tsx";
import { words } from "../../format.ts";
import { paths } from "../../paths.ts";
import { skillScreen } from "../skill/frame.tsx";
import { ChampionForms, championActions } from "./champion-forms.tsx";
import { outcomeOf } from "./match-report.tsx";

const ORIGINS = { full_benchmark: "Found by a benchmark", challenge: "Won a challenge", manual: "Seated by hand" };

export const champion = skillScreen({
  tab: "champion",
  async view({ services, name, live, page, query }) {
    // The title comes first: reading it has its object hand D1 whatever a kill kept from it.
    const title = await findTitle(services, name);
    const [axes, matches, archive, learnings] = await Promise.all([
      findAxes(services, name),
      listMatches(services, name, page),
      listArchive(services, name, { limit: 10, cursor: Number(query.archive) || undefined }),
      listLearnings(services, { skill: name, limit: 8 }),
    ]);
    const forms = <ChampionForms axes={axes?.axes ?? []} hasChampion={Boolean(title)} hasText={Boolean(live)} />;
    if (!title) {
      return (
        <Columns side={forms}>
          <Card title="Champion">
            <Empty title="No champion yet">
              The champion is this skill's best output so far. Challengers meet it before blind judges, and what wins
              becomes advice.
            </Empty>
          </Card>
        </Columns>
      );
    }
    const held = viewOf(name, title, Date.now());
    const side = (
      <>
        {held.status === "manual_intervention_required" && (
          <Card
            title="It needs you"
            hint="The champion keeps changing, so automatic initialisations have stopped. Vague axes are the usual cause. Seat another, find one with sharper axes, or keep this one."
          >
            <Form intent="release" submit="Keep this champion" />
          </Card>
        )}
        {forms}
        <Card title="Former champions">
          <Rows empty={<p class="muted">None yet.</p>}>
            {archive.items.map((old) => (
              <Row
                title={`Replaced: ${words(old.archived_because).toLowerCase()}`}
                href={paths.skillTab(name, `champion/archive/${old.id}`)}
                facts={[count(old.defenses, "defence"), <When at={old.archived_at} />]}
              />
            ))}
          </Rows>
          <Older cursor={archive.next_cursor} name="archive" />
        </Card>
      </>
    );
    return (
      <>
        <Stats>
          <Stat label="Status" value={<Badge of={held.status} />}>
            {held.reinit_due && "The next challenge looks for a new champion first."}
          </Stat>
          <Stat label="Defences in a row" value={held.consecutive_defenses}>
            {held.defenses} in all
          </Stat>
          <Stat label="Titles lost in a row" value={held.consecutive_losses} />
        </Stats>
        <Columns side={side}>
          <Card
            title="The champion"
            hint={
              <Facts
                of={[
                  ORIGINS[held.init_method],
                  <When at={held.created_at} />,
                  `judged on ${held.eval_axes_used.join(", ")}`,
                ]}
              />
            }
          >
            <Text>{held.champion_output}</Text>
            {held.champion_input && (
              <Fold summary="Its input">
                <Text>{held.champion_input}</Text>
              </Fold>
            )}
          </Card>
          <Card title="Matches">
            <Rows empty={<Empty title="No match yet">Challenge the champion with another output.</Empty>}>
              {matches.items.map((match) => (
                <Row
                  title={outcomeOf(match.winner)}
                  href={paths.job(match.job_id)}
                  facts={[words(match.kind), <When at={match.created_at} />]}
                  end={match.winner === "undecided" && <Badge of="undecided" />}
                >
                  {(match.bouts as Decision[]).map((bout) => (
                    <Ballots of={bout} />
                  ))}
                </Row>
              ))}
            </Rows>
            <Older cursor={matches.next_cursor} />
          </Card>
          {learnings.items.length > 0 && (
            <Card title="What the matches have taught">
              <Bullets of={[...new Set(learnings.items.map(adviceOf))]} />
            </Card>
          )}
        </Columns>
      </>
    );
  },
  actions: championActions,
});
