import { DurableObject } from "cloudflare:workers";
import { asc, eq, lte } from "drizzle-orm";
import { GrammyError } from "grammy/web";
import { logError, redactedRootCause } from "../../lib/errors.ts";
import { HOUR, MINUTE, SECOND, timestamp } from "../../lib/time.ts";
import { type Env, type Services, servicesOf } from "../config/env.ts";
import { rowidOf } from "../db/page.ts";
import { outbox } from "../db/schema/system.ts";
import { botApi } from "./bot.ts";
import { currentChatId, recordChatMigration, toButtonRows } from "./outbox.ts";

const MESSAGES_PER_ALARM = 20;

type OutboxMessage = typeof outbox.$inferSelect;

/**
 * The outbox relay. It sends queued messages to Telegram in order, one at a time. There is one instance, so nothing is
 * sent twice.
 */
export class OutboxRelay extends DurableObject<Env> {
  readonly #services: Services = servicesOf(this.env);

  async wake(): Promise<void> {
    await this.ctx.storage.setAlarm(Math.max(Date.now(), this.#rateLimitedUntil));
  }

  override async alarm(): Promise<void> {
    // The alarm is too early if `wake` set it just before Telegram rate-limited the bot.
    if (this.#rateLimitedUntil > Date.now()) return this.wake();
    const messages = await this.#services.db
      .select()
      .from(outbox)
      .where(lte(outbox.due_at, timestamp()))
      .orderBy(asc(outbox.due_at), asc(rowidOf(outbox)))
      .limit(MESSAGES_PER_ALARM);
    for (const message of messages) {
      const error = await this.#send(message);
      if (error && !(await this.#handleFailure(message, error))) return;
    }
    if (messages.length === MESSAGES_PER_ALARM) await this.wake();
  }

  /** When Telegram's retry_after period ends, in epoch milliseconds. It is stored under the key `quietUntil`. */
  get #rateLimitedUntil(): number {
    return this.ctx.storage.kv.get<number>("quietUntil") ?? 0;
  }

  async #send(message: OutboxMessage): Promise<Error | null> {
    const chatId = await currentChatId(this.#services);
    try {
      await botApi(this.env).sendMessage(chatId, message.html, {
        parse_mode: "HTML",
        link_preview_options: { is_disabled: true },
        ...(message.buttons.length > 0 && { reply_markup: { inline_keyboard: toButtonRows(message.buttons) } }),
      });
    } catch (error) {
      return error as Error;
    }
    this.ctx.storage.kv.delete("failures");
    // Keep the row, so that the message is not queued again, but delete the text, which may quote drafts.
    await this.#update(message, { due_at: null, sent_at: timestamp(), last_error: null, html: "" });
    return null;
  }

  /** Schedules the retry of a failed message. Returns true if later messages can still be sent now. */
  async #handleFailure(message: OutboxMessage, error: Error): Promise<boolean> {
    logError("A Telegram message could not be sent", error);
    await this.#update(message, { last_error: redactedRootCause(error) });
    const apiError = error instanceof GrammyError ? error : undefined;
    const { migrate_to_chat_id: newChatId, retry_after: retryAfterSeconds } = apiError?.parameters ?? {};

    if (newChatId) {
      await recordChatMigration(this.#services, newChatId);
      await this.wake();
    } else if (retryAfterSeconds) {
      this.ctx.storage.kv.put("quietUntil", Date.now() + retryAfterSeconds * SECOND);
      await this.wake();
    } else if (apiError?.error_code === 400 && !apiError.description.includes("chat not found")) {
      // Telegram rejected this message only, so postpone it and continue with the others.
      await this.#update(message, { due_at: timestamp(Date.now() + HOUR) });
      return true;
    } else if (!apiError || apiError.error_code >= 429) {
      // A network error, rate limit or server error: retry with exponential backoff.
      const failures = this.ctx.storage.kv.get<number>("failures") ?? 0;
      this.ctx.storage.kv.put("failures", failures + 1);
      await this.ctx.storage.setAlarm(Date.now() + Math.min(2 ** failures * SECOND, 10 * MINUTE));
    }
    // Any other error means a wrong token or a chat that the bot cannot post to. A person must fix that, so no alarm is
    // set, and the cron wakes the relay later.
    return false;
  }

  async #update({ id }: OutboxMessage, changes: Partial<OutboxMessage>): Promise<void> {
    await this.#services.db.update(outbox).set(changes).where(eq(outbox.id, id));
  }
}
