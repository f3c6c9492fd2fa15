import type { Child, FC } from "hono/jsx";
import type { PanelDecision } from "../../../evals/panel.ts";
import type { ChallengeResult } from "../../../features/arena/champion/challenge.ts";
import type { InitialisationResult } from "../../../features/arena/champion/initialise.ts";
import { describeMatch, matchOutcomeOf } from "../../../features/arena/champion/outcome.ts";
import {
  challengeBody,
  findChampionState,
  initialisationBody,
  releaseChampion,
  setChampion,
  setChampionBody,
  startChallenge,
  startInitialisation,
} from "../../../features/arena/champion/requests.ts";
import { toChampionView } from "../../../features/arena/champion/state.ts";
import { listArchive, listMatches, requireArchived } from "../../../features/arena/champion/store.ts";
import { findAxes, jobOptions } from "../../../features/arena/options.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { adviceOf, listLearnings } from "../../../skills/learnings.ts";
import { Card, Collapsible, Columns, EmptyState, Metadata, Stat, Stats } from "../../components/blocks.tsx";
import { Ballots } from "../../components/evidence.tsx";
import { Checkbox, Form, TextArea } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { Bullets, CopyButton, Text, Timestamp } from "../../components/text.tsx";
import { parseInput } from "../../form-input.ts";
import { humanize } from "../../format.ts";
import { type FormAction, paths } from "../../page.ts";
import { wonAfterRewrite } from "../../queries.ts";
import { skillPage } from "./tabs.tsx";

const ChampionForms: FC<{ axes: string[]; hasChampion: boolean; hasText: boolean }> = ({
  axes,
  hasChampion,
  hasText,
}) => {
  const axesField = (
    <TextArea
      name="axes"
      label="Criteria to judge on (axes)"
      hint="One per line."
      value={axes.join("\n")}
      placeholder={"Clarity\nTone"}
      rows={3}
      required
    />
  );
  return (
    <Card
      title={hasChampion ? "Challenge the champion" : "Choose a champion"}
      hint={`A match costs at most ${formatUsd(jobOptions.budget_usd.parse(undefined))}.`}
    >
      {hasChampion && (
        <Form intent="challenge" submit="Start the match" kind="primary" needsModel>
          <TextArea name="output" label="The challenger's text" rows={5} required />
          <Checkbox name="improve" label="If it loses, rewrite it and try again" />
        </Form>
      )}
      <Form
        intent="find"
        submit="Find a champion"
        kind={hasChampion ? undefined : "primary"}
        collapsedLabel={hasChampion ? "Find a new champion" : undefined}
        needsModel
        disabledReason={!hasText && "Save the skill's text first."}
      >
        <TextArea
          name="input"
          label="An input for the skill"
          hint={hasChampion ? "The best new output must beat the current champion." : undefined}
          required
        />
        {axesField}
      </Form>
      <Form intent="setChampion" submit="Set as champion" collapsedLabel="Set the champion manually">
        <TextArea name="output" label="The champion's text" required />
        <TextArea name="input" label="The input it was written for" hint="Optional." rows={2} />
        {axesField}
      </Form>
    </Card>
  );
};

const championActions: Record<string, FormAction> = {
  async challenge({ services, name }, form) {
    const request = parseInput(challengeBody, { output: form.text("output"), improve: form.has("improve") });
    return { redirect: paths.job((await startChallenge(services, name, request)).id) };
  },
  async find({ services, name }, form) {
    const request = parseInput(initialisationBody, { input: form.text("input"), axes: form.lines("axes") });
    return { redirect: paths.job((await startInitialisation(services, name, request)).id) };
  },
  async setChampion({ services, name }, form) {
    await setChampion(
      services,
      name,
      parseInput(setChampionBody, {
        output: form.text("output"),
        input: form.optional("input"),
        axes: form.lines("axes"),
      }),
    );
    return { notice: "The champion has been set." };
  },
  async release({ services, name }) {
    await releaseChampion(services, name);
    return { notice: "The champion is kept, and Whetstone may look for a new one automatically again." };
  },
};

const ORIGIN_LABELS = {
  full_benchmark: "Found by a benchmark",
  challenge: "Won a challenge",
  manual: "Set manually",
};

const ARCHIVE_REASONS = {
  beaten: "Lost to a challenger",
  unstable: "Replaced after repeated losses",
  unused: "Replaced after going unused",
  initialised: "Replaced by a newly found champion",
  seated_by_hand: "Replaced manually",
};

