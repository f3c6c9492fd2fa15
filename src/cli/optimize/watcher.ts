import type { Answer, Api, JobView } from "../../client/index.ts";
import type { OptimizeResult } from "../../features/optimize/result.ts";
import { oneLine } from "../../lib/text/strings.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import type { Watcher } from "../jobs.ts";
import { Failure, figure, type Style, say } from "../output.ts";
import { measure } from "./measure.ts";
import type { OptimizeFlags } from "./start.ts";

type Round = Answer<"GET /jobs/{id}/rounds">["items"][number];
type Candidate = Answer<"GET /jobs/{id}/candidate">;

const DEFAULT_TIMEOUT_SECONDS = 600;

/** Shows a run's progress and each verdict, and runs the person's commands when the run asks. */
export class RunWatcher implements Watcher {
  #rounds: Round[] = [];
  /** A kept change can be pruned later, and then gets a second line. */
  readonly #shown = new Set<string>();
  readonly #api: Api;
  readonly #skill: SkillFolder;
  readonly #flags: OptimizeFlags;

  constructor(api: Api, skill: SkillFolder, flags: OptimizeFlags) {
    this.#api = api;
    this.#skill = skill;
    this.#flags = flags;
  }

  stage({ status, result, waiting_for }: JobView): string {
    const [baseline, ...rounds] = this.#rounds;
    const doing = status === "waiting" ? `running --${flagFor(waiting_for as Candidate)}` : null;
    if (!baseline) return status === "queued" ? "queued" : "measuring the baseline";
    const { kept = 0, total_rounds = 0 } = (result ?? {}) as Partial<OptimizeResult>;
    const onTrial = rounds.filter((round) => round.status === "pending").length;
    const latest = rounds.findLast((round) => round.status === "keep") ?? baseline;
    const stage = doing ?? (onTrial > 0 ? `${onTrial} on trial` : "working");
    return `${stage} · ${kept} of ${total_rounds} kept · score ${figure(latest.score_after)}`;
  }

  async onProgress({ id }: JobView): Promise<void> {
    this.#rounds = (await this.#api("GET /jobs/{id}/rounds", { params: { id } })).items;
    for (const round of this.#rounds) {
      const key = `${round.round} ${round.status}`;
      if (round.status !== "pending" && !this.#shown.has(key)) sayVerdict(round);
      this.#shown.add(key);
    }
  }

  async onWaiting({ id, waiting_for }: JobView, signal: AbortSignal): Promise<void> {
    const candidate = waiting_for as Candidate;
    const command = this.#flags[flagFor(candidate)];
    if (!command)
      throw new Failure(
        `This run needs its command again: whetstone optimize --resume --${flagFor(candidate)} COMMAND.`,
      );
    const timeoutSeconds = this.#flags.timeout ?? DEFAULT_TIMEOUT_SECONDS;
    const { fault, lastLine, output } = await measure(this.#skill, candidate.content, {
      command,
      timeoutSeconds,
      signal,
    });
    // A command that failed may have printed a number all the same, and that number means nothing.
    const number = fault ? `${fault} ${oneLine(output).slice(-150).toWellFormed()}` : lastLine.toWellFormed();
    const body = { key: candidate.key, value: candidate.wants === "guard" ? !fault : number, output };
    await this.#api("POST /jobs/{id}/measurements", { params: { id }, body });
  }
}

function flagFor({ wants }: Candidate): "verify" | "guard" {
  return wants === "metric" ? "verify" : "guard";
}

function sayVerdict({ round, status, score_before, score_after, description, reason }: Round): void {
  if (status === "baseline") {
    say(["bold", "Baseline"], ` ${figure(score_after)}`);
    return;
  }
  const label: [Style, string] = status === "keep" ? ["green", "KEEP  "] : ["red", "REVERT"];
  const scores = score_after === null ? "" : `${figure(score_before)} → ${figure(score_after)}  `;
  const why = reason && reason !== description ? ` ${oneLine(reason)}` : "";
  say(`Round ${String(round).padEnd(2)} `, label, `  ${scores}${oneLine(description)}`, ["dim", why]);
}
