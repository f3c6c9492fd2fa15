// The Worker's entry point: its HTTP, email and cron handlers, and its Durable Object classes.

import { DurableObject } from "cloudflare:workers";
import { app } from "./api/app.ts";
import { DraftWriter, type DraftWriterRpc, type WriteDraftRequest } from "./drafts/generate.ts";
import { handleMail } from "./email/handler.ts";
import type { ChampionChange, ChampionState } from "./features/arena/champion/state.ts";
import { type ChampionRpc, changeChampionState, readChampionState } from "./features/arena/champion/store.ts";
import type { ExportRpc } from "./features/backup/download.ts";
import { exportPage } from "./features/backup/export.ts";
import { runCron } from "./features/cron.ts";
import { jobKinds } from "./features/jobs.ts";
import { rethrowRedacted } from "./lib/errors.ts";
import { type Env, servicesOf } from "./platform/config/env.ts";
import type { RunnerApi } from "./platform/jobs/jobs.ts";
import {
  clearObjectState,
  loadObjectState,
  type ObjectEntry,
  type ObjectStateApi,
  StateSnapshots,
} from "./platform/jobs/object-state.ts";
import { Runner } from "./platform/jobs/runner.ts";

/**
 * The Durable Object that runs jobs. Each skill has an instance, which also stores the skill's champion. A job runs
 * either in its skill's instance or in a dedicated instance. A few other instances generate drafts, and one serves
 * backup downloads. The RPC methods are documented in the interfaces that this class implements.
 */
export class JobObject
  extends DurableObject<Env>
  implements RunnerApi, ChampionRpc, ObjectStateApi, DraftWriterRpc, ExportRpc
{
  readonly #services = servicesOf(this.env);
  readonly #snapshots = new StateSnapshots(this.ctx);
  readonly #runner = new Runner(this.ctx.storage, this.#services, jobKinds, this.#snapshots);
  readonly #championContext = {
    ...this.#services,
    storage: this.ctx.storage.kv,
    copyStateForExports: () => this.#copyStateForExports(),
  };
  readonly #writer = new DraftWriter(this.ctx.storage, this.#services);

  wake(id: string, kind: string): Promise<void> {
    return this.#runner.wake(id, kind);
  }

  async answer(id: string, key: string, value: unknown, usd?: number): Promise<boolean> {
    await this.#copyStateForExports();
    return this.#runner.answer(id, key, value, usd);
  }

  cancel(id: string, kind: string): Promise<void> {
    return this.#runner.cancel(id, kind);
  }

  watch(id: string, ms: number): Promise<void> {
    return this.#runner.watch(id, ms);
  }

  readChampionState(): Promise<ChampionState | undefined> {
    return readChampionState(this.#championContext).catch(rethrowRedacted);
  }

  changeChampionState(change: ChampionChange): Promise<ChampionState> {
    return changeChampionState(this.#championContext, change).catch(rethrowRedacted);
  }

  async dump(snapshotId: string, after: number): ReturnType<ObjectStateApi["dump"]> {
    return this.#snapshots.dump(snapshotId, after);
  }

  exportPage(cursor: string): ReturnType<ExportRpc["exportPage"]> {
    return exportPage(this.#services, { cursor }).catch(rethrowRedacted);
  }

  async releaseSnapshot(snapshotId: string): Promise<void> {
    this.#snapshots.releaseSnapshot(snapshotId);
  }

  async load(entries: ObjectEntry[]): Promise<void> {
    await this.#copyStateForExports();
    loadObjectState(this.ctx.storage, entries);
  }

  async isIdle(): Promise<boolean> {
    // Reading the champion's state has a side effect: it flushes any unsaved champion history to D1.
    await this.readChampionState();
    return this.#runner.isIdle;
  }

  async clear(): Promise<void> {
    await this.#copyStateForExports();
    clearObjectState(this.ctx.storage);
  }

  async deleteJournal(id: string): Promise<boolean> {
    await this.#copyStateForExports();
    return this.#runner.deleteJournal(id);
  }

  writeDraft(
    request: WriteDraftRequest,
    onText?: (delta: string) => unknown,
  ): ReturnType<DraftWriterRpc["writeDraft"]> {
    return this.#writer.writeDraft(request, onText);
  }

  /** An instance either runs jobs or generates drafts, so the runner and the writer never compete for its alarm. */
  override async alarm(): Promise<void> {
    await Promise.all([this.#runner.alarm(), this.#writer.alarm()]);
  }

  /** Copy-on-write for backups: call this before a write, so that any export in progress keeps the earlier state. */
  #copyStateForExports(): Promise<void> {
    return this.#snapshots.preserve(this.#services.db).catch(rethrowRedacted);
  }
}

// Cloudflare identifies a Durable Object by its exported class name, so existing deployments need the name `Courier`.
export { OutboxRelay as Courier } from "./platform/notify/relay.ts";

export default {
  fetch: app.fetch,
  email: (message, env) => handleMail(servicesOf(env), message).catch(rethrowRedacted),
  scheduled: (controller, env) => runCron(servicesOf(env), controller.scheduledTime, controller.cron),
} satisfies ExportedHandler<Env>;
