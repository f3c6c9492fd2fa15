import { oneLine, truncate } from "../../../lib/text/strings.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { Outcome } from "../../../platform/llm/request.ts";
import { type EditorReply, editorRequest, REWORK_TASK, repairTask, rethinkTask, STRATEGIES } from "./editor-prompt.ts";
import type { Ledger } from "./ledger.ts";
import { charge, type Idea, type Round } from "./round.ts";
import type { GuardBreak } from "./scorer.ts";

export const CHANGES_PER_CALL = 4;
const MAX_REPAIRS = 3;
const MAX_REWORKS = 2;
const DISCARDS_PER_STRATEGY = 5;
const REPLY_TOKENS = { least: 1500, most: 12_000 };

/** Asks the model for changes, and makes rounds of them. */
export class Editor {
  /** Set once a call did not fit the budget. */
  isOutOfBudget = false;
  /** A person's choice, which stands until a change is kept. */
  #chosen: { strategy: string; best: string } | null = null;
  #calls = 0;
  #maxTokens = REPLY_TOKENS.least;
  readonly #job: Pick<Job, "tryAsk">;
  readonly #ledger: Ledger;
  readonly #model: string;
  readonly #background: Record<string, string>;

  /** `background` is shown in every call: what is measured, and what is known of the skill. */
  constructor(job: Pick<Job, "tryAsk">, ledger: Ledger, model: string, background: Record<string, string>) {
    this.#job = job;
    this.#ledger = ledger;
    this.#model = model;
    this.#background = background;
  }

  /** Null while changes are being kept. After that each run of discards brings the next strategy. */
  get strategy(): string | null {
    if (this.#chosen?.best === this.#ledger.best) return this.#chosen.strategy;
    const turns = Math.floor(this.#ledger.streaks.discards / DISCARDS_PER_STRATEGY);
    const names = Object.keys(STRATEGIES);
    return turns === 0 ? null : (names[(turns - 1) % names.length] ?? null);
  }

  choose(strategy: string | null): void {
    this.#chosen = strategy ? { strategy, best: this.#ledger.best } : null;
  }

  /** Opens a round for each of up to `count` changes, and says how many the editor gave. */
  async propose(failures: Record<string, string>, count: number): Promise<number> {
    const ledger = this.#ledger;
    const { strategy } = this;
    const reply = await this.#ask(failures, strategy ? rethinkTask(strategy) : "", count);
    if (this.isOutOfBudget) return 0;
    const ideas = ideasIn(reply).slice(0, count);
    const diagnosis = truncate((reply.ok && reply.value.diagnosis?.toWellFormed()) || "", 2000);

    if (ideas.length === 0) {
      // With changes pending, having nothing to add is an answer.
      if (reply.ok && ledger.pending.length > 0) return 0;
      const round = ledger.open({ idea: null, diagnosis, strategy });
      charge([round], reply.usage);
      if (reply.ok) ledger.decide(round, "unusable", "The editor suggested no change.");
      else ledger.decide(round, "missing_data", reply.failure.message);
      return 0;
    }

    const opened: Round[] = [];
    for (const idea of ideas) {
      const round = ledger.open({ idea, diagnosis, strategy });
      opened.push(round);
      await this.#admit(round, idea);
    }
    charge(opened, reply.usage);
    return ideas.length;
  }

  async rework({ round, complaint }: GuardBreak): Promise<void> {
    const giveUp = (): void => this.#ledger.decide(round, "breaks_guard", complaint);
    if (round.reworks >= MAX_REWORKS) return giveUp();
    const reply = await this.#ask({ change: JSON.stringify(round.idea), broken_guard: complaint }, REWORK_TASK, 1);
    charge([round], reply.usage);
    const [idea] = ideasIn(reply);
    if (!idea) return giveUp();
    Object.assign(round, { reworks: round.reworks + 1, before: null, after: null, guard: null, guardMetric: null });
    await this.#admit(round, idea);
  }

  async #admit(round: Round, first: Idea): Promise<void> {
    let reason = this.#ledger.admit(round, first);
    while (reason && round.repairs < MAX_REPAIRS) {
      const reply = await this.#ask({ change: JSON.stringify(round.idea) }, repairTask(reason), 1);
      charge([round], reply.usage);
      if (this.isOutOfBudget) break;
      if (!reply.ok) return this.#ledger.decide(round, "missing_data", reply.failure.message);
      round.repairs += 1;
      const [idea] = ideasIn(reply);
      if (!idea) break;
      reason = this.#ledger.admit(round, idea);
    }
    if (reason) this.#ledger.decide(round, "unusable", reason);
  }

  async #ask(shown: Record<string, string>, task: string, count: number): Promise<Outcome<EditorReply>> {
    const material = { ...this.#background, ...shown };
    const brief = { model: this.#model, maxTokens: this.#maxTokens, ledger: this.#ledger, material, task, count };
    const reply = await this.#job.tryAsk(`mutate:${++this.#calls}`, editorRequest(brief));
    this.#maxTokens = Math.min(REPLY_TOKENS.most, Math.max(this.#maxTokens, 2 * reply.usage.output_tokens));
    this.isOutOfBudget = !reply.ok && reply.failure.kind === "over_budget";
    return reply;
  }
}

/** What a small model writes where it should leave a field empty. */
const NOTHING = /^\W*(?:n\/?a|none|null|empty|old_text)\W*$|^""$/i;
const ADDING_KINDS: Idea["kind"][] = ["add_rule", "add_example", "ban_phrases"];

function ideasIn(reply: Outcome<EditorReply>): Idea[] {
  return (reply.ok ? reply.value.changes : []).map((change) => ({
    ...change,
    old_text: ADDING_KINDS.includes(change.kind) && NOTHING.test(change.old_text) ? "" : change.old_text,
    description: truncate(oneLine(change.description.toWellFormed()), 300),
    check_id: change.check_id?.trim().normalize() || null,
  }));
}