export const championPage = skillPage({
  tab: "champion",
  async view({ services, name, live, pagination, query }) {
    // Read the champion first: that makes its Durable Object flush any writes to D1 that a crash interrupted.
    const state = await findChampionState(services, name);
    const [axes, matches, archive, learnings] = await Promise.all([
      findAxes(services, name),
      listMatches(services, name, pagination),
      listArchive(services, name, { limit: 10, cursor: Number(query.archive) || undefined }),
      listLearnings(services, { skill: name, limit: 8 }),
    ]);
    const forms = <ChampionForms axes={axes?.axes ?? []} hasChampion={Boolean(state)} hasText={Boolean(live)} />;
    if (!state) {
      return (
        <Columns side={forms}>
          <Card title="Champion">
            <EmptyState title="No champion yet">
              The champion is this skill's best output so far. Blind judges compare challengers with it, and the reasons
              for each win become advice for the skill.
            </EmptyState>
          </Card>
        </Columns>
      );
    }
    const current = toChampionView(name, state, Date.now());
    const wasRewritten =
      current.init_method === "challenge" && (await wonAfterRewrite(services, name, current.champion_id));
    const side = (
      <>
        {current.status === "manual_intervention_required" && (
          <Card
            title="Needs attention"
            hint="The champion keeps changing, so Whetstone has stopped looking for a new one automatically. The usual cause is vague criteria. Set another champion, find one with more specific criteria, or keep this one."
          >
            <Form intent="release" submit="Keep this champion" />
          </Card>
        )}
        {forms}
        <Card title="Former champions">
          <Rows empty={<p class="muted">None yet.</p>}>
            {archive.items.map((archived) => (
              <Row
                title={ARCHIVE_REASONS[archived.archived_because]}
                href={paths.skillTab(name, `champion/archive/${archived.id}`)}
                meta={[pluralize(archived.defenses, "defence"), <Timestamp at={archived.archived_at} />]}
              />
            ))}
          </Rows>
          <NextPageLink cursor={archive.next_cursor} name="archive" />
        </Card>
      </>
    );
    return (
      <>
        <Stats>
          <Stat label="Status" value={<Badge status={current.status} />}>
            {current.reinit_due && "The next challenge looks for a new champion first."}
          </Stat>
          <Stat label="Defences in a row" value={current.consecutive_defenses}>
            {current.defenses} in total
          </Stat>
          <Stat label="Losses in a row" value={current.consecutive_losses} />
        </Stats>
        <Columns side={side}>
          <Card
            title="The champion"
            aside={<CopyButton text={current.champion_output} />}
            hint={
              <Metadata
                items={[
                  wasRewritten ? "Won a challenge after a model rewrote it" : ORIGIN_LABELS[current.init_method],
                  <Timestamp at={current.created_at} />,
                  `judged on ${current.eval_axes_used.join(", ")}`,
                ]}
              />
            }
          >
            <Text>{current.champion_output}</Text>
            {current.champion_input && (
              <Collapsible summary="Input">
                <Text>{current.champion_input}</Text>
              </Collapsible>
            )}
          </Card>
          <Card title="Matches">
            <Rows empty={<EmptyState title="No match yet">Challenge the champion with another output.</EmptyState>}>
              {matches.items.map((match) => (
                <Row
                  title={describeMatch({ ...match, bouts: match.bouts as PanelDecision[] })}
                  href={paths.job(match.job_id)}
                  meta={[humanize(match.kind), <Timestamp at={match.created_at} />]}
                  aside={match.winner === "undecided" && <Badge status="undecided" />}
                >
                  {(match.bouts as PanelDecision[]).map((decision) => (
                    <Ballots decision={decision} />
                  ))}
                </Row>
              ))}
            </Rows>
            <NextPageLink cursor={matches.next_cursor} />
          </Card>
          {learnings.items.length > 0 && (
            <Card title="Advice from past matches">
              <Bullets items={[...new Set(learnings.items.map(adviceOf))]} />
            </Card>
          )}
        </Columns>
      </>
    );
  },
  actions: championActions,
});

export const archivedChampionPage = skillPage({
  tab: "champion",
  subpath: "/archive/:id",
  async view({ services, name, id }) {
    const archived = await requireArchived(services, name, id);
    const meta = [
      ARCHIVE_REASONS[archived.archived_because],
      <Timestamp at={archived.archived_at} />,
      pluralize(archived.defenses, "defence"),
      `judged on ${archived.eval_axes_used.join(", ")}`,
    ];
    return (
      <>
        <Card title="Former champion" hint={<Metadata items={meta} />} aside={<CopyButton text={archived.output} />}>
          <Text>{archived.output}</Text>
        </Card>
        {archived.input && (
          <Card title="Input">
            <Text>{archived.input}</Text>
          </Card>
        )}
      </>
    );
  },
});

/** Challenges and initialisations share the job kind `match`, so a result may be either. */
type MatchResult = Pick<InitialisationResult, "bouts" | "note"> & { winner: string } & Partial<
    Pick<ChallengeResult, "reason" | "champion" | "proposal_ids" | "retries" | "initialisation"> &
      Pick<InitialisationResult, "gaps"> & { seated: boolean }
  >;

export function matchReport(result: MatchResult): Child {
  const { winner, reason, note, bouts, champion, gaps = [], proposal_ids = [] } = result;
  return (
    <>
      <Notice tone={winner === "undecided" || result.seated === false ? "unproven" : "good"}>
        <strong>{describeMatch(matchOutcomeOf(result))}</strong> {reason}{" "}
        {proposal_ids.map((id) => (
          <a href={paths.proposal(id)}>See the resulting proposal. </a>
        ))}
      </Notice>
      {note && <Notice tone="risky">{note}</Notice>}
      <div class="auto-columns">
        {champion && (
          <Card
            title="The champion after the match"
            aside={
              <>
                <a href={paths.champion(champion.skill)}>Match history</a>
                <CopyButton text={champion.champion_output} />
              </>
            }
          >
            <Text>{champion.champion_output}</Text>
          </Card>
        )}
        {gaps.length > 0 && (
          <Card title="Weaknesses of the first outputs">
            <Bullets items={gaps.map(({ text }) => text)} />
          </Card>
        )}
      </div>
      {bouts.length > 0 && (
        <Card
          title="Ballots"
          hint="Each judge sees the texts anonymised and in every order. Its vote counts only if it picks the same text each time."
        >
          {bouts.map((decision) => (
            <Ballots decision={decision} open />
          ))}
        </Card>
      )}
    </>
  );
}
