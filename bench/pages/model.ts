// A simulated model on loopback, with a reply for every kind of job that the dashboard shows.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { EVENT_STREAM, encodeEvents, eventsOf } from "../event-stream.ts";
import { serve } from "../model-sim.mjs";
import type { Json } from "../server.ts";

/** Calls for these models go to the optimiser's simulator. */
export const SIMULATED = {
  write: "claude-sonnet-4-6",
  analyse: "claude-sonnet-4-6",
  judge: "claude-haiku-4-5-20251001",
};
export const REPLY =
  "Hi Mina,\n\nA new lid ships today and should reach you by Friday. Keep using the old one until then.\n\nThanks,\nThe support team";

const WORDINGS = ["Keep using", "Do use", "Use"].map((words) => REPLY.replace("Keep using", words));

const criterion = (question: string, check = "judge", value = ""): object => ({
  question,
  check,
  value,
  advice: "Say which time suits you.",
});

/** Keyed by a field that identifies the requested schema. */
const REPLIES: Record<string, (user: string) => object> = {
  winner(user) {
    const candidates = [...user.matchAll(/<candidate label="(\w+)">([\s\S]*?)<\/candidate>/g)];
    const [, winner, text = ""] = candidates.toSorted((a, b) => (b[2]?.length ?? 0) - (a[2]?.length ?? 0))[0] ?? [];
    return { winner, quote: text.trim().slice(0, 40), reason: "It says what happens next, and when." };
  },
  weaknesses: () => ({
    weaknesses: ["A new lid ships today", "by Friday", "The support team"].map((quote) => ({
      quote,
      weakness: "It could be more exact.",
      severity: "MINOR",
    })),
  }),
  goal_clarity(user) {
    const clarity = user.includes("Friday") ? 0.9 : 0.4;
    const questions = ["Who will read it?", "Which day should it propose?"];
    return {
      kind: "task",
      goal_clarity: clarity,
      constraints_clarity: clarity,
      criteria_clarity: clarity,
      questions,
      reply: "",
    };
  },
  acceptance_criteria: () => ({
    goal: "Tell Mina when her new lid will come.",
    constraints: ["Keep it friendly", "At most 40 words"],
    assumptions: ["It is an email"],
    acceptance_criteria: [
      criterion("Is it polite?"),
      criterion("Is it at most 40 words?", "max_words", "40"),
      criterion("Does it name a time?"),
    ],
  }),
  items: (user) => ({
    items: Array.from(
      user
        .split("\nChecks:\n")
        .at(-1)
        ?.matchAll(/^(\S+): (.*)/gm) ?? [],
      ([, id, question]) =>
        question?.includes("time")
          ? { id, reason: "It names a day, but no time.", result: "FAIL" }
          : { id, reason: "It does.", result: "PASS" },
    ),
  }),
  reworded_criteria: () => ({
    name: "shipping-notes",
    description: "Tells a customer when a part ships.",
    instructions: "Write a short note.",
    reworded_criteria: [],
  }),
  changes: (user) => ({
    diagnosis: "It says too little.",
    changes: [
      {
        kind: "add_rule",
        description: "Add a step.",
        check_id: "",
        old_text: "",
        new_text: `Take step ${user.length}.`,
      },
    ],
  }),
  cases: () => ({
    cases: ["kettle", "pan", "knife"].map((thing) => ({ input: `My ${thing} came late and scratched.` })),
  }),
};

/** Set these to make the model misbehave. */
interface Faults {
  rejectsKey?: boolean;
  /** No call is answered until this settles. */
  delay?: Promise<void>;
}

export async function startModel(): Promise<{ url: string; sim: Json; faults: Faults; close(): void }> {
  const sim = await serve();
  const faults: Faults = {};
  let texts = 0;
  const server = createServer(async (request, response) => {
    const sent = Buffer.concat(await request.toArray());
    const body = JSON.parse(sent.toString());
    await faults.delay;
    if (faults.rejectsKey) return response.writeHead(401).end(JSON.stringify({ error: { message: "invalid key" } }));
    if (Object.values(SIMULATED).includes(body.model)) {
      const simulated = await fetch(`${sim.url}/v1/messages`, { method: "POST", body: sent }).catch(() =>
        Response.error(),
      );
      response.writeHead(simulated.status || 502, { "content-type": simulated.headers.get("content-type") ?? "" });
      return response.end(await simulated.text().catch(() => ""));
    }
    const { content } = body.messages[0];
    const user = typeof content === "string" ? content : content.map((block: Json) => block.text).join("\n");
    const format = body.output_config?.format;
    const reply = Object.keys(format?.schema.properties ?? {}).find((field) => field in REPLIES);
    const text = format
      ? JSON.stringify(REPLIES[reply ?? ""]?.(user) ?? {})
      : (WORDINGS[texts++ % WORDINGS.length] as string);
    const usage = { input_tokens: Math.ceil(sent.length / 4), output_tokens: Math.ceil(text.length / 4) };
    const message = {
      id: "msg",
      type: "message",
      role: "assistant",
      content: [{ type: "text", text }],
      stop_reason: "end_turn",
      usage,
    };
    response.writeHead(200, EVENT_STREAM).end(encodeEvents(eventsOf(message)));
  });
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    sim,
    faults,
    close() {
      server.close().closeAllConnections();
      sim.close();
    },
  };
}
