import { modelsFor } from "../../../platform/llm/catalog.ts";
import { changeSettings, readSettings, settingsChanges } from "../../../skills/settings.ts";
import { Card } from "../../components/blocks.tsx";
import { Check, Form, Input, SideBySide } from "../../components/forms.tsx";
import { read, requireSeen, seen } from "../../form-input.ts";
import { skillScreen } from "./tabs.tsx";

const SWITCHES = [
  ["auto_apply", "Apply safe changes without asking", "Off sends every change to you."],
  ["trials", "Try automatic versions against the one before", "Off makes them live for everyone at once."],
  [
    "model_analysis",
    "Let a model read the edits",
    "Off keeps this skill's drafts away from the model. Learning still works.",
  ],
  ["telegram_excerpts", "Quote drafts in Telegram messages", "Off sends only rules and figures."],
] as const;
const NUMBERS = [
  ["window_days", "Days that learning looks back"],
  ["trial_days", "Most days of a trial"],
  ["trial_finals", "Most finals of a trial"],
] as const;
const ROLES = [
  ["write", "Model that writes"],
  ["analyse", "Model that analyses"],
  ["judge", "Model that judges"],
] as const;

export const settings = skillScreen({
  tab: "settings",
  async view({ services, name }) {
    const now = await readSettings(services, name);
    const usual = modelsFor(services.env);
    return (
      <Card title="Settings">
        <Form intent="save" submit="Save the settings" kind="primary" hidden={await seen(now)}>
          {SWITCHES.map(([key, label, hint]) => (
            <Check name={key} label={label} hint={hint} checked={now[key]} />
          ))}
          <SideBySide>
            {NUMBERS.map(([key, label]) => (
              <Input name={key} label={label} type="number" value={now[key]} required />
            ))}
            <Input
              name="language"
              label="Language of rules"
              value={now.language}
              placeholder="As the text"
              hint="A tag such as en or ko."
            />
          </SideBySide>
          <SideBySide>
            {ROLES.map(([role, label]) => (
              <Input name={role} label={label} value={now.models[role]} placeholder={usual[role]} />
            ))}
          </SideBySide>
        </Form>
      </Card>
    );
  },
  actions: {
    async save({ services, name }, typed) {
      await requireSeen(typed, await readSettings(services, name), "the settings");
      const changes = {
        ...Object.fromEntries(SWITCHES.map(([key]) => [key, typed.flag(key)])),
        ...Object.fromEntries(NUMBERS.map(([key]) => [key, typed.number(key)])),
        language: typed.optional("language") ?? null,
        models: Object.fromEntries(ROLES.map(([role]) => [role, typed.optional(role)])),
      };
      await changeSettings(services, name, read(settingsChanges, changes));
      return { notice: "The settings are saved." };
    },
  },
});
