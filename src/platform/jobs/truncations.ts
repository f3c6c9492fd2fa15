import type { ModelRequest } from "../llm/request.ts";
import type { Journal } from "./journal.ts";

type CallKind = Pick<ModelRequest, "purpose" | "model" | "maxTokens">;

interface Truncation {
  resumes: number;
  maxTokens: number;
}

/**
 * The `max_tokens` at which a job's replies were truncated, so that a resume does not pay for that again. They are kept
 * by kind of call, since a job may repeat a call under a new key. They apply only after a resume, so that one runaway
 * reply does not enlarge every later call.
 */
export class Truncations {
  readonly #journal: Journal;
  readonly #resumes: number;

  constructor(journal: Journal, resumes: number) {
    this.#journal = journal;
    this.#resumes = resumes;
  }

  note(kind: CallKind, maxTokens: number): void {
    this.#journal.write(keyOf(kind), [...this.#read(kind), { resumes: this.#resumes, maxTokens }]);
  }

  /** The largest, or 0 if there was none. */
  beforeResume(kind: CallKind): number {
    return Math.max(
      0,
      ...this.#read(kind).flatMap(({ resumes, maxTokens }) => (resumes < this.#resumes ? maxTokens : [])),
    );
  }

  #read(kind: CallKind): Truncation[] {
    return this.#journal.read<Truncation[]>(keyOf(kind))?.value ?? [];
  }
}

function keyOf({ purpose, model, maxTokens }: CallKind): string {
  return `#truncated:${purpose}:${model}:${maxTokens}`;
}
