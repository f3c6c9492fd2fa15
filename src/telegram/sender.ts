import { GrammyError } from "grammy/web";
import type { Services } from "../platform/config/env.ts";
import { botApi } from "../platform/notify/bot.ts";
import { currentChatId, moveChat } from "../platform/notify/chat.ts";

export interface Sender {
  chat: { id: number; type?: string };
  userId?: number;
  /** The chat in whose name a message was sent. Only an administrator can write in a group's own name. */
  senderChatId?: number;
}

/**
 * Whether a sender in Whetstone's chat may decide: the person in a private chat, or an administrator of a group or
 * channel, where anyone who can see a button can press it. Throws if Telegram does not say who those are.
 */
export async function mayDecide(services: Services, { chat, userId, senderChatId }: Sender): Promise<boolean> {
  // Groups and channels have negative ids.
  const isPrivate = chat.type ? chat.type === "private" : chat.id > 0;
  if (isPrivate || senderChatId === chat.id) return true;
  return (await findAdministrators(services)).some((id) => id === userId);
}

/** Not getChatMember, which is only guaranteed to work for a bot that is an administrator itself. */
async function findAdministrators(services: Services): Promise<number[]> {
  const api = botApi(services.env);
  const members = await api.getChatAdministrators(await currentChatId(services)).catch(async (error: unknown) => {
    const newChatId = error instanceof GrammyError && error.parameters.migrate_to_chat_id;
    if (!newChatId) throw error;
    await moveChat(services, newChatId);
    return api.getChatAdministrators(newChatId);
  });
  return members.map(({ user }) => user.id);
}
