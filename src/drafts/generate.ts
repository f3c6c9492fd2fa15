// Generates a draft by running a skill on a model.

import { z } from "zod";
import { logError, Problem, type ProblemData, problemOf } from "../lib/errors.ts";
import { randomId, sha256 } from "../lib/text/hash.ts";
import { fillPlaceholders } from "../lib/text/prompt.ts";
import { SECOND } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import {
  DEFAULT_REPLY_TOKENS,
  labelField,
  maxTokensField,
  nonEmptyTextField,
  variablesField,
} from "../platform/config/fields.ts";
import { objectByName } from "../platform/jobs/jobs.ts";
import { prepareCall } from "../platform/llm/gateway.ts";
import { type ModelRequest, unwrap } from "../platform/llm/request.ts";
import { sendWithRetries } from "../platform/llm/retry.ts";
import { findFiles, withFiles } from "../skills/files.ts";
import { modelsOf } from "../skills/settings.ts";
import { captureDrafts } from "./capture.ts";
import { contextField, type DraftInput, draftIdField } from "./input.ts";
import { ADMIN_OWNER, canAccessDraft } from "./ownership.ts";
import { type DraftView, findDraftRow, requireDraftRow, toDraftView } from "./read.ts";
import { servePrompt } from "./serve.ts";

/** The number of Durable Objects that generate drafts. A draft's id determines which one it goes to. */
const WRITER_SHARDS = 8;

export const generateInput = z.strictObject({
  id: draftIdField.nullish(),
  input: nonEmptyTextField(),
  variables: variablesField.nullish(),
  author: labelField.nullish(),
  context: contextField.nullish(),
  max_tokens: maxTokensField.nullish(),
});

/** Generates a draft with the skill and stores it. A retry with the same id returns the stored draft at no cost. */
export async function generateDraft(
  services: Services,
  skill: string,
  request: z.infer<typeof generateInput>,
  owner: string = ADMIN_OWNER,
): Promise<DraftView & { unfilled: string[] }> {
  const { input, author, context } = request;
  const { prompt, assignment } = await servePrompt(services, skill, { author, context });
  const { text, unfilled } = fillPlaceholders(prompt, request.variables ?? {});

  const [models, files] = await Promise.all([modelsOf(services, skill), findFiles(services.db, skill)]);
  const id = request.id ?? randomId("draft");
  const shard = Number.parseInt((await sha256(id)).slice(0, 4), 16) % WRITER_SHARDS;
  const problem = await objectByName<DraftWriterRpc>(services.env, `writer:${shard}`).writeDraft({
    draft: { id, skill, input, assignment, author, context },
    owner,
    request: {
      purpose: "generate",
      model: models.write,
      system: [{ text: withFiles(text, files), cache: true }],
      user: input,
      maxTokens: request.max_tokens ?? DEFAULT_REPLY_TOKENS,
      isHardLimit: Boolean(request.max_tokens),
    },
  });
  if (problem) throw Problem.fromData(problem);
  return { ...toDraftView(await requireDraftRow(services, id)), unfilled };
}

/** An object with no connected caller is evicted after 70 s without an event. A periodic alarm prevents that. */
const HEARTBEAT_MS = 20 * SECOND;
const UNSAVED_KEY_PREFIX = "unsaved-draft:";

export interface WriteDraftRequest {
  draft: Omit<DraftInput, "ai_draft"> & { id: string };
  owner: string;
  request: ModelRequest;
}

interface UnsavedDraft {
  draft: DraftInput;
  owner: string;
}

export interface DraftWriterRpc {
  /** Resolves to null once the draft is stored. A `Problem` is returned as data, since RPC would lose its fields. */
  writeDraft(order: WriteDraftRequest): Promise<ProblemData | null>;
}

/**
 * Generates and stores drafts in a Durable Object, which keeps running when the caller disconnects. A Worker would be
 * stopped 30 s later, and the paid reply would be lost.
 */
export class DraftWriter implements DraftWriterRpc {
  readonly #storage: DurableObjectStorage;
  readonly #services: Services;
  readonly #writing = new Map<string, Promise<unknown>>();

  constructor(storage: DurableObjectStorage, services: Services) {
    this.#storage = storage;
    this.#services = services;
  }

  async writeDraft(order: WriteDraftRequest): ReturnType<DraftWriterRpc["writeDraft"]> {
    const { id } = order.draft;
    // A caller that timed out and retries waits for the call in flight, instead of paying for another.
    while (this.#writing.has(id)) await this.#writing.get(id);
    const writing = this.#write(order)
      .then(
        () => null,
        (error: unknown) => problemOf(error).toData(),
      )
      .finally(() => this.#writing.delete(id));
    this.#writing.set(id, writing);
    return writing;
  }

  async alarm(): Promise<void> {
    for (const [, unsaved] of this.#unsaved()) {
      await this.#save(unsaved).catch((error: unknown) =>
        logError("An unsaved draft still could not be stored", error),
      );
    }
    if (this.#writing.size > 0 || this.#unsaved().length > 0) await this.#keepAlive();
  }

  async #write({ draft, owner, request }: WriteDraftRequest): Promise<void> {
    const services = this.#services;
    const { id, skill, input } = draft;
    const unsaved = this.#storage.kv.get<UnsavedDraft>(UNSAVED_KEY_PREFIX + id);
    if (unsaved) await this.#save(unsaved);
    const existing = await findDraftRow(services, id);
    if (existing && (existing.skill !== skill || existing.input !== input || !canAccessDraft(owner, existing))) {
      throw new Problem("already_exists", `id: "${id}" belongs to another draft. Use a different id.`);
    }
    if (existing) return;

    const call = prepareCall(services.env, request);
    await this.#keepAlive();
    const ai_draft = unwrap(await sendWithRetries(services, call, { pool: "generate", skill, job_id: null }));
    await this.#save({ draft: { ...draft, ai_draft }, owner });
  }

  /** If the D1 write fails, the draft is kept in the object's storage and the alarm retries it. */
  async #save({ draft, owner }: UnsavedDraft): Promise<void> {
    const key = UNSAVED_KEY_PREFIX + draft.id;
    try {
      await captureDrafts(this.#services, [draft], { owner });
    } catch (error) {
      if (error instanceof Problem) {
        this.#storage.kv.delete(key);
        throw error;
      }
      logError("A generated draft could not be stored yet", error);
      this.#storage.kv.put(key, { draft, owner });
      await this.#keepAlive();
      throw new Problem(
        "storage_unavailable",
        `The draft was generated but could not be stored yet. Retry with the id "${draft.id}" to get it at no extra cost.`,
      );
    }
    this.#storage.kv.delete(key);
  }

  #unsaved(): [string, UnsavedDraft][] {
    return [...this.#storage.kv.list<UnsavedDraft>({ prefix: UNSAVED_KEY_PREFIX })];
  }

  async #keepAlive(): Promise<void> {
    if ((await this.#storage.getAlarm()) === null) await this.#storage.setAlarm(Date.now() + HEARTBEAT_MS);
  }
}
