import { eq } from "drizzle-orm";
import { logError } from "../../lib/errors.ts";
import { truncate } from "../../lib/text/strings.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { pages } from "../config/pages.ts";
import type { Write } from "../db/client.ts";
import { chatMoves, outbox } from "../db/schema/system.ts";
import { hasTelegram } from "./bot.ts";

export interface Button {
  text: string;
  /** Names the handler in telegram/buttons.ts. */
  action: string;
  /** With the action, at most 63 bytes. */
  target: string;
}

/**
 * The write that queues a message, to go in the same batch as what it tells of. One `id` is queued once.
 * It links to the dashboard's `page` where PUBLIC_URL is set.
 * If it shows people's words from proposals, name those, so that an erasure can withdraw it.
 * Call `wakeCourier` after the batch; for a job, the runner does.
 */
export function enqueue(
  { db, env }: Services,
  id: string,
  message: Html,
  buttons: Button[] = [],
  page: string = pages.overview(),
  quoted_proposals: string[] = [],
): Write[] {
  if (!hasTelegram(env)) return [];
  const url = URL.parse(page, env.PUBLIC_URL ?? "");
  const row = {
    id,
    due_at: timestamp(),
    quoted_proposals,
    html: fitMessage(message, url ? html`\n<a href="${url.href}">Open in Whetstone</a>` : undefined),
    buttons: buttons.map(({ text, action, target }) => ({ text, callback_data: `${action}:${target}` })),
  };
  return [db.insert(outbox).values(row).onConflictDoNothing()];
}

/** Has the queued messages sent. If the courier cannot be reached now, the sweep wakes it later. */
export async function wakeCourier({ env }: Services): Promise<void> {
  if (!hasTelegram(env)) return;
  const courier = env.COURIER.getByName("courier") as unknown as { wake(): Promise<void> };
  await courier.wake().catch((error: unknown) => logError("The courier could not be woken yet", error));
}

/** Telegram's HTML, known to be well formed. Only `html` makes it, so users' text stays text. */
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

/** One line for each part that is there. */
export function lines(...parts: (Html | string | false | null | undefined)[]): Html {
  return { markup: parts.flatMap((part) => (part || part === "" ? [markupOf(part)] : [])).join("\n") };
}

/** Telegram's 4,096 characters, less room for a footer. */
const MAX_MESSAGE_LENGTH = 4050;

/** Telegram refuses a longer message, so one that is too long loses its markup and its end, but not its footer. */
export function fitMessage({ markup }: Html, footer: Html = html``): string {
  const escaped = markup.replace(/<[^>]*>/g, "");
  const text = escaped.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  return (text.length <= MAX_MESSAGE_LENGTH ? markup : markupOf(truncate(text, MAX_MESSAGE_LENGTH))) + footer.markup;
}

/** The chat that Whetstone talks to, which differs from the setting once a group has become a supergroup. */
export async function currentChatId({ db, env }: Services): Promise<string> {
  const configured = env.TELEGRAM_CHAT_ID ?? "";
  const [move] = await db.select().from(chatMoves).where(eq(chatMoves.from_id, configured));
  return move?.to_id ?? configured;
}

/** Whether this is Whetstone's chat, under its configured id or its new one. Old messages keep the old id. */
export async function isOwnChat(services: Services, chat: { id: number; username?: string }): Promise<boolean> {
  const names = [String(chat.id), ...(chat.username ? [`@${chat.username.toLowerCase()}`] : [])];
  const own = [services.env.TELEGRAM_CHAT_ID ?? "", await currentChatId(services)];
  return own.some((name) => names.includes(name.toLowerCase()));
}

export async function moveChat({ db, env }: Services, toId: number): Promise<void> {
  const to_id = String(toId);
  await db
    .insert(chatMoves)
    .values({ from_id: env.TELEGRAM_CHAT_ID ?? "", to_id })
    .onConflictDoUpdate({ target: chatMoves.from_id, set: { to_id } });
}
