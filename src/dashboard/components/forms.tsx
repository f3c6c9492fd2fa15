import { type Child, createContext, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import type { Typed } from "../form-input.ts";
import { SceneContext } from "../page.ts";
import { Fold } from "./blocks.tsx";
import { langOf, Text } from "./text.tsx";

/** What this form held when it was refused. Its fields show that in place of their defaults. */
export const RefusedContext = createContext<Typed | undefined>(undefined);

interface FormProps {
  /** Names one of the screen's actions. */
  intent: string;
  submit: string;
  kind?: "primary" | "danger" | "quiet";
  hidden?: Record<string, string | number>;
  /** Without a model key it is disabled, and says why. */
  needsModel?: boolean;
  /** Any other reason why it cannot be sent now. */
  blocked?: Child;
  /** A question to answer before it is sent. */
  confirm?: string;
  /** Folds the form away under these words. */
  fold?: string;
}

const NO_MODEL = (
  <>
    This needs a model. Set <code>ANTHROPIC_API_KEY</code> to turn it on.
  </>
);

export const Form: FC<PropsWithChildren<FormProps>> = (props) => {
  const { intent, submit, kind, hidden = {}, needsModel, confirm, fold, children } = props;
  const scene = useContext(SceneContext);
  const refused = scene.refused?.intent === intent ? scene.refused : undefined;
  const blocked = needsModel && !scene.hasModel ? NO_MODEL : props.blocked;
  const form = (
    <form method="post" data-confirm={confirm} data-rejected={refused && ""}>
      {Object.entries({ intent, ...hidden }).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      <fieldset class="stack tight" disabled={Boolean(blocked)}>
        {blocked && <p class="blocked">{blocked}</p>}
        <RefusedContext.Provider value={refused}>{children}</RefusedContext.Provider>
        <div>
          <button type="submit" class={kind}>
            {submit}
          </button>
        </div>
      </fieldset>
    </form>
  );
  return fold ? (
    <Fold summary={fold} open={Boolean(refused)}>
      {form}
    </Fold>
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
  return useContext(RefusedContext)?.text(name) ?? String(value ?? "");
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
  const chosen = useValue(props);
  return (
    <Labelled {...props}>
      <select name={props.name}>
        {props.options.map(([value, label]) => (
          <option value={value} selected={String(value) === chosen}>
            {label}
          </option>
        ))}
      </select>
    </Labelled>
  );
};

export const Check: FC<{ name: string; label: string; hint?: string; checked?: boolean }> = (props) => (
  <label class="check">
    <input type="checkbox" name={props.name} checked={useContext(RefusedContext)?.flag(props.name) ?? props.checked} />
    <span>
      {props.label}
      {props.hint && <span class="hint">{props.hint}</span>}
    </span>
  </label>
);

export const SideBySide: FC<PropsWithChildren> = ({ children }) => <div class="fields">{children}</div>;

const HIDDEN_FIELDS = ["intent", "id", "seen"];

/** Not a number, and not a ticked box. */
const isWords = (text: string): boolean => text !== "on" && /\p{L}/u.test(text);

/** The texts of a refused form, for when the page no longer has that form. The styles hide it where it has. */
export const Unsent: FC<{ typed: Typed }> = ({ typed }) => {
  const texts = [...typed.values].filter(([name, text]) => !HIDDEN_FIELDS.includes(name) && isWords(text));
  return texts.length === 0 ? null : (
    <section class="card stack tight unsaved">
      <h2>What you typed was not saved</h2>
      {texts.map(([, text]) => (
        <Text>{text}</Text>
      ))}
    </section>
  );
};
