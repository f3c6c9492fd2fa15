// A skill's Settings tab.

import { didYouMean } from "../../../lib/text/suggest.ts";
import type { Env } from "../../../platform/config/env.ts";
import { findModel, knownModelNames, modelsFor, resolveModel } from "../../../platform/llm/catalog.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { hasOnlyDrafts } from "../../../skills/names.ts";
import { changeSettings, readSettings, settingsChangesSchema } from "../../../skills/settings.ts";
import { Card } from "../../components/blocks.tsx";
import { Checkbox, FieldRow, Form, Input } from "../../components/forms.tsx";
import { type FieldError, FormError } from "../../form-errors.ts";
import { etagField, parseInput, requireUnchanged } from "../../form-input.ts";
import { RenameAndDeleteCards, renameActions } from "./rename.tsx";
import { skillPage } from "./tabs.tsx";

const BOOLEAN_SETTINGS = [
  ["auto_apply", "Apply safe changes automatically", "If off, every change waits for your review."],
  [
    "trials",
    "Run a trial of each automatic version against the previous one",
    "If off, automatic versions go live for everyone immediately.",
  ],
  [
    "model_analysis",
    "Let a model read the edits",
    "If off, this skill's drafts are not sent to a model for analysis. Learning still works.",
  ],
  ["telegram_excerpts", "Quote drafts in Telegram messages", "If off, messages contain only rules and statistics."],
] as const;
const NUMERIC_SETTINGS = [
  ["window_days", "Learning window in days"],
  ["trial_days", "Maximum days per trial"],
  ["trial_finals", "Maximum finals per trial"],
] as const;
const MODEL_ROLES = [
  ["write", "Model for writing"],
  ["analyse", "Model for analysis"],
  ["judge", "Model for judging"],
] as const;

/** Checks that the model can be called, so that the skill's next draft or job does not fail. */
function validateModel(env: Env, role: string, name: string): FieldError[] {
  try {
    // If no provider is configured yet, only the model's name can be checked.
    (hasModel(env) ? resolveModel : findModel)(env, name);
    return [];
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const suggestion = error.code === "unknown_model" && didYouMean(name, knownModelNames(env));
    // The message is shown after the field's label.
    const message = suggestion
      ? `names an unknown model, "${name}". ${suggestion}`
      : `cannot be used. ${error.message}`;
    return [{ path: [role], message }];
  }
}

export const settingsPage = skillPage({
  tab: "settings",
  async view({ services, name }) {
    const current = await readSettings(services, name);
    const defaultModels = modelsFor(services.env);
    const settingsCard = (
      <Card title="Settings">
        <Form intent="save" submitLabel="Save the settings" kind="primary" hiddenFields={await etagField(current)}>
          {BOOLEAN_SETTINGS.map(([key, label, hint]) => (
            <Checkbox name={key} label={label} hint={hint} checked={current[key]} />
          ))}
          <FieldRow>
            {NUMERIC_SETTINGS.map(([key, label]) => (
              <Input name={key} label={label} type="number" value={current[key]} required />
            ))}
            <Input
              name="language"
              label="Language of rules"
              value={current.language}
              placeholder="Same as the skill's text"
              hint="A language tag such as en or ko."
            />
          </FieldRow>
          <FieldRow>
            {MODEL_ROLES.map(([role, label]) => (
              <Input name={role} label={label} value={current.models[role]} placeholder={defaultModels[role]} />
            ))}
          </FieldRow>
        </Form>
      </Card>
    );
    return (
      <>
        {settingsCard}
        <RenameAndDeleteCards name={name} hasOnlyDrafts={await hasOnlyDrafts(services, name)} />
      </>
    );
  },
  actions: {
    ...renameActions,
    async save({ services, name }, form) {
      const current = await readSettings(services, name);
      await requireUnchanged(form, current, "the settings");
      const errors = MODEL_ROLES.flatMap(([role]) => {
        const model = form.optionalText(role);
        return model && model !== current.models[role] ? validateModel(services.env, role, model) : [];
      });
      if (errors.length > 0) throw new FormError(errors);
      const changes = {
        ...Object.fromEntries(BOOLEAN_SETTINGS.map(([key]) => [key, form.has(key)])),
        ...Object.fromEntries(NUMERIC_SETTINGS.map(([key]) => [key, form.number(key)])),
        language: form.optionalText("language") ?? null,
        models: Object.fromEntries(MODEL_ROLES.map(([role]) => [role, form.optionalText(role)])),
      };
      await changeSettings(services, name, parseInput(settingsChangesSchema, changes));
      return { notice: "The settings have been saved." };
    },
  },
});
