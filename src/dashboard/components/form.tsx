import { type Child, createContext, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { SceneContext } from "../scene.ts";
import type { Typed } from "../typed.ts";
import { Fold } from "./blocks.tsx";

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
    <form method="post" data-confirm={confirm} data-refused={refused && ""}>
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
