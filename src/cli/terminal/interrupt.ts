import { EXIT } from "../outcome.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** One Ctrl-C can arrive twice: from the terminal, and passed on by the launcher or npm. */
const ECHO_MS = 1000;

/** While `work` runs, Ctrl-C aborts its signal, so that it can end in order. A second Ctrl-C ends the process. */
export async function interruptibly<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > ECHO_MS) process.exit(EXIT.interrupted);
    controller.abort();
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  try {
    return await work(controller.signal);
  } finally {
    if (!controller.signal.aborted) for (const name of SIGNALS) process.off(name, onSignal);
  }
}
