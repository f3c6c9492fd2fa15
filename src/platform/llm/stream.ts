import Anthropic, { APIError } from "@anthropic-ai/sdk";
import { MessageStream } from "@anthropic-ai/sdk/lib/MessageStream";
import type {
  Message,
  MessageCreateParamsNonStreaming,
  MessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import { Stream } from "@anthropic-ai/sdk/streaming";
import type { Env } from "../config/env.ts";
import { worstPromptTokens } from "./cost.ts";
import { readError } from "./errors.ts";
import type { Failure } from "./request.ts";
import { trackUpload } from "./upload.ts";
import { Watchdog } from "./watchdog.ts";

/** A gateway gave up waiting, and the model behind it may have gone on. */
const GATEWAY_TIMEOUTS = [504, 524];

/** A call that brought no whole message. `partial` is what had arrived of one. */
export interface Interrupted {
  failure: Failure;
  mayBeBilled: boolean;
  partial?: Message;
}

interface Progress {
  isSent: boolean;
  snapshot?: Message;
  isFinished: boolean;
}

/** Makes one streaming request, with no retry: each try needs a reservation of its own. */
export async function streamMessage(
  env: Env,
  params: MessageCreateParamsNonStreaming,
  { id, cancel }: { id: string; cancel?: AbortSignal },
): Promise<{ message: Message } | Interrupted> {
  const progress: Progress = { isSent: false, isFinished: false };
  const client = new Anthropic({
    apiKey: env.ANTHROPIC_API_KEY,
    baseURL: env.ANTHROPIC_BASE_URL || null,
    maxRetries: 0,
    streamIdleTimeout: null,
    // It would log an event that it cannot parse, which holds people's texts.
    logLevel: "off",
    fetch: trackUpload(() => {
      progress.isSent = true;
    }),
  });
  const watchdog = new Watchdog(cancel);
  try {
    const { data: events, response } = await client.messages
      .create({ ...params, stream: true }, { signal: watchdog.signal, headers: { "x-whetstone-call": id } })
      .withResponse();
    const type = response.headers.get("content-type") ?? "";
    // Some proxies answer a streaming request with the whole message.
    if (type.includes("json")) return { message: await response.json() };
    if (type.includes("text/event-stream")) return { message: await readEvents(events, params, progress, watchdog) };
    await response.body?.cancel();
    const message = "The model provider's answer is not a Messages API reply. Check ANTHROPIC_BASE_URL.";
    return { failure: { kind: "rejected", message }, mayBeBilled: false };
  } catch (error) {
    const { isSent, snapshot } = progress;
    return {
      failure: watchdog.failure ?? readError(error),
      mayBeBilled: Boolean(snapshot) || (isSent && !wasDeclined(error)),
      partial: snapshot,
    };
  } finally {
    watchdog.stop();
  }
}

/** Whether the provider answered with an error, as a status or as an event. */
function wasDeclined(error: unknown): boolean {
  return error instanceof APIError && error.headers !== undefined && !GATEWAY_TIMEOUTS.includes(error.status);
}

/** Has the SDK assemble the events into a message, and throws unless they reach its end. */
async function readEvents(
  events: Stream<MessageStreamEvent>,
  params: MessageCreateParamsNonStreaming,
  progress: Progress,
  watchdog: Watchdog,
): Promise<Message> {
  let fault: unknown;
  async function* received(): AsyncGenerator<MessageStreamEvent> {
    let isFirst = true;
    try {
      for await (const event of events) {
        watchdog.reset();
        // llama.cpp leaves it out when the first token is only a part of a character.
        if (isFirst && event.type !== "message_start") yield messageStartFor(params);
        isFirst = false;
        yield event;
      }
    } catch (error) {
      // An errored stream would drop the events that it has queued.
      fault = error;
    }
  }
  const lines = new Stream(received, events.controller).toReadableStream() as unknown as ReadableStream;
  await MessageStream.fromReadableStream(lines)
    .on("streamEvent", (event, snapshot) => {
      progress.snapshot = snapshot;
      progress.isFinished ||= event.type === "message_stop" || Boolean(snapshot.stop_reason);
    })
    .done()
    .catch((error: unknown) => {
      fault ??= error;
    });
  if (progress.snapshot && progress.isFinished) return progress.snapshot;
  throw fault ?? new Error("its reply broke off.");
}

function messageStartFor(params: MessageCreateParamsNonStreaming): MessageStreamEvent {
  const usage = { input_tokens: worstPromptTokens(params), output_tokens: 0 };
  return { type: "message_start", message: { content: [], usage } as unknown as Message };
}
