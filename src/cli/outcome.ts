export const EXIT = { success: 0, failure: 1, noGain: 2, needsPerson: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** How a command ended. It has said its result in words; `json` is the same result for `--json`. */
export interface Outcome {
  json: unknown;
  exit?: ExitCode;
}

/** Ends a command with a message for a person. `facts` go beside the message in `--json`. */
export class Failure extends Error {
  readonly exit: ExitCode;
  readonly facts: object;

  constructor(message: string, exit: ExitCode = EXIT.failure, facts: object = {}) {
    super(message);
    this.exit = exit;
    this.facts = facts;
  }
}
