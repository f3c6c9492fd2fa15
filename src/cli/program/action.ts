import type { Command } from "commander";
import type { Outcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { sayJson } from "../terminal/output.ts";

/** What each file in commands/ exports. It is loaded only when its command runs, which keeps the start quick. */
type Action = (session: Session, options: never) => Promise<Outcome>;

/** A command's options, with its arguments under their names. An argument adds to the option of the same name. */
function valuesOf(command: Command): Record<string, unknown> {
  const values = command.optsWithGlobals();
  for (const [index, argument] of command.registeredArguments.entries()) {
    const [name, given] = [argument.name(), command.processedArgs[index]];
    if (argument.variadic) values[name] = [...given, ...(values[name] ?? [])];
    else if (given !== undefined && values[name] !== undefined) command.error(`error: give the ${name} only once`);
    else values[name] ??= given;
  }
  return values;
}

export function runs(load: () => Promise<{ run: Action }>): (this: Command) => Promise<void> {
  return async function () {
    const values = valuesOf(this);
    const [{ run }, { Session }] = await Promise.all([load(), import("../session.ts")]);
    const session = new Session(values);
    try {
      const { json, exit } = await run(session, values as never);
      sayJson(json);
      process.exitCode = exit;
    } finally {
      await session.close();
    }
  };
}
