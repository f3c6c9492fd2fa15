// Forms and their fields. If the server rejects a form, the page is rendered again with the submitted values and with
// the invalid fields marked. In the browser, assets/unsaved.js keeps typed text until the form has been saved.

import { type Child, createContext, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { fingerprint } from "../../lib/text/hash.ts";
import { SET_KEY_ADVICE } from "../../platform/llm/endpoints.ts";
import { CONCURRENCY_FIELDS, type FormValues } from "../form-input.ts";
import { RenderContext } from "../page.ts";
import { Collapsible } from "./blocks.tsx";
import { CopyButton, langOf, Text } from "./text.tsx";

/**
 * The submitted values, if the server rejected this form. The form's fields then show these values instead of their
 * defaults.
 */
const RejectedFormContext = createContext<FormValues | undefined>(undefined);

interface FormProps {
  /** The name of the server-side handler for this form, which is a key of the page's `actions`. */
  intent: string;
  /** The label of the submit button. */
  submitLabel: string;
  /** The style of the submit button. */
  kind?: "primary" | "danger" | "quiet";
  /** The values of hidden fields, by name. */
  hiddenFields?: Record<string, string | number>;
  /** Disables the form, with an explanation, if no model key is set. */
  needsModel?: boolean;
  /** Disables the form and shows this explanation. */
  disabledReason?: Child;
  /** The text of a confirmation dialog to show before submitting. */
  confirm?: string;
  /** A second submit button. Pressing it also submits a field with the given `name`. */
  secondaryButton?: { name: string; label: string; confirm?: string };
  /** Puts the form in a collapsed section with this label. */
  collapsedLabel?: string;
  /** Must be set if the form uploads a file. */
  multipart?: boolean;
  /** Set if the response is a file to download, in which case the browser stays on the page. */
  isDownload?: boolean;
}

const NO_MODEL_MESSAGE = `This needs a model. ${SET_KEY_ADVICE}.`;

/**
 * Whether unsaved.js stores this hidden field together with the typed text. `nonce` is an idempotency key, so that
 * submitting a form twice does not create a duplicate.
 */
const isStoredWithUnsavedText = (name: string): boolean => CONCURRENCY_FIELDS.includes(name) || name === "nonce";

export const Form: FC<PropsWithChildren<FormProps>> = (props) => {
  const {
    intent,
    submitLabel,
    kind,
    hiddenFields = {},
    needsModel,
    confirm,
    secondaryButton,
    collapsedLabel,
    children,
  } = props;
  const context = useContext(RenderContext);
  // Several forms can share an intent, as in the rows of a list, so their hidden fields are needed to tell them apart.
  const identifyingFields = Object.entries({ intent, ...hiddenFields }).filter(
    ([name]) => !isStoredWithUnsavedText(name),
  );
  // The key identifies this form across page loads. It includes the `layer` query parameter, which selects whose
  // rules the form edits. Other query parameters are left out, because they only filter or paginate a list.
  const key = fingerprint(
    JSON.stringify([context.url.pathname, context.url.searchParams.get("layer"), identifyingFields]),
  );
  const submitted = context.rejectedForm;
  const isRejected = submitted?.intent === intent && (submitted.optionalText("form_key") ?? key) === key;
  const rejectedForm = isRejected ? submitted : undefined;
  // CONCURRENCY_FIELDS are hidden fields that record which version of the data the form showed. When a person presses
  // Back, the browser would restore their old text but not those fields, so a stale edit would be accepted. Turning
  // autocomplete off prevents that, and unsaved.js restores the text and those fields together instead.
  const autocomplete = CONCURRENCY_FIELDS.some((name) => name in hiddenFields) ? "off" : undefined;
  const disabledReason = needsModel && !context.hasModel ? NO_MODEL_MESSAGE : props.disabledReason;
  const form = (
    <form
      method="post"
      // Without `action`, the browser would keep the URL's fragment and scroll past the success or error message.
      action={context.url.pathname + context.url.search}
      data-download={props.isDownload ? "" : undefined}
      enctype={props.multipart ? "multipart/form-data" : undefined}
      autocomplete={autocomplete}
      data-key={key}
      data-confirm={confirm}
      data-rejected={rejectedForm && ""}
    >
      {Object.entries({ form_key: key, intent, ...hiddenFields }).map(([name, value]) => (
        <input
          type="hidden"
          name={name}
          value={value}
          data-keep-with-text={isStoredWithUnsavedText(name) ? "" : undefined}
        />
      ))}
      <fieldset class="stack tight" disabled={Boolean(disabledReason)}>
        {disabledReason && <p class="disabled-reason">{disabledReason}</p>}
        {children && (
          <p class="restored" role="status" hidden>
            Your unsaved changes were restored.{" "}
            <button type="button" class="quiet" data-discard>
              Discard them
            </button>
          </p>
        )}
        <RejectedFormContext.Provider value={rejectedForm}>{children}</RejectedFormContext.Provider>
        <div class={secondaryButton && "buttons"}>
          <button type="submit" class={kind}>
            {submitLabel}
          </button>
          {secondaryButton && (
            <button
              type="submit"
              class="danger"
              name={secondaryButton.name}
              value="on"
              data-confirm={secondaryButton.confirm}
            >
              {secondaryButton.label}
            </button>
          )}
        </div>
      </fieldset>
    </form>
  );
  return collapsedLabel ? (
    <Collapsible summary={collapsedLabel} open={Boolean(rejectedForm)}>
      {form}
    </Collapsible>
  ) : (
    form
  );
};

interface FieldProps {
  name: string;
  label: string;
  hint?: Child;
  value?: string | number | null;
  placeholder?: string;
  required?: boolean;
}

function useFieldValue({ name, value }: FieldProps): string {
  return useContext(RejectedFormContext)?.text(name) ?? String(value ?? "");
}

/** In a rejected form, records the field's label for use in the error message, and marks the field if it is invalid. */
function useValidityAttributes({ name, label }: Pick<FieldProps, "name" | "label">): { "aria-invalid"?: "true" } {
  const { fieldLabels, invalidFields } = useContext(RenderContext);
  if (!useContext(RejectedFormContext)) return {};
  fieldLabels?.set(name, label);
  return invalidFields?.includes(name) ? { "aria-invalid": "true" } : {};
}

const LabelledField: FC<PropsWithChildren<FieldProps>> = ({ label, hint, children }) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child.
  <label class="field">
    <span>{label}</span>
    {children}
    {hint && <span class="hint">{hint}</span>}
  </label>
);

