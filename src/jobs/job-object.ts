import { DurableObject } from "cloudflare:workers";
import { changeTitle, readTitle, type TitleApi } from "../arena/champion/keeper.ts";
import type { Title, TitleChange } from "../arena/champion/title.ts";
import type { Env } from "../env.ts";
import { rethrowSafely } from "../log.ts";
import type { RunnerApi } from "../runner/jobs.ts";
import { dumpState, loadState, type ObjectEntry, type ObjectStateApi } from "../runner/object-state.ts";
import { Runner } from "../runner/runner.ts";
import { servicesOf } from "../services.ts";
import { kinds } from "./kinds.ts";

/** One for each skill, and one for each job that has no skill. */
export class JobObject extends DurableObject<Env> implements RunnerApi, TitleApi, ObjectStateApi {
  readonly #runner = new Runner(this.ctx.storage, servicesOf(this.env), kinds);
  readonly #keeper = { ...servicesOf(this.env), storage: this.ctx.storage.kv };

  wake(id: string, kind: string): Promise<void> {
    return this.#runner.wake(id, kind);
  }

  answer(id: string, key: string, value: unknown): Promise<boolean> {
    return this.#runner.answer(id, key, value);
  }

  cancel(id: string, kind: string): Promise<void> {
    return this.#runner.cancel(id, kind);
  }

  watch(id: string, ms: number): Promise<void> {
    return this.#runner.watch(id, ms);
  }

  readTitle(): Promise<Title | undefined> {
    return readTitle(this.#keeper).catch(rethrowSafely);
  }

  changeTitle(change: TitleChange): Promise<Title> {
    return changeTitle(this.#keeper, change).catch(rethrowSafely);
  }

  async dump(after: number): ReturnType<ObjectStateApi["dump"]> {
    return dumpState(this.ctx.storage, after);
  }

  async load(entries: ObjectEntry[]): Promise<void> {
    loadState(this.ctx.storage, entries);
  }

  async forget(id: string): Promise<boolean> {
    return this.#runner.forget(id);
  }

  override alarm(): Promise<void> {
    return this.#runner.alarm();
  }
}
