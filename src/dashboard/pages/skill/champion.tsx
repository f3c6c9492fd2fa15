// A skill's Champion tab, the page of a former champion, and the report of a match. The interface calls axes
// "criteria", and calls an initialisation a "search for a champion". A defence is a challenge that the champion won.

import type { Child, FC } from "hono/jsx";
import type { ChallengeResult } from "../../../features/arena/champion/challenge.ts";
import type { InitialisationResult } from "../../../features/arena/champion/initialise.ts";
import { describeMatch, matchOutcomeOf } from "../../../features/arena/champion/outcome.ts";
import {
  challengeBody,
  clearManualIntervention,
  findChampionState,
  initialisationBody,
  setChampion,
  setChampionBody,
  startChallenge,
  startInitialisation,
} from "../../../features/arena/champion/requests.ts";
import { type ChampionView, toChampionView } from "../../../features/arena/champion/state.ts";
import { requireArchivedChampion } from "../../../features/arena/champion/store.ts";
import { axesUpdate, findAxes, judgingJobOptions, saveAxes } from "../../../features/arena/options.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { adviceOf, listLearnings } from "../../../skills/learnings.ts";
import { Card, Collapsible, Columns, EmptyState, Metadata } from "../../components/blocks.tsx";
import { Ballots } from "../../components/evidence.tsx";
import { Checkbox, Form, TextArea } from "../../components/forms.tsx";
import { Notice } from "../../components/status.tsx";
import { Bullets, CopyButton, Text, Timestamp } from "../../components/text.tsx";
import { etagField, nonceField, parseInput, requireUnchanged, submissionId } from "../../form-input.ts";
import { type FormAction, type PageRequest, paths } from "../../page.ts";
import { wonAfterRewrite } from "../../queries.ts";
import { ARCHIVE_REASONS, formerChampionsCard, matchesCard } from "./champion-history.tsx";
import { ChampionStatusCard } from "./champion-status.tsx";
import { skillPage } from "./tabs.tsx";

