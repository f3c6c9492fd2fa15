import { type Child, createContext, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import type { FormValues } from "../form-input.ts";
import { RenderContext } from "../page.ts";
import { Collapsible } from "./blocks.tsx";
import { langOf, Text } from "./text.tsx";

/** What this form held when it was refused. Its fields show that in place of their defaults. */
export const RejectedFormContext = createContext<FormValues | undefined>(undefined);

interface FormProps {
  /** Names one of the screen's actions. */
  intent: string;
  submit: string;
  kind?: "primary" | "danger" | "quiet";
  hidden?: Record<string, string | number>;
  /** Without a model key it is disabled, and says why. */
  needsModel?: boolean;
  /** Any other reason why it cannot be sent now. */
  disabledReason?: Child;
  /** A question to answer before it is sent. */
  confirm?: string;
  /** Folds the form away under these words. */
  collapsedLabel?: string;
}

const NO_MODEL = (
  <>
    This needs a model. Set <code>ANTHROPIC_API_KEY</code> to turn it on.
  </>
);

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
      {/* A browser drops the first line break of a textarea, so it is given one to drop. */}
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

/** Not a number, and not a ticked box. */
const isFreeText = (text: string): boolean => text !== "on" && /\p{L}/u.test(text);

/** The texts of a refused form, for when the page no longer has that form. The styles hide it where it has. */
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