export const Input: FC<FieldProps & { type?: "number" }> = (props) => {
  const { name, type = "text", placeholder, required } = props;
  const step = type === "number" ? "any" : undefined;
  return (
    <LabelledField {...props}>
      <input
        {...{ name, type, step, placeholder, required }}
        {...useValidityAttributes(props)}
        value={useFieldValue(props)}
      />
    </LabelledField>
  );
};

/** The browser rejects a file over `limit` before uploading it. */
export const FileInput: FC<FieldProps & { accept: string; limit: { megabytes: number; message: string } }> = (
  props,
) => (
  <LabelledField {...props}>
    <input
      {...useValidityAttributes(props)}
      type="file"
      name={props.name}
      accept={props.accept}
      data-max-bytes={props.limit.megabytes * 2 ** 20}
      data-too-large-message={props.limit.message}
      required
    />
  </LabelledField>
);

export const TextArea: FC<FieldProps & { rows?: number; code?: boolean }> = (props) => {
  const { name, rows = 4, code, placeholder, required } = props;
  const text = useFieldValue(props);
  return (
    <LabelledField {...props}>
      {/* The HTML parser drops a textarea's leading newline, so add an extra newline for it to drop. */}
      <textarea
        {...useValidityAttributes(props)}
        {...{ name, rows, placeholder, required }}
        class={code ? "code" : undefined}
        lang={langOf(text)}
      >
        {`\n${text}`}
      </textarea>
    </LabelledField>
  );
};

export const Select: FC<FieldProps & { options: [value: string | number, label: string][] }> = (props) => {
  const selectedValue = useFieldValue(props);
  return (
    <LabelledField {...props}>
      <select {...useValidityAttributes(props)} name={props.name}>
        {props.options.map(([value, label]) => (
          <option value={value} selected={String(value) === selectedValue}>
            {label}
          </option>
        ))}
      </select>
    </LabelledField>
  );
};

export const Checkbox: FC<{ name: string; label: string; hint?: string; checked?: boolean }> = (props) => (
  <label class="checkbox">
    <input
      {...useValidityAttributes(props)}
      type="checkbox"
      name={props.name}
      checked={useContext(RejectedFormContext)?.has(props.name) ?? props.checked}
    />
    <span>
      {props.label}
      {props.hint && <span class="hint">{props.hint}</span>}
    </span>
  </label>
);

export const FieldRow: FC<PropsWithChildren> = ({ children }) => <div class="fields">{children}</div>;

/** The fields that a person does not type into, and that `RejectedInputCard` therefore leaves out. */
const HIDDEN_FIELD_NAMES = [
  "intent",
  "id",
  "form_key",
  "nonce",
  "file_name",
  "file_data",
  "date_order",
  ...CONCURRENCY_FIELDS,
];

/** False for a number, and for "on", which is the value that a ticked checkbox submits. */
const isFreeText = (text: string): boolean => text !== "on" && /\p{L}/u.test(text);

/** Shows what was typed into a rejected form. CSS hides this card if that form is still on the page. */
export const RejectedInputCard: FC<{ form: FormValues }> = ({ form }) => {
  const texts = [...form.values].filter(([name, text]) => !HIDDEN_FIELD_NAMES.includes(name) && isFreeText(text));
  return texts.length === 0 ? null : (
    <section class="card stack tight rejected-input" data-key={form.optionalText("form_key")}>
      <h2>What you typed was not saved</h2>
      {texts.map(([, text]) => (
        <Text>{text}</Text>
      ))}
    </section>
  );
};

/**
 * The template of the card that shows orphaned text: unsaved text whose form is no longer on the page. unsaved.js fills
 * it in, with one copy of the list item for each field.
 */
export const OrphanedTextTemplate: FC = () => (
  <template id="orphaned-text">
    <section class="card stack tight orphaned" role="status">
      <div class="row">
        <h2>Your unsaved text</h2>
        <button type="button" data-dismiss>
          Dismiss
        </button>
      </div>
      <p class="hint">
        The field that you typed this into is no longer on the page. Copy the text if you still need it.
      </p>
      <ul class="rows">
        <li>
          <div class="row">
            <span class="name" />
            <CopyButton text="" />
          </div>
          <Text>{""}</Text>
        </li>
      </ul>
    </section>
  </template>
);
