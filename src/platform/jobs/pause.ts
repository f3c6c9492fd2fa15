export type PauseReason =
  | { for: "time"; until: number }
  | { for: "answer"; key: string; question: unknown }
  | { for: "resume"; key: string; result: unknown }
  | { for: "cancel" };

/** Unwinds a job's function, to be replayed later. */
export class Pause extends Error {
  readonly reason: PauseReason;

  constructor(reason: PauseReason) {
    super(`The job pauses for: ${reason.for}`);
    this.reason = reason;
  }
}
