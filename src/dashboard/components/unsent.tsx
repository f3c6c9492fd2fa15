import type { FC } from "hono/jsx";
import type { Typed } from "../typed.ts";
import { Text } from "./text.tsx";

const HIDDEN_FIELDS = ["intent", "id", "seen"];

/** Not a number, and not a ticked box. */
const isWords = (text: string): boolean => text !== "on" && /\p{L}/u.test(text);

/** The texts of a refused form, for when the page no longer has that form. The styles hide it where it has. */
export const Unsent: FC<{ typed: Typed }> = ({ typed }) => {
  const texts = [...typed.values].filter(([name, text]) => !HIDDEN_FIELDS.includes(name) && isWords(text));
  return texts.length === 0 ? null : (
    <section class="card stack tight unsent">
      <h2>What you typed was not saved</h2>
      {texts.map(([, text]) => (
        <Text>{text}</Text>
      ))}
    </section>
  );
};
