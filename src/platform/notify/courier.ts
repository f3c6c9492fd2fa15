import { DurableObject } from "cloudflare:workers";
import { asc, eq, lte } from "drizzle-orm";
import { GrammyError } from "grammy/web";
import { logError, rootCause } from "../../lib/errors.ts";
import { HOUR, MINUTE, SECOND, timestamp } from "../../lib/time.ts";
import { type Env, type Services, servicesOf } from "../config/env.ts";
import { rowidOf } from "../db/page.ts";
import { outbox } from "../db/schema/system.ts";
import { botApi } from "./bot.ts";
import { currentChatId, moveChat } from "./outbox.ts";

const MESSAGES_AN_ALARM = 20;

type Message = typeof outbox.$inferSelect;

/** Sends the outbox to Telegram, one message at a time and in order. There is one courier, so none goes out twice. */
export class Courier extends DurableObject<Env> {
  readonly #services: Services = servicesOf(this.env);

  async wake(): Promise<void> {
    await this.ctx.storage.setAlarm(Math.max(Date.now(), this.#quietUntil));
  }

  override async alarm(): Promise<void> {
    // A wake-up that came while Telegram was saying "wait" has set this alarm too early.
    if (this.#quietUntil > Date.now()) return this.wake();
    const messages = await this.#services.db
      .select()
      .from(outbox)
      .where(lte(outbox.due_at, timestamp()))
      .orderBy(asc(outbox.due_at), asc(rowidOf(outbox)))
      .limit(MESSAGES_AN_ALARM);
    for (const message of messages) {
      const error = await this.#send(message);
      if (error && !(await this.#recover(message, error))) return;
    }
    if (messages.length === MESSAGES_AN_ALARM) await this.wake();
  }

  get #quietUntil(): number {
    return this.ctx.storage.kv.get<number>("quietUntil") ?? 0;
  }

  async #send(message: Message): Promise<Error | null> {
    const chatId = await currentChatId(this.#services);
    try {
      await botApi(this.env).sendMessage(chatId, message.html, {
        parse_mode: "HTML",
        link_preview_options: { is_disabled: true },
        ...(message.buttons.length > 0 && { reply_markup: { inline_keyboard: [message.buttons] } }),
      });
    } catch (error) {
      return error as Error;
    }
    this.ctx.storage.kv.delete("failures");
    // The id stays so that the message is not queued again; its text may hold excerpts, and goes.
    await this.#update(message, { due_at: null, sent_at: timestamp(), last_error: null, html: "" });
    return null;
  }

  /** Arranges the next try of a message that failed. True if the messages behind it can still go now. */
  async #recover(message: Message, error: Error): Promise<boolean> {
    logError("Telegram did not take a message", error);
    await this.#update(message, { last_error: rootCause(error) });
    const refusal = error instanceof GrammyError ? error : undefined;
    const { migrate_to_chat_id: newChatId, retry_after: seconds } = refusal?.parameters ?? {};

    if (newChatId) {
      await moveChat(this.#services, newChatId);
      await this.wake();
    } else if (seconds) {
      this.ctx.storage.kv.put("quietUntil", Date.now() + seconds * SECOND);
      await this.wake();
    } else if (refusal?.error_code === 400 && !refusal.description.includes("chat not found")) {
      await this.#update(message, { due_at: timestamp(Date.now() + HOUR) });
      return true;
    } else if (!refusal || refusal.error_code >= 429) {
      const failures = this.ctx.storage.kv.get<number>("failures") ?? 0;
      this.ctx.storage.kv.put("failures", failures + 1);
      await this.ctx.storage.setAlarm(Date.now() + Math.min(2 ** failures * SECOND, 10 * MINUTE));
    }
    // Anything else is a wrong token or a closed chat. A person must mend that, and the sweep asks again.
    return false;
  }

  async #update({ id }: Message, changes: Partial<Message>): Promise<void> {
    await this.#services.db.update(outbox).set(changes).where(eq(outbox.id, id));
  }
}
