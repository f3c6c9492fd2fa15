import type { FC } from "hono/jsx";
import {
  challenge,
  initialisation,
  releaseChampion,
  seatChampion,
  seating,
  startChallenge,
  startInitialisation,
} from "../../../features/arena/champion/requests.ts";
import { jobOptions } from "../../../features/arena/options.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card } from "../../components/blocks.tsx";
import { Check, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { paths } from "../../paths.ts";
import type { Action } from "../../screen.ts";
import { read } from "../../typed.ts";

export const ChampionForms: FC<{ axes: string[]; hasChampion: boolean; hasText: boolean }> = ({
  axes,
  hasChampion,
  hasText,
}) => {
  const axesField = (
    <TextArea
      name="axes"
      label="What to judge on"
      hint="One a line."
      value={axes.join("\n")}
      placeholder={"Clarity\nTone"}
      rows={3}
      required
    />
  );
  return (
    <Card
      title={hasChampion ? "Challenge it" : "Get a champion"}
      hint={`A match costs at most ${formatUsd(jobOptions.budget_usd.parse(undefined))}.`}
    >
      {hasChampion && (
        <Form intent="challenge" submit="Start the match" kind="primary" needsModel>
          <TextArea name="output" label="The challenger's text" rows={5} required />
          <Check name="improve" label="If it loses, rewrite it and try again" />
        </Form>
      )}
      <Form
        intent="find"
        submit="Find a champion"
        kind={hasChampion ? undefined : "primary"}
        fold={hasChampion ? "Find a new champion" : undefined}
        needsModel
        blocked={!hasText && "The skill needs a text first."}
      >
        <TextArea
          name="input"
          label="An input for the skill"
          hint={hasChampion ? "The best new output must beat the current champion." : undefined}
          required
        />
        {axesField}
      </Form>
      <Form intent="seat" submit="Seat it" fold="Seat one by hand">
        <TextArea name="output" label="The champion's text" required />
        <TextArea name="input" label="What it answers" hint="Optional." rows={2} />
        {axesField}
      </Form>
    </Card>
  );
};

export const championActions: Record<string, Action> = {
  async challenge({ services, name }, typed) {
    const request = read(challenge, { output: typed.text("output"), improve: typed.flag("improve") });
    return { to: paths.job((await startChallenge(services, name, request)).id) };
  },
  async find({ services, name }, typed) {
    const request = read(initialisation, { input: typed.text("input"), axes: typed.lines("axes") });
    return { to: paths.job((await startInitialisation(services, name, request)).id) };
  },
  async seat({ services, name }, typed) {
    await seatChampion(
      services,
      name,
      read(seating, { output: typed.text("output"), input: typed.optional("input"), axes: typed.lines("axes") }),
    );
    return { notice: "The champion is seated." };
  },
  async release({ services, name }) {
    await releaseChampion(services, name);
    return { notice: "The champion stays, and automatic initialisations are allowed again." };
  },
};
