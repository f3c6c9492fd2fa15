// Turns a complete Messages API response into its event stream, for every fake model in the benchmarks and tests.
import type { Json } from "./server.ts";

export const EVENT_STREAM = { "content-type": "text/event-stream" };

/** A content block's initial value, and the deltas that complete it. Text is split into two deltas. */
function partsOf(block: Json): [start: Json, deltas: Json[]] {
  switch (block.type) {
    case "text": {
      const half = block.text.length >> 1;
      const texts = [block.text.slice(0, half), block.text.slice(half)].map((text) => ({ type: "text_delta", text }));
      const citations = (block.citations ?? []).map((citation: Json) => ({ type: "citations_delta", citation }));
      return [{ type: "text", text: "" }, [...citations, ...texts]];
    }
    case "thinking":
      return [
        { type: "thinking", thinking: "", signature: "" },
        [
          { type: "thinking_delta", thinking: block.thinking },
          { type: "signature_delta", signature: block.signature },
        ],
      ];
    case "server_tool_use":
      return [{ ...block, input: {} }, [{ type: "input_json_delta", partial_json: JSON.stringify(block.input ?? {}) }]];
    default:
      return [block, []];
  }
}

/** As in the real API, input tokens are reported in the first event and output tokens only at the end. */
export function eventsOf({ content, stop_reason, stop_details = null, usage, ...rest }: Json): Json[] {
  const { output_tokens, server_tool_use, ...prompt } = usage;
  const blocks = content.flatMap((block: Json, index: number) => {
    const [content_block, deltas] = partsOf(block);
    return [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const delta = { stop_reason, stop_details, stop_sequence: null };
  return [
    {
      type: "message_start",
      message: { ...rest, content: [], stop_reason: null, usage: { ...prompt, output_tokens: 1 } },
    },
    { type: "ping" },
    ...blocks,
    { type: "message_delta", delta, usage: { output_tokens, server_tool_use } },
    { type: "message_stop" },
  ];
}

export function encodeEvents(events: Json[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

/** The stream of these events. After them it ends, loses its connection, or stays open and sends nothing. */
export function streamOf(events: Json[], then: "end" | "drop" | "hang" = "end"): Response {
  const unsent = [new TextEncoder().encode(encodeEvents(events))];
  const pull = (controller: ReadableStreamDefaultController): void => {
    const chunk = unsent.pop();
    if (chunk) controller.enqueue(chunk);
    else if (then === "drop") controller.error(new Error("Network connection lost."));
    else if (then === "end") controller.close();
  };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers: EVENT_STREAM });
}
