import type { FC } from "hono/jsx";
import type { Typed } from "../typed.ts";
import { Text } from "./text.tsx";

const WORTH_KEEPING = 20;

/** The texts of a refused form, for when the page no longer has that form. The styles hide it where it has. */
export const Unsent: FC<{ typed: Typed }> = ({ typed }) => {
  const texts = [...typed.values].filter(([name, text]) => name !== "id" && text.length >= WORTH_KEEPING);
  return texts.length === 0 ? null : (
    <section class="card stack tight unsent">
      <h2>What you typed was not saved</h2>
      {texts.map(([, text]) => (
        <Text>{text}</Text>
      ))}
    </section>
  );
};
