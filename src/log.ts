// An error may quote people's texts: Drizzle's lists a query's parameters, and JSON.parse's shows its input.
// So no unexpected error is logged or stored as it is.

const STACK_FRAMES = 5;
/** From the first quotation mark to the last, or to the end where the message was cut. */
const QUOTED = /(?<!\p{L})["'`](?:.*["'`]|.*)/u;
/** The engine's messages put values anywhere, quoted or not. An error that crossed an RPC call has its name in front. */
const ENGINE_ERROR = /^(?:Syntax|Type|Range|Reference|URI|Zod|DataClone)Error\b/;

/** What lies behind an error, without the values that it names. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return `A ${typeof error} was thrown.`;
  if (error.cause instanceof Error) return rootCause(error.cause);
  const engineError = ENGINE_ERROR.exec(error.name) ?? ENGINE_ERROR.exec(error.message);
  if (engineError) return engineError[0];
  return (error.message.split("\n", 1)[0] ?? "").slice(0, 500).replace(QUOTED, "…");
}

/** The cause, and where it was thrown. A stack begins with the message, whose lines could pass for frames. */
function describe(error: unknown): string {
  const { stack = "", message = "" } = error instanceof Error ? error : {};
  const frames = stack.includes(message) ? stack.slice(stack.indexOf(message) + message.length).split("\n") : [];
  return [rootCause(error), ...frames.slice(1, 1 + STACK_FRAMES)].join("\n");
}

/** The Worker's only way to its log. */
export function logError(what: string, error: unknown): void {
  console.error(`${what}: ${describe(error)}`);
}

/** For an entry point, since the platform logs whatever one throws. */
export function rethrowSafely(error: unknown): never {
  throw new Error(describe(error));
}
