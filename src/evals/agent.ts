// Lets a job use a coding agent on the user's machine. A Worker cannot start a program, so the job suspends with a list
// of requests. The CLI runs the agent for each request, and posts the result back.

import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { fillPlaceholders } from "../lib/text/placeholders.ts";
import { pluralize } from "../lib/text/strings.ts";
import type { Env, Services } from "../platform/config/env.ts";
import { byteLength, shortTextField, textField } from "../platform/config/fields.ts";
import type { Job } from "../platform/jobs/job.ts";
import { answerRequest, type JobView, requireJob } from "../platform/jobs/jobs.ts";
import { hasModel, requireModels } from "../platform/llm/gateway.ts";
import { parseJsonReply } from "../platform/llm/json.ts";
import {
  contentText,
  failed,
  ModelError,
  type ModelRequest,
  type ModelResult,
  NO_USAGE,
  type Usage,
} from "../platform/llm/request.ts";
import { describeSchema, toJsonSchema } from "../platform/llm/schema.ts";
import type { Case } from "./cases.ts";
import { type Check, needsWorkspace } from "./checklist.ts";
import { type Execution, executionSchema } from "./execution.ts";

/** If the judge's or the editor's model has this name, its calls go to the job's agent. */
export const AGENT_MODEL = "agent";

export const agentOptions = z.strictObject({
  name: shortTextField.describe("Shown in reports. The server never sees or chooses the command."),
  fingerprint: shortTextField.describe(
    "Changes whenever the agent may answer differently, which invalidates cached results.",
  ),
});
export type AgentOptions = z.output<typeof agentOptions>;

/** `candidate` is the skill being evaluated, and `against` is the version that it is compared with. */
export type SkillVariant = "candidate" | "against" | "without_skill";

/** A request to run the skill on one case. */
export interface CaseRunRequest {
  role: "execute";
  variant: SkillVariant;
  /** The text of SKILL.md, with the case's variables filled in. */
  content: string;
  /** The hash of the other files in the skill's folder, as they were when the eval started. */
  folder_digest?: string | null;
  prompt: string;
  /** The case's files, relative to the skill's folder. */
  files: string[];
  /** The checks to run in the workspace. */
  checks: Check[];
}

/** A question for the agent as judge or editor, which needs no skill and no tools. */
export interface AgentQuestion {
  role: "judge" | "editor";
  prompt: string;
}

export type AgentRequest = { key: string } & (CaseRunRequest | AgentQuestion);

/** What a suspended job stores in its `waiting_for` field, for the CLI to act on. */
export interface PendingAgentRequests {
  agent: AgentOptions;
  requests: AgentRequest[];
}

export const agentResultSchema = z
  .strictObject({
    key: shortTextField,
    execution: executionSchema.optional(),
    error: textField(8192).optional().describe("Why the run gave no answer. That is missing data, not a low score."),
    over_budget: z.boolean().optional().describe("With `error`: the job's budget could not pay for the run."),
    cost_usd: z.number().min(0).max(1e6).optional().describe("The cost, if the agent reports one."),
  })
  .refine(({ execution, error }) => (execution === undefined) !== (error === undefined), "send execution or error");
export type AgentResult = Omit<z.output<typeof agentResultSchema>, "key">;

export async function postAgentResult(
  services: Services,
  id: string,
  { key, ...result }: z.output<typeof agentResultSchema>,
): Promise<JobView> {
  const job = await requireJob(services, id);
  if (!(job.waiting_for as Partial<PendingAgentRequests> | null)?.agent)
    throw new Problem("invalid_state", `The job is ${job.status} and is not waiting for an agent.`);
  return answerRequest(services, job, key, result, result.cost_usd);
}

/** The model for the judge or the editor. Without any model key, a job that has an agent uses the agent instead. */
export function modelOrAgent(env: Env, model: string, agent: AgentOptions | null | undefined): string {
  return agent && !hasModel(env) ? AGENT_MODEL : model;
}

/** Throws unless each of these models can be called, or is the job's agent. */
export function requireModelsOrAgent(env: Env, models: string[], agent: AgentOptions | null | undefined): void {
  const modelsToCall = models.filter((model) => !(agent && model === AGENT_MODEL));
  if (modelsToCall.length > 0) requireModels(env, ...modelsToCall);
}

/**
 * The requests are stored in the job's `waiting_for`, which shares D1's 2 MB row with the job's input. Requests that do
 * not fit are listed the next time that the job suspends.
 */
const MAX_PENDING_REQUEST_BYTES = 600_000;
/** Like a model call, an `AgentQuestion` is repeated once if its reply cannot be parsed. */
const QUESTION_ATTEMPTS = 2;

