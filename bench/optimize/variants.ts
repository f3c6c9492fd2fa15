// Wraps a simulated world, whose own code stays unchanged. The wrappers answer the screening calls, and vary the words
// that the judge and the editor use for a failure mode.
import { seededRandom, shuffled } from "../../src/lib/stats/random.ts";

/**
 * Each failure mode has a `vocabulary` of unrelated words, and each mention of it uses `wordsPerMention` of them at
 * random. With `hasTopic`, a mention also has one of two words that all failure modes of its check share. Unless
 * `isDescribed`, a change's description never mentions its failure mode.
 */
export const WORDINGS = {
  same: { vocabulary: 1, wordsPerMention: 1, hasTopic: false, isDescribed: true },
  synonyms: { vocabulary: 3, wordsPerMention: 1, hasTopic: false, isDescribed: true },
  unnamed: { vocabulary: 1, wordsPerMention: 1, hasTopic: false, isDescribed: false },
  phrases: { vocabulary: 6, wordsPerMention: 2, hasTopic: true, isDescribed: true },
};
export type Wording = keyof typeof WORDINGS;

/** An assumption about an editor's keywords: the share of the right words that it lists, and how often it adds any word. */
const KEYWORD_SKILL = { recall: 0.8, strayWord: 0.25 };
/** About as long as the simulator's own name for a failure mode, so that a mention costs about the same. */
const MENTION_LENGTH = 10;
const ORIGINAL_NAME = /flaw-[a-z]+/g;
const INVENTED_WORD = /\bq\d+z*\b/g;
/** The simulator's prices for the editor's model, in dollars per million input and output tokens. */
const EDITOR_PRICES = { "claude-sonnet-4-6": [3, 15], "claude-sonnet-5-6": [2, 10] };

const countTokens = (text: string): number => Math.ceil(text.length / 4);
const textOf = (content): string =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("\n");
const promptOf = (body): string => [body.system, ...body.messages.map(({ content }) => content)].map(textOf).join("\n");
const schemaOf = (body) => body.output_config?.format?.schema;
const asksFor = (body, field: string): boolean => field in (schemaOf(body)?.properties ?? {});

function priceOf({ model }, inputTokens: number, outputTokens: number): number {
  const [input, output] = EDITOR_PRICES[model];
  return (inputTokens * input + outputTokens * output) / 1e6;
}

/** Clears every addition, and bills the call as the simulator bills an editor's call that reads no cache. */
export function answerScreening(world) {
  const { answer, usage, config } = world;
  world.answer = (body) => {
    if (!asksFor(body, "additions")) return answer(body);
    const prompt = promptOf(body);
    const additions = [...new Set(prompt.match(/(?<=<)addition_\d+/g))].map((id) => ({
      id,
      reason: "It is guidance on the task.",
      kind: "task_guidance",
    }));
    const text = JSON.stringify({ additions });
    const used = {
      input_tokens: countTokens(prompt) + countTokens(JSON.stringify(schemaOf(body))),
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
      output_tokens: countTokens(text) + config.thinking,
    };
    const usd = priceOf(body, used.input_tokens, used.output_tokens);
    usage.usd += usd;
    usage.screening_usd = (usage.screening_usd ?? 0) + usd;
    usage.calls += 1;
    return { text, used, begin() {} };
  };
  return world;
}

/** Rewords the replies, and restores the simulator's own words in the editor's requests. */
export function varyWording(world, seed: number, wording: Wording, listsKeywords = false): void {
  const { vocabulary, wordsPerMention, hasTopic, isDescribed } = WORDINGS[wording];
  const random = seededRandom(`wording ${seed}`);
  const wordLength = MENTION_LENGTH / (wordsPerMention + Number(hasTopic));
  let wordCount = 0;
  const invent = (count: number): string[] =>
    Array.from({ length: count }, () => `q${++wordCount}`.padEnd(wordLength, "z"));
  const topics = new Map<string, string[]>(world.rules.map(({ item }) => [item, hasTopic ? invent(2) : []]));
  const failureModes = new Map<string, { words: string[]; topic: string[] }>(
    world.rules.map(({ flaw, item }) => [flaw, { words: invent(vocabulary), topic: topics.get(item) }]),
  );
  const originals = new Map([...failureModes].flatMap(([flaw, { words }]) => words.map((word) => [word, flaw])));
  const pick = (words: string[], count: number): string[] => shuffled(words, random).slice(0, count);
  const mention = (flaw: string): string => {
    const { words, topic } = failureModes.get(flaw);
    return [...pick(words, wordsPerMention), ...pick(topic, 1)].join(" ");
  };

  function addKeywords(reply, body) {
    const shown = [...new Set(promptOf(body).match(INVENTED_WORD))];
    const { diagnosis, changes } = JSON.parse(reply.text);
    for (const change of changes) {
      const [flaw] = change.description.match(ORIGINAL_NAME);
      const right = shown.filter((word) => originals.get(word) === flaw && random() < KEYWORD_SKILL.recall);
      change.keywords = [...right, ...pick(shown, Number(random() < KEYWORD_SKILL.strayWord))];
    }
    const text = JSON.stringify({ diagnosis, changes });
    const extraTokens = countTokens(text) - countTokens(reply.text);
    world.usage.usd += priceOf(body, 0, extraTokens);
    return { ...reply, text, used: { ...reply.used, output_tokens: reply.used.output_tokens + extraTokens } };
  }

  const { answer } = world;
  function edit(body) {
    const restored = JSON.stringify(body).replace(INVENTED_WORD, (word) => originals.get(word) ?? word);
    const reply = answer(JSON.parse(restored));
    return listsKeywords ? addKeywords(reply, body) : reply;
  }
  world.answer = (body) => {
    const isEditor = asksFor(body, "changes");
    const reply = isEditor ? edit(body) : answer(body);
    return { ...reply, text: reply.text.replace(ORIGINAL_NAME, isEditor && !isDescribed ? "the fault" : mention) };
  };
}
