// Wraps a simulated world, which itself stays unchanged. The wrapper answers the screening calls, and can vary the words
// that the judge and the editor use for a failure mode.
import { seededRandom } from "../../src/lib/stats/random.ts";

/**
 * `same` leaves the replies as they are. With `synonyms` each failure mode has three unrelated names, used at random.
 * With `unnamed` a change's description never names its failure mode. `both` combines the two.
 */
export const WORDINGS = ["same", "synonyms", "unnamed", "both"] as const;
export type Wording = (typeof WORDINGS)[number];

const NAMES_PER_FAILURE_MODE = 3;
const FAILURE_MODE = /flaw-[a-z]+/g;
/** The simulator's prices for the editor's model, in dollars per million input and output tokens. */
const EDITOR_PRICES = { "claude-sonnet-4-6": [3, 15], "claude-sonnet-5-6": [2, 10] };

const countTokens = (text: string): number => Math.ceil(text.length / 4);
const textOf = (content): string =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("\n");
const fieldsOf = (body): object => body.output_config?.format?.schema?.properties ?? {};

/** Clears every addition, and bills the call as the simulator bills an editor's call that reads no cache. */
export function answerScreening(world): void {
  const { answer, usage, config } = world;
  world.answersScreening = true;
  world.answer = (body) => {
    if (!("additions" in fieldsOf(body))) return answer(body);
    const request = [body.system, ...body.messages.map(({ content }) => content)].map(textOf).join("\n");
    const additions = [...new Set(request.match(/(?<=<)addition_\d+/g))].map((id) => ({
      id,
      reason: "It is guidance on the task.",
      addresses_evaluation: "no",
    }));
    const text = JSON.stringify({ additions });
    const used = {
      input_tokens: countTokens(request) + countTokens(JSON.stringify(body.output_config.format.schema)),
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: countTokens(text) + config.thinking,
    };
    const [inputPrice, outputPrice] = EDITOR_PRICES[body.model];
    const usd = (used.input_tokens * inputPrice + used.output_tokens * outputPrice) / 1e6;
    usage.usd += usd;
    usage.screening_usd = (usage.screening_usd ?? 0) + usd;
    usage.calls += 1;
    return { text, used, begin() {} };
  };
}

/** Rewords the replies, and restores the simulator's own words in requests. A name keeps its length, and so its cost. */
export function varyWording(world, wording: Wording, seed: number): void {
  if (wording === "same") return;
  const random = seededRandom(`wording ${seed}`);
  const inventWord = (like: string): string =>
    like.replace(/./g, () => String.fromCharCode(97 + Math.floor(26 * random())));
  const names = new Map<string, string[]>(
    world.rules.map(({ flaw }) => [
      flaw,
      wording === "unnamed" ? [flaw] : Array.from({ length: NAMES_PER_FAILURE_MODE }, () => inventWord(flaw)),
    ]),
  );
  const originals = new Map([...names].flatMap(([flaw, words]) => words.map((word) => [word, flaw])));
  const anyName = new RegExp([...originals.keys()].join("|"), "g");
  const pickName = (flaw: string): string => {
    const words = names.get(flaw) as string[];
    return words[Math.floor(random() * words.length)] as string;
  };

  const { answer } = world;
  world.answer = (body) => {
    const isEditor = "changes" in fieldsOf(body);
    const restore = (): object => JSON.parse(JSON.stringify(body).replace(anyName, (word) => originals.get(word)));
    const reply = answer(isEditor ? restore() : body);
    const reword = isEditor && wording !== "synonyms" ? inventWord : pickName;
    return { ...reply, text: reply.text.replace(FAILURE_MODE, reword) };
  };
}
