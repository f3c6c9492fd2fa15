import { type Child, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { RefusedContext } from "./form.tsx";
import { langOf } from "./text.tsx";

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
