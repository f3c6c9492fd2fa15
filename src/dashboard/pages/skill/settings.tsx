import { modelsFor } from "../../../platform/llm/catalog.ts";
import { changeSettings, readSettings, settingsChanges } from "../../../skills/settings.ts";
import { Card } from "../../components/blocks.tsx";
import { Checkbox, FieldRow, Form, Input } from "../../components/forms.tsx";
import { etagField, parseInput, requireUnchanged } from "../../form-input.ts";
import { skillPage } from "./tabs.tsx";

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

export const settingsPage = skillPage({
  tab: "settings",
  async view({ services, name }) {
    const current = await readSettings(services, name);
    const defaults = modelsFor(services.env);
    return (
      <Card title="Settings">
        <Form intent="save" submit="Save the settings" kind="primary" hidden={await etagField(current)}>
          {SWITCHES.map(([key, label, hint]) => (
            <Checkbox name={key} label={label} hint={hint} checked={current[key]} />
          ))}
          <FieldRow>
            {NUMBERS.map(([key, label]) => (
              <Input name={key} label={label} type="number" value={current[key]} required />
            ))}
            <Input
              name="language"
              label="Language of rules"
              value={current.language}
              placeholder="As the text"
              hint="A tag such as en or ko."
            />
          </FieldRow>
          <FieldRow>
            {ROLES.map(([role, label]) => (
              <Input name={role} label={label} value={current.models[role]} placeholder={defaults[role]} />
            ))}
          </FieldRow>
        </Form>
      </Card>
    );
  },
  actions: {
    async save({ services, name }, form) {
      await requireUnchanged(form, await readSettings(services, name), "the settings");
      const changes = {
        ...Object.fromEntries(SWITCHES.map(([key]) => [key, form.has(key)])),
        ...Object.fromEntries(NUMBERS.map(([key]) => [key, form.number(key)])),
        language: form.optional("language") ?? null,
        models: Object.fromEntries(ROLES.map(([role]) => [role, form.optional(role)])),
      };
      await changeSettings(services, name, parseInput(settingsChanges, changes));
      return { notice: "The settings are saved." };
    },
  },
});
