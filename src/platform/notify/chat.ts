import { eq } from "drizzle-orm";
import type { Services } from "../config/env.ts";
import { chatMoves } from "../db/schema/telegram.ts";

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
