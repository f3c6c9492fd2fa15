import { type Child, createContext, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { SET_A_KEY } from "../../platform/llm/endpoints.ts";
import type { FormValues } from "../form-input.ts";
import { RenderContext } from "../page.ts";
import { Collapsible } from "./blocks.tsx";
import { langOf, Text } from "./text.tsx";

/** The submitted values, if the server rejected this form. Its fields show them instead of their defaults. */
const RejectedFormContext = createContext<FormValues | undefined>(undefined);

interface FormProps {
  /** The name of the page's action that handles this form. */
  intent: string;
  submit: string;
  kind?: "primary" | "danger" | "quiet";
  hidden?: Record<string, string | number>;
  /** Disables the form, with an explanation, if no model key is set. */
  needsModel?: boolean;
  /** Disables the form and shows this explanation. */
  disabledReason?: Child;
  /** The text of a confirmation dialog to show before submitting. */
  confirm?: string;
  /** Puts the form in a collapsed section with this label. */
  collapsedLabel?: string;
}

const NO_MODEL = `This needs a model. ${SET_A_KEY}.`;

export const Form: FC<PropsWithChildren<FormProps>> = (props) => {
  const { intent, submit, kind, hidden = {}, needsModel, confirm, collapsedLabel, children } = props;
  const context = useContext(RenderContext);
  const rejectedForm = context.rejectedForm?.intent === intent ? context.rejectedForm : undefined;
  const disabledReason = needsModel && !context.hasModel ? NO_MODEL : props.disabledReason;
  const form = (
    <form method="post" data-confirm={confirm} data-rejected={rejectedForm && ""}>
      {Object.entries({ intent, ...hidden }).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      <fieldset class="stack tight" disabled={Boolean(disabledReason)}>
        {disabledReason && <p class="blocked">{disabledReason}</p>}
        <RejectedFormContext.Provider value={rejectedForm}>{children}</RejectedFormContext.Provider>
        <div>
          <button type="submit" class={kind}>
            {submit}
          </button>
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

function useValue({ name, value }: FieldProps): string {
  return useContext(RejectedFormContext)?.text(name) ?? String(value ?? "");
}

const Labelled: FC<PropsWithChildren<FieldProps>> = ({ label, hint, children }) => (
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
    <Labelled {...props}>
      <input {...{ name, type, step, placeholder, required }} value={useValue(props)} />
    </Labelled>
  );
};

export const TextArea: FC<FieldProps & { rows?: number; code?: boolean }> = (props) => {
  const { name, rows = 4, code, placeholder, required } = props;
  const text = useValue(props);
  return (
    <Labelled {...props}>
      {/* The HTML parser drops a textarea's leading newline, so add one to protect the text's own. */}
      <textarea {...{ name, rows, placeholder, required }} class={code ? "code" : undefined} lang={langOf(text)}>
        {`\n${text}`}
      </textarea>
    </Labelled>
  );
};

export const Select: FC<FieldProps & { options: [value: string | number, label: string][] }> = (props) => {
  const selected = useValue(props);
  return (
    <Labelled {...props}>
      <select name={props.name}>
        {props.options.map(([value, label]) => (
          <option value={value} selected={String(value) === selected}>
            {label}
          </option>
        ))}
      </select>
    </Labelled>
  );
};

export const Checkbox: FC<{ name: string; label: string; hint?: string; checked?: boolean }> = (props) => (
  <label class="check">
    <input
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

const HIDDEN_FIELDS = ["intent", "id", "seen"];

/** False for numbers and ticked checkboxes. */
const isFreeText = (text: string): boolean => text !== "on" && /\p{L}/u.test(text);

/** Shows what was typed into a rejected form that is no longer on the page. CSS hides it if the form is still there. */
export const UnsavedInput: FC<{ form: FormValues }> = ({ form }) => {
  const texts = [...form.values].filter(([name, text]) => !HIDDEN_FIELDS.includes(name) && isFreeText(text));
  return texts.length === 0 ? null : (
    <section class="card stack tight unsaved">
      <h2>What you typed was not saved</h2>
      {texts.map(([, text]) => (
        <Text>{text}</Text>
      ))}
    </section>
  );
};
