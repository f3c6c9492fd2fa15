// Generates a draft by running a skill on a model. The Worker prepares the model call (`planDraft`). A Durable Object
// (`DraftWriter`) then makes the call and stores the reply as a draft.

import { z } from "zod";
import { logError, Problem, type ProblemData, problemOf } from "../lib/errors.ts";
import { randomId, sha256 } from "../lib/text/hash.ts";
import { fillPlaceholders } from "../lib/text/placeholders.ts";
import { SECOND } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import {
  DEFAULT_REPLY_TOKENS,
  jsonFitsInBytes,
  MAX_TEXT_BYTES,
  maxTokensField,
  shortTextField,
  variablesField,
  versionField,
} from "../platform/config/fields.ts";
import { durableObjectByName } from "../platform/jobs/jobs.ts";
import { modelsFor } from "../platform/llm/catalog.ts";
import { prepareCall } from "../platform/llm/gateway.ts";
import { ModelError, type ModelRequest, NO_USAGE, type TokenCounts } from "../platform/llm/request.ts";
import { sendWithRetries } from "../platform/llm/retry.ts";
import { readAttachedFiles, withAttachedFiles } from "../skills/files.ts";
import { readGenerationSettings } from "../skills/generation-settings.ts";
import { captureDrafts } from "./capture.ts";
import { generateInputField, splitConversation } from "./conversation.ts";
import { contextField, type DraftInput, draftIdField, metadataField } from "./input.ts";
import { ADMIN_OWNER, canAccessDraft } from "./ownership.ts";
import { type DraftView, findDraftRow, requireDraftRow, toDraftView } from "./read.ts";
import { servePrompt } from "./serve.ts";

/** The number of Durable Objects that generate drafts. A draft's id determines which one it goes to. */
const WRITER_SHARDS = 8;

export const generateInput = z.strictObject({
  id: draftIdField.nullish(),
  input: generateInputField,
  variables: variablesField.nullish(),
  author: shortTextField.nullish(),
  context: contextField.nullish(),
  label: shortTextField.nullish(),
  version: versionField.nullish(),
  /** Overrides the model in the skill's settings, for this draft only. */
  model: shortTextField.nullish(),
  metadata: metadataField.nullish(),
  max_tokens: maxTokensField.nullish(),
});
type GenerateInput = z.infer<typeof generateInput>;

export interface DraftPlan extends WriteDraftRequest {
  /** The placeholders that had no value. */
  unfilled: string[];
}

/** Gets the skill's prompt, and builds the model request and the draft that will hold the model's reply. */
export async function planDraft(
  services: Services,
  skill: string,
  request: GenerateInput,
  owner: string,
): Promise<DraftPlan> {
  const { input, author, context, label, version, variables, metadata } = request;
  const [{ prompt, assignment }, settings] = await Promise.all([
    servePrompt(services, skill, { author, context, label, version }),
    readGenerationSettings(services.db, skill),
  ]);
  const files = settings.hasFiles ? await readAttachedFiles(services.db, skill) : [];
  const { text, unfilled } = fillPlaceholders(prompt, variables ?? {});
  const { instructions, history, user } = splitConversation(input);
  const model = modelsFor(services.env, { write: request.model ?? settings.model ?? undefined }).write;
  return {
    draft: {
      ...{ id: request.id ?? randomId("draft"), skill, input, assignment, author, context, model, metadata },
      // Variables that fit in a prompt can still be too large to store in the draft's row.
      variables: jsonFitsInBytes(variables, MAX_TEXT_BYTES) ? variables : null,
    },
    isNewId: !request.id,
    owner,
    request: {
      purpose: "generate",
      model,
      system: [{ text: withAttachedFiles(text, files), cache: true }, ...instructions.map((text) => ({ text }))],
      history,
      user,
      maxTokens: request.max_tokens ?? DEFAULT_REPLY_TOKENS,
      isHardLimit: Boolean(request.max_tokens),
    },
    unfilled,
  };
}

/** Generates and saves the draft in a Durable Object. A retry with the same id returns the stored draft at no cost. */
export async function writeDraft(
  { env }: Services,
  writeRequest: WriteDraftRequest,
  onText?: (delta: string) => void,
): Promise<WrittenDraft> {
  const shard = Number.parseInt((await sha256(writeRequest.draft.id)).slice(0, 4), 16) % WRITER_SHARDS;
  const result = await durableObjectByName<DraftWriterRpc>(env, `writer:${shard}`).writeDraft(writeRequest, onText);
  if ("code" in result) throw Problem.fromData(result);
  return result;
}

/** Generates a draft with the skill, and returns it as it is stored. */
export async function generateDraft(
  services: Services,
  skill: string,
  request: GenerateInput,
  owner: string = ADMIN_OWNER,
): Promise<DraftView & { unfilled: string[] }> {
  const plan = await planDraft(services, skill, request, owner);
  const { id } = plan.draft;
  if (!(await writeDraft(services, plan)).isStored) throw notStoredYetProblem(id);
  return { ...toDraftView(await requireDraftRow(services, id)), unfilled: plan.unfilled };
}

function notStoredYetProblem(id: string): Problem {
  return new Problem(
    "storage_unavailable",
    `The draft was generated but could not be stored yet. Retry with the id "${id}" to get it at no extra cost.`,
  );
}

/**
 * Passes text to an RPC callback without blocking the model's stream. One call is in flight at a time, and the text
 * that arrives meanwhile goes into the next call. After a failure nothing more is sent, so the caller's text never has
 * a gap.
 */
