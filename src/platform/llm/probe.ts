// Tests the model configuration with one short call for each role.

import { z } from "zod";
import type { Services } from "../config/env.ts";
import { type ModelRoles, modelsFor } from "./catalog.ts";
import { prepareCall, sendCall } from "./gateway.ts";
import { failed, ModelError, type ModelRequest, type ModelResult } from "./request.ts";

export interface ProbeResult {
  role: keyof ModelRoles;
  model: string;
  error: string | null;
  cost_usd: number;
  duration_ms: number;
}

const TEXT_REQUEST = { user: "Reply with the single word OK." };
/** The `analyse` and `judge` roles always reply in JSON, so their probes do too. */
const STRUCTURED_REQUEST = {
  user: "What colour is grass? Answer in one word.",
  schema: z.object({ answer: z.string() }),
};
const MAX_TOKENS = 200;

/** `pool` names the monthly cap that the call counts against. */
async function sendProbe(services: Services, request: ModelRequest<unknown>): Promise<ModelResult<unknown>> {
  try {
    return await sendCall(services, prepareCall(services.env, request), { pool: "jobs", skill: null, job_id: null });
  } catch (error) {
    if (error instanceof ModelError) return failed({ kind: error.kind, message: error.message });
    throw error;
  }
}

/** The calls are not retried, and run one at a time because a local server may handle only one request at once. */
export async function probeModels(services: Services): Promise<ProbeResult[]> {
  const probes: ProbeResult[] = [];
  for (const [role, model] of Object.entries(modelsFor(services.env)) as [keyof ModelRoles, string][]) {
    const start = Date.now();
    const probeRequest = role === "write" ? TEXT_REQUEST : STRUCTURED_REQUEST;
    const result = await sendProbe(services, { purpose: "probe", model, maxTokens: MAX_TOKENS, ...probeRequest });
    const error = result.ok ? null : result.failure.message;
    probes.push({ role, model, error, cost_usd: result.usage.cost_usd, duration_ms: Date.now() - start });
  }
  return probes;
}
