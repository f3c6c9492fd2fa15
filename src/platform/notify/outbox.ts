// Formats Telegram messages and queues them in the outbox table, from which relay.ts sends them.

import { eq } from "drizzle-orm";
import { logError } from "../../lib/errors.ts";
import { truncate } from "../../lib/text/strings.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { pagePaths } from "../config/pages.ts";
import type { Write } from "../db/client.ts";
import { chatMigrations, outbox } from "../db/schema/system.ts";
import { hasTelegram } from "./bot.ts";

export interface Button {
  text: string;
  /** The name of its handler in telegram/buttons.ts. */
  action: string;
  /**
   * The handler's argument, such as a proposal's id. `action` and `target` together must fit in 63 bytes, because
   * Telegram limits `callback_data` to 64.
   */
  target: string;
}

/** Rows of buttons, in Telegram's format. */
export type Keyboard = { text: string; callback_data: string }[][];

export function toKeyboard(rows: Button[][]): Keyboard {
  return rows.map((row) => row.map(({ text, action, target }) => ({ text, callback_data: `${action}:${target}` })));
}

/** Normalises either one row of buttons or a list of rows to a list of rows. */
export function toButtonRows<Item extends object>(buttons: Item[] | Item[][]): Item[][] {
  return buttons.every(Array.isArray) ? (buttons as Item[][]) : [buttons as Item[]];
}

/**
 * Returns the write that queues a message (a transactional outbox), at most once per `id`. Commit the write in the
 * same D1 batch as the change that the message reports. Then, unless you are in a job, call `wakeOutboxRelay`.
 *
 * @param page The dashboard page that the message links to, if PUBLIC_URL is set.
 * @param quotedProposalIds The proposals whose evidence the message quotes, so that an erasure can find the message.
 */
export function enqueue(
  { db, env }: Services,
  id: string,
  message: Html,
  buttons: Button[] | Button[][] = [],
  page: string = pagePaths.overview(),
  quotedProposalIds: string[] = [],
): Write[] {
  if (!hasTelegram(env)) return [];
  const url = URL.parse(page, env.PUBLIC_URL ?? "");
  const keyboard = toKeyboard(toButtonRows(buttons));
  const row = {
    id,
    due_at: timestamp(),
    quoted_proposals: quotedProposalIds,
    html: fitMessage(message, url ? html`\n<a href="${url.href}">Open in Whetstone</a>` : undefined),
    // A single row of buttons is stored as a flat array, because the previous release's relay, which may still be
    // running during a deploy, reads only that format.
    buttons: keyboard.length > 1 ? keyboard : keyboard.flat(),
  };
  return [db.insert(outbox).values(row).onConflictDoNothing()];
}

/** Starts sending the queued messages. If the relay cannot be reached now, the cron wakes it later. */
export async function wakeOutboxRelay({ env }: Services): Promise<void> {
  if (!hasTelegram(env)) return;
  // COURIER is the binding of the `OutboxRelay` Durable Object.
  const relay = env.COURIER.getByName("courier") as unknown as { wake(): Promise<void> };
  await relay.wake().catch((error: unknown) => logError("The outbox relay could not be woken yet", error));
}

/** Well-formed Telegram HTML. Build it with the `html` template, which escapes users' text. */
export interface Html {
  readonly markup: string;
}

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function markupOf(value: string | number | Html): string {
  return typeof value === "object" ? value.markup : String(value).replace(/[&<>]/g, (char) => ESCAPES[char] ?? char);
}

/** A template whose values are escaped, unless they are `Html` themselves. */
export function html(parts: TemplateStringsArray, ...values: (string | number | Html)[]): Html {
  return { markup: String.raw({ raw: parts }, ...values.map(markupOf)) };
}

/** Joins the parts with line breaks, skipping those that are false, null or undefined. */
export function lines(...parts: (Html | string | false | null | undefined)[]): Html {
  return { markup: parts.flatMap((part) => (part || part === "" ? [markupOf(part)] : [])).join("\n") };
}

/** Telegram's limit of 4,096 characters, minus room for a footer. */
const MAX_MESSAGE_LENGTH = 4050;

/** Telegram rejects longer messages, so an oversized one is stripped of markup and truncated. The footer stays. */
export function fitMessage({ markup }: Html, footer: Html = html``): string {
  const withoutTags = markup.replace(/<[^>]*>/g, "");
  const text = withoutTags.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  return (text.length <= MAX_MESSAGE_LENGTH ? markup : markupOf(truncate(text, MAX_MESSAGE_LENGTH))) + footer.markup;
}

/** The id of the chat that Whetstone posts to. It differs from TELEGRAM_CHAT_ID once a group becomes a supergroup. */
export async function currentChatId({ db, env }: Services): Promise<string> {
  const configured = env.TELEGRAM_CHAT_ID ?? "";
  const [migration] = await db.select().from(chatMigrations).where(eq(chatMigrations.from_id, configured));
  return migration?.to_id ?? configured;
}

/**
 * Whether this is the chat that Whetstone posts to. After a group becomes a supergroup, both of its ids match, because
 * earlier messages keep the old id.
 */
export async function isConfiguredChat(services: Services, chat: { id: number; username?: string }): Promise<boolean> {
  const names = [String(chat.id), ...(chat.username ? [`@${chat.username.toLowerCase()}`] : [])];
  const ownNames = [services.env.TELEGRAM_CHAT_ID ?? "", await currentChatId(services)];
  return ownNames.some((name) => names.includes(name.toLowerCase()));
}

/** Records the new id that Telegram gives a group when it migrates to a supergroup. */
export async function recordChatMigration({ db, env }: Services, toId: number): Promise<void> {
  const to_id = String(toId);
  await db
    .insert(chatMigrations)
    .values({ from_id: env.TELEGRAM_CHAT_ID ?? "", to_id })
    .onConflictDoUpdate({ target: chatMigrations.from_id, set: { to_id } });
}