function bufferedForwarder(onText: (delta: string) => unknown): (delta: string) => void {
  let pending = "";
  let isSendingOrFailed = false;
  async function flush(): Promise<void> {
    isSendingOrFailed = true;
    while (pending) {
      const text = pending;
      pending = "";
      await onText(text);
    }
    isSendingOrFailed = false;
  }
  return (delta) => {
    pending += delta;
    // A failure means that the caller has disconnected. The draft is still generated and stored.
    if (!isSendingOrFailed) flush().catch(() => {});
  };
}

/** A Durable Object with no connected caller is evicted after 70 s without an event. A periodic alarm prevents that. */
const HEARTBEAT_MS = 20 * SECOND;
const UNSAVED_KEY_PREFIX = "unsaved-draft:";

export interface WriteDraftRequest {
  draft: Omit<DraftInput, "ai_draft"> & { id: string };
  /** True if Whetstone chose the id, in which case no stored draft has it. */
  isNewId: boolean;
  /** The name of the app key that requested the draft, or `ADMIN_OWNER`. */
  owner: string;
  request: ModelRequest;
}

export interface WrittenDraft {
  text: string;
  /** All counts are zero if an earlier request generated the draft. */
  usage: TokenCounts;
  isTruncated: boolean;
  /** False while the database is unavailable. The Durable Object then keeps the draft until it can be stored. */
  isStored: boolean;
}

/** A generated draft that is not in D1 yet. */
interface UnsavedDraft {
  draft: DraftInput;
  owner: string;
}

export interface DraftWriterRpc {
  /**
   * Resolves once the draft is stored in D1 or, if that fails, kept for a retry. A `Problem` is returned as data, since
   * RPC drops a thrown error's fields.
   */
  writeDraft(writeRequest: WriteDraftRequest, onText?: (delta: string) => unknown): Promise<WrittenDraft | ProblemData>;
}

/**
 * Generates and stores drafts in a Durable Object, which keeps running when the caller disconnects. A Worker would be
 * stopped 30 s after the disconnection, and a reply that was already paid for would be lost.
 */
export class DraftWriter implements DraftWriterRpc {
  readonly #storage: DurableObjectStorage;
  readonly #services: Services;
  readonly #generationsInFlight = new Map<string, Promise<unknown>>();

  constructor(storage: DurableObjectStorage, services: Services) {
    this.#storage = storage;
    this.#services = services;
  }

  async writeDraft(
    writeRequest: WriteDraftRequest,
    onText?: (delta: string) => unknown,
  ): Promise<WrittenDraft | ProblemData> {
    const { id } = writeRequest.draft;
    // A caller that timed out and retries waits for the call in flight, instead of paying for another.
    while (this.#generationsInFlight.has(id)) await this.#generationsInFlight.get(id);
    const generation = this.#generateAndSave({
      ...writeRequest,
      request: { ...writeRequest.request, onText: onText && bufferedForwarder(onText) },
    })
      .catch((error: unknown) => problemOf(error).toData())
      .finally(() => this.#generationsInFlight.delete(id));
    this.#generationsInFlight.set(id, generation);
    return generation;
  }

  async alarm(): Promise<void> {
    for (const [, unsaved] of this.#listUnsaved()) {
      await this.#save(unsaved).catch((error: unknown) =>
        logError("An unsaved draft still could not be stored", error),
      );
    }
    if (this.#generationsInFlight.size > 0 || this.#listUnsaved().length > 0) await this.#keepAlive();
  }

  async #generateAndSave(writeRequest: WriteDraftRequest): Promise<WrittenDraft> {
    const services = this.#services;
    const { draft, owner, request } = writeRequest;
    const existingText = writeRequest.isNewId ? undefined : await this.#findExistingText(writeRequest);
    if (existingText !== undefined) return { text: existingText, usage: NO_USAGE, isTruncated: false, isStored: true };

    const call = prepareCall(services.env, request);
    await this.#keepAlive();
    // `pool` selects the monthly cap that the call counts against.
    const result = await sendWithRetries(services, call, { pool: "generate", skill: draft.skill, job_id: null });
    if (!result.ok) throw new ModelError(result.failure);
    const { value: text, usage, isTruncated = false } = result;
    return { text, usage, isTruncated, isStored: await this.#save({ draft: { ...draft, ai_draft: text }, owner }) };
  }

  /** The text that an earlier request for the same draft generated. */
  async #findExistingText({ draft: { id, skill, input }, owner }: WriteDraftRequest): Promise<string | undefined> {
    const unsaved = this.#storage.kv.get<UnsavedDraft>(UNSAVED_KEY_PREFIX + id);
    if (unsaved && !(await this.#save(unsaved))) throw notStoredYetProblem(id);
    const existing = await findDraftRow(this.#services, id);
    if (!existing) return undefined;
    const isSameInput = JSON.stringify(existing.messages ?? existing.input) === JSON.stringify(input);
    if (existing.skill === skill && isSameInput && canAccessDraft(owner, existing)) return existing.ai_draft;
    throw new Problem("already_exists", `id: "${id}" belongs to another draft. Use a different id.`);
  }

  /** Returns false if the D1 write fails. The Durable Object then keeps the draft, and its alarm retries the write. */
  async #save({ draft, owner }: UnsavedDraft): Promise<boolean> {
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
      return false;
    }
    this.#storage.kv.delete(key);
    return true;
  }

  #listUnsaved(): [string, UnsavedDraft][] {
    return [...this.#storage.kv.list<UnsavedDraft>({ prefix: UNSAVED_KEY_PREFIX })];
  }

  async #keepAlive(): Promise<void> {
    if ((await this.#storage.getAlarm()) === null) await this.#storage.setAlarm(Date.now() + HEARTBEAT_MS);
  }
}