const AxesField: FC<{ axes: string[] }> = ({ axes }) => (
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

const ChampionForms: FC<{ axes: string[]; hasChampion: boolean; hasSkillText: boolean }> = ({
  axes,
  hasChampion,
  hasSkillText,
}) => {
  return (
    <Card
      title={hasChampion ? "Challenge the champion" : "Choose a champion"}
      hint={`A match costs at most ${formatUsd(judgingJobOptions.budget_usd.parse(undefined))}.`}
    >
      {hasChampion && (
        <Form intent="challenge" submitLabel="Start the match" kind="primary" hiddenFields={nonceField()} needsModel>
          <TextArea name="output" label="The challenger's text" rows={5} required />
          <Checkbox name="improve" label="If it loses, have a model rewrite it and try again" />
        </Form>
      )}
      <Form
        intent="find"
        submitLabel="Find a champion"
        hiddenFields={nonceField()}
        kind={hasChampion ? undefined : "primary"}
        collapsedLabel={hasChampion ? "Find a new champion" : undefined}
        needsModel
        disabledReason={!hasSkillText && "Save the skill's text first."}
      >
        <TextArea
          name="input"
          label="An input for the skill"
          hint={hasChampion ? "The best new output must beat the current champion." : undefined}
          required
        />
        <AxesField axes={axes} />
      </Form>
      <Form intent="setChampion" submitLabel="Set as champion" collapsedLabel="Set the champion manually">
        <TextArea name="output" label="The champion's text" required />
        <TextArea name="input" label="The input it was written for" hint="Optional." rows={2} />
        <AxesField axes={axes} />
      </Form>
    </Card>
  );
};

const championActions: Record<string, FormAction> = {
  async challenge({ services, name }, form) {
    const request = parseInput(challengeBody, { output: form.text("output"), improve: form.has("improve") });
    return { redirect: paths.job((await startChallenge(services, name, request, await submissionId("job", form))).id) };
  },
  async find({ services, name }, form) {
    const request = parseInput(initialisationBody, { input: form.text("input"), axes: form.lines("axes") });
    return {
      redirect: paths.job((await startInitialisation(services, name, request, await submissionId("job", form))).id),
    };
  },
  async setChampion({ services, name }, form) {
    await setChampion(
      services,
      name,
      parseInput(setChampionBody, {
        output: form.text("output"),
        input: form.optionalText("input"),
        axes: form.lines("axes"),
      }),
    );
    return { notice: "The champion has been set." };
  },
  async criteria({ services, name }, form) {
    await requireUnchanged(form, (await findAxes(services, name))?.axes, "the criteria");
    await saveAxes(services, { [name]: parseInput(axesUpdate, { axes: form.lines("axes") }) });
    return { notice: "The criteria have been saved. They apply from the next challenge." };
  },
  async keepChampion({ services, name }) {
    await clearManualIntervention(services, name);
    return { notice: "The champion is kept, and Whetstone may look for a new one automatically again." };
  },
};

/** How an output became the champion, by the value stored in `init_method`. */
const ORIGIN_LABELS = {
  full_benchmark: "Found by a search for a champion",
  challenge: "Won a challenge",
  manual: "Set manually",
};

async function criteriaCard(axes: string[]): Promise<Child> {
  return (
    <Card
      id="criteria"
      title="Current criteria"
      hint="The judges of the next challenge compare the texts on these criteria."
    >
      <Bullets items={axes} />
      <Form
        intent="criteria"
        submitLabel="Save the criteria"
        collapsedLabel="Change the criteria"
        hiddenFields={await etagField(axes)}
      >
        <AxesField axes={axes} />
      </Form>
    </Card>
  );
}

async function championCard({ services, name }: PageRequest, champion: ChampionView | undefined): Promise<Child> {
  if (!champion) {
    return (
      <Card title="Champion">
        <EmptyState title="No champion yet">
          The champion is this skill's best output so far. Blind judges compare challengers with it, and the reasons for
          each win become advice for the skill.
        </EmptyState>
      </Card>
    );
  }
  const { init_method, champion_id, champion_output, champion_input, created_at, eval_axes_used } = champion;
  const wasRewritten = init_method === "challenge" && (await wonAfterRewrite(services, name, champion_id));
  const meta = [
    wasRewritten ? "Won a challenge after a model rewrote it" : ORIGIN_LABELS[init_method],
    <Timestamp at={created_at} />,
    `judged on ${eval_axes_used.join(", ")}`,
  ];
  return (
    <Card title="The champion" hint={<Metadata items={meta} />} aside={<CopyButton text={champion_output} />}>
      <Text>{champion_output}</Text>
      {champion_input && (
        <Collapsible summary="Input">
          <Text>{champion_input}</Text>
        </Collapsible>
      )}
    </Card>
  );
}

const MAX_LEARNINGS_SHOWN = 8;

export const championPage = skillPage({
  tab: "champion",
  async view(request) {
    const { services, name, live: liveVersion } = request;
    // Read the champion's state before querying D1. Reading it makes the Durable Object that holds it finish any D1
    // writes that a crash interrupted.
    const state = await findChampionState(services, name);
    const champion = state && toChampionView(name, state, Date.now());
    const [storedAxes, currentChampion, matches, formerChampions, learnings] = await Promise.all([
      findAxes(services, name),
      championCard(request, champion),
      matchesCard(request),
      champion && formerChampionsCard(request),
      listLearnings(services, { skill: name, limit: MAX_LEARNINGS_SHOWN }),
    ]);
    const axes = storedAxes?.axes ?? [];
    return (
      <Columns
        form={<ChampionForms axes={axes} hasChampion={Boolean(champion)} hasSkillText={Boolean(liveVersion)} />}
        side={formerChampions}
      >
        {currentChampion}
        <div class="auto-columns narrow">
          {champion && <ChampionStatusCard champion={champion} />}
          {storedAxes && (await criteriaCard(axes))}
        </div>
        {matches}
        {learnings.items.length > 0 && (
          <Card title="Advice from past matches">
            <Bullets items={[...new Set(learnings.items.map(adviceOf))]} />
          </Card>
        )}
      </Columns>
    );
  },
  actions: championActions,
});

export const archivedChampionPage = skillPage({
  tab: "champion",
  subpath: "/archive/:id",
  async view({ services, name, id }) {
    const archived = await requireArchivedChampion(services, name, id);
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

/**
 * The result of a challenge or of an initialisation, which share the job kind `match`. `bouts` holds the match's
 * pairwise comparisons. In an initialisation, `gaps` holds the weaknesses that a model found in the better output
 * before rewriting it.
 */
type MatchResult = Pick<InitialisationResult, "bouts" | "note"> & { winner: string } & Partial<
    Pick<ChallengeResult, "reason" | "champion" | "proposal_ids" | "retries" | "initialisation"> &
      Pick<InitialisationResult, "gaps"> & {
        /** Whether a new champion was set. */
        seated: boolean;
      }
  >;

export function matchReport(result: MatchResult): Child {
  const { winner, reason, note, champion, proposal_ids = [] } = result;
  const { bouts: comparisons, gaps: weaknesses = [], seated: wasChampionSet } = result;
  return (
    <>
      <Notice tone={winner === "undecided" || wasChampionSet === false ? "unproven" : "good"}>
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
        {weaknesses.length > 0 && (
          <Card title="Weaknesses found before the rewrite">
            <Bullets items={weaknesses.map(({ text }) => text)} />
          </Card>
        )}
      </div>
      {comparisons.length > 0 && (
        <Card
          title="Ballots"
          hint="Each judge sees the texts anonymised and in every order. Its vote counts only if it picks the same text each time."
        >
          {comparisons.map((decision) => (
            <Ballots decision={decision} open />
          ))}
        </Card>
      )}
    </>
  );
}