/** Sends a job's requests to its agent, and waits for the results. */
export class AgentDelegate {
  /** Whether the agent has reported a cost for any request so far. */
  reportsCost = false;
  readonly #pendingRequests = new Set<AgentRequest>();
  /** A proxy for the job. Its `tryAsk`, which calls a model, sends the calls for `AGENT_MODEL` to the agent instead. */
  readonly job: Job;
  readonly #originalJob: Job;
  readonly #agent: AgentOptions;

  constructor(job: Job, agent: AgentOptions) {
    this.job = new Proxy(job, {
      get: (target, name: keyof Job) => {
        const value = target[name];
        if (name === "tryAsk") return this.#tryAsk.bind(this);
        return typeof value === "function" ? value.bind(target) : value;
      },
    });
    this.#originalJob = job;
    this.#agent = agent;
  }

  async execute(
    key: string,
    skill: Pick<CaseRunRequest, "variant" | "content" | "folder_digest">,
    { input, variables = {}, files = [] }: Case,
    checks: Check[],
  ): Promise<ModelResult<Execution>> {
    const run = { ...skill, content: fillPlaceholders(skill.content, variables).text, prompt: input, files };
    return this.#sendRequest({ key, role: "execute", ...run, checks: checks.filter(needsWorkspace) });
  }

  async #tryAsk<Value = string>(key: string, request: ModelRequest<Value>): Promise<ModelResult<Value>> {
    if (request.model !== AGENT_MODEL) return this.#originalJob.tryAsk(key, request);
    const formatInstructions = request.schema && describeSchema(toJsonSchema(request.schema), request.knownValues);
    const prompt = [contentText(request.system), contentText(request.user), "Use no tools.", formatInstructions]
      .filter(Boolean)
      .join("\n\n");
    // "mutate" is the purpose of a call in which the optimiser's editor suggests changes.
    const role = request.purpose === "mutate" ? "editor" : "judge";
    const usage = { ...NO_USAGE };
    for (let attempt = 1; ; attempt++) {
      const reply = await this.#sendRequest({ key: `${key}:${attempt}`, role, prompt });
      usage.cost_usd += reply.usage.cost_usd;
      if (!reply.ok) return { ...reply, usage };
      const result = parseAgentReply(reply.value.output, request, usage);
      if (result.ok || attempt === QUESTION_ATTEMPTS) return result;
    }
  }

  async #sendRequest(request: AgentRequest): Promise<ModelResult<Execution>> {
    this.#pendingRequests.add(request);
    // `toJSON` defers building the list until the job suspends, so that it includes requests made concurrently.
    const waitingFor = {
      toJSON: (): PendingAgentRequests => ({ agent: this.#agent, requests: this.#pendingRequestsWithinLimit() }),
    };
    const {
      execution,
      error = "",
      over_budget,
      cost_usd,
    } = await this.#originalJob.waitFor<AgentResult>(request.key, waitingFor);
    this.#pendingRequests.delete(request);
    this.reportsCost ||= Boolean(cost_usd);
    const usage = { ...NO_USAGE, cost_usd: cost_usd ?? 0 };
    if (execution) return { ok: true, value: execution, usage };
    return failed({ kind: over_budget ? "over_budget" : "unavailable", message: error }, usage);
  }

  #pendingRequestsWithinLimit(): AgentRequest[] {
    let bytes = 0;
    return [...this.#pendingRequests].filter((request, index) => {
      bytes += byteLength(JSON.stringify(request));
      return index === 0 || bytes <= MAX_PENDING_REQUEST_BYTES;
    });
  }
}

function parseAgentReply<Value>(text: string, request: ModelRequest<Value>, usage: Usage): ModelResult<Value> {
  const { schema, purpose } = request;
  const unreadable = (message: string): ModelResult<Value> => failed({ kind: "unreadable", message }, usage);
  const parsed = schema
    ? parseJsonReply(text, { ...request, schema, jsonSchema: toJsonSchema(schema) })
    : { value: text as Value };
  if ("error" in parsed) return unreadable(`The agent's reply to the ${purpose} call ${parsed.error}.`);
  try {
    request.validate?.(parsed.value);
    return { ok: true, value: parsed.value, usage };
  } catch (error) {
    if (error instanceof ModelError) return unreadable(error.message);
    throw error;
  }
}

/** The result of a run that was not started, because the job has reached its limit on agent runs. */
export function runLimitFailure(limit: number): ModelResult<never> {
  return failed({ kind: "over_budget", message: `The limit of ${pluralize(limit, "run")} has been reached.` });
}
