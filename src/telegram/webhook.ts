// Handles updates from Telegram: button presses, the /pending command, and a group's migration to a supergroup.

import { eq, lt } from "drizzle-orm";
import type { MessageEntity } from "grammy/types";
import { GrammyError } from "grammy/web";
import { z } from "zod";
import { logError, Problem } from "../lib/errors.ts";
import { truncate } from "../lib/text/strings.ts";
import { DAY, timestamp } from "../lib/time.ts";
import { matchesSecret } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { pagePaths } from "../platform/config/pages.ts";
import { commit } from "../platform/db/client.ts";
import { telegramUpdates } from "../platform/db/schema/system.ts";
import { botApi, hasTelegram } from "../platform/notify/bot.ts";
import {
  currentChatId,
  enqueue,
  isConfiguredChat,
  lines,
  recordChatMigration,
  wakeOutboxRelay,
} from "../platform/notify/outbox.ts";
import { repeatReviewRequestWrites, reviewListWrites } from "../skills/proposals/messages.ts";
import { countPending, listProposals } from "../skills/proposals/proposal.ts";
import { withStalenessWarnings } from "../skills/proposals/staleness.ts";
import { type ButtonReply, pressButton } from "./buttons.ts";

/**
 * How long a handled update's id is remembered. Telegram stops resending an update after a day, and may reuse its id
 * after a week.
 */
const UPDATE_ID_TTL = 2 * DAY;
const MAX_PENDING_PROPOSALS_SHOWN = 10;
const MAX_CALLBACK_ANSWER_LENGTH = 200;
const MAX_MESSAGE_LENGTH = 4096;

const messageSchema = z.object({
  message_id: z.number(),
  chat: z.object({ id: z.number(), type: z.string().optional(), username: z.string().optional() }),
  from: z.object({ id: z.number() }).optional(),
  sender_chat: z.object({ id: z.number() }).optional(),
  text: z.string().optional(),
  entities: z.array(z.looseObject({ offset: z.int(), length: z.int() })).optional(),
  reply_markup: z
    .object({
      inline_keyboard: z.array(z.array(z.object({ text: z.string(), callback_data: z.string().default("") }))),
    })
    .optional(),
  migrate_to_chat_id: z.number().optional(),
  migrate_from_chat_id: z.number().optional(),
});
const callbackQuerySchema = z.object({
  id: z.string(),
  from: z.object({ id: z.number(), username: z.string().optional() }),
  message: messageSchema,
  data: z.string(),
});
const updateSchema = z.object({
  update_id: z.int(),
  message: messageSchema.optional(),
  callback_query: callbackQuerySchema.optional(),
});

type Message = z.infer<typeof messageSchema>;
type Entities = MessageEntity[] | undefined;
type CallbackQuery = z.infer<typeof callbackQuerySchema>;

/** Responds with 200 to every update that Telegram need not resend, including irrelevant ones. */
export async function handleWebhook(services: Services, request: Request): Promise<Response> {
  const { env, db } = services;
  const secret = request.headers.get("x-telegram-bot-api-secret-token") ?? undefined;
  if (!hasTelegram(env) || !matchesSecret(secret, env.TELEGRAM_WEBHOOK_SECRET)) {
    throw new Problem("unauthorized", "The webhook's secret token is missing or wrong.");
  }
  const { data: update } = updateSchema.safeParse(await request.json().catch(() => null));
  const chat = (update?.callback_query?.message ?? update?.message)?.chat;
  if (!update || !chat) return new Response();
  if (update.message) await followChatMigration(services, update.message);
  if (!(await isConfiguredChat(services, chat))) {
    if (update.callback_query)
      await answerCallback(services, update.callback_query.id, "This chat is not authorised to make decisions.");
    return new Response();
  }

  await db.delete(telegramUpdates).where(lt(telegramUpdates.handled_at, timestamp(Date.now() - UPDATE_ID_TTL)));
  if ((await db.$count(telegramUpdates, eq(telegramUpdates.id, update.update_id))) > 0) return new Response();
  if (update.callback_query) await handleCallbackQuery(services, update.callback_query);
  else if (update.message) await handleCommand(services, update.message, update.update_id);
  // Record the update only after handling it, so that it is handled again if Telegram resends it after a crash. That is
  // safe, because every action is idempotent.
  await db.insert(telegramUpdates).values({ id: update.update_id, handled_at: timestamp() }).onConflictDoNothing();
  await wakeOutboxRelay(services);
  return new Response();
}

/**
 * When a group becomes a supergroup, Telegram posts a message in both the old chat and the new chat. Either message may
 * arrive first.
 */
async function followChatMigration(services: Services, message: Message): Promise<void> {
  const { chat, migrate_from_chat_id: fromId = chat.id, migrate_to_chat_id: toId = chat.id } = message;
  if (fromId !== toId && (await isConfiguredChat(services, { id: fromId }))) await recordChatMigration(services, toId);
}

async function handleCommand(services: Services, message: Message, updateId: number): Promise<void> {
  if (!/^\/pending\b/.test(message.text ?? "")) return;
  const sender = { chat: message.chat, userId: message.from?.id, senderChatId: message.sender_chat?.id };
  if (await isAuthorized(services, sender).catch(logTelegramError)) await resendPending(services, updateId);
}

async function handleCallbackQuery(services: Services, { id, from, message, data }: CallbackQuery): Promise<void> {
  // Undefined if the chat's administrators could not be fetched.
  const isAllowed = await isAuthorized(services, { chat: message.chat, userId: from.id }).catch(logTelegramError);
  if (!isAllowed) {
    const lookupFailure = "Telegram did not list this chat's administrators, so nothing was changed. Press again.";
    const refusal = isAllowed === false ? "Only an administrator of this chat can decide." : lookupFailure;
    return answerCallback(services, id, refusal, true);
  }
  try {
    const [author, keyboard] = [`telegram:${from.username ?? from.id}`, message.reply_markup?.inline_keyboard ?? []];
    await showReply(services, id, message, await pressButton(services, data, { author, keyboard }));
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    await answerCallback(services, id, error.message, true);
  }
}

async function showReply(services: Services, queryId: string, message: Message, reply: ButtonReply): Promise<void> {
  const api = botApi(services.env);
  const { chat, message_id } = message;
  const { kind, notice, keyboard = [] } = reply;
  // Telegram removes a message's buttons if the edit request has no keyboard.
  const markup = keyboard.length > 0 ? { reply_markup: { inline_keyboard: keyboard } } : {};
  if (kind === "decision") {
    await answerCallback(services, queryId, notice);
    const addition = `\n\n${truncate(notice, 300)}`;
    const originalText = truncate(message.text ?? "", MAX_MESSAGE_LENGTH - addition.length);
    const entities = message.entities?.filter(
      ({ offset, length }) => offset + length <= originalText.length,
    ) as Entities;
    const text = (originalText + addition).trim();
    await api.editMessageText(chat.id, message_id, text, { ...markup, entities }).catch(logTelegramError);
    return;
  }
  const wasUpdated = await api.editMessageReplyMarkup(chat.id, message_id, markup).catch((error: Error) => {
    // A double tap sends the same buttons twice. Telegram refuses the second request, but the buttons are correct, so
    // that counts as success. The error has no distinct code, so it is recognised by its text.
    return (error instanceof GrammyError && error.description.includes("not modified")) || logTelegramError(error);
  });
  const failure = "Telegram did not update the buttons, and nothing was changed. Check them and press again.";
  await answerCallback(services, queryId, wasUpdated ? notice : failure, kind === "warning" || !wasUpdated);
}

async function answerCallback({ env }: Services, queryId: string, text: string, isAlert = false): Promise<void> {
  await botApi(env)
    .answerCallbackQuery(queryId, { text: truncate(text, MAX_CALLBACK_ANSWER_LENGTH), show_alert: isAlert })
    .catch(logTelegramError);
}

/**
 * A failed call to Telegram must not fail the webhook request, because Telegram would then resend the update and hold
 * back later ones.
 */
function logTelegramError(error: Error): undefined {
  logError("A call to Telegram failed", error);
}

async function resendPending(services: Services, updateId: number): Promise<void> {
  const { items } = await listProposals(services, { status: "pending", limit: MAX_PENDING_PROPOSALS_SHOWN });
  const count = await countPending(services);
  const heading =
    count === 0 ? "No proposals need review." : `Proposals to review: ${count}. Showing the newest ${items.length}.`;
  const writes = enqueue(services, `pending:${updateId}`, lines(heading), [], pagePaths.proposals());
  for (const proposal of items) {
    const proposalWithWarnings = await withStalenessWarnings(services, proposal);
    writes.push(...(await repeatReviewRequestWrites(services, proposalWithWarnings, `${proposal.id}:${updateId}`)));
  }
  await commit(services.db, [...writes, ...(await reviewListWrites(services, `pending:${updateId}`))]);
}

interface Sender {
  chat: { id: number; type?: string };
  userId?: number;
  /**
   * Set if the message was sent on behalf of a chat. Only an administrator can send a message on behalf of the group
   * itself.
   */
  senderChatId?: number;
}

/**
 * Whether a sender in the configured chat may make decisions. In a group or channel anyone can press a button, so only
 * administrators are authorised. Throws if Telegram does not return the list of administrators.
 */
async function isAuthorized(services: Services, { chat, userId, senderChatId }: Sender): Promise<boolean> {
  // Groups and channels have negative ids.
  const isPrivate = chat.type ? chat.type === "private" : chat.id > 0;
  if (isPrivate || senderChatId === chat.id) return true;
  return (await findAdministrators(services)).some((id) => id === userId);
}

/**
 * The user ids of the chat's administrators. Telegram's getChatMember could check a single user, but is only guaranteed
 * to work if the bot is itself an administrator.
 */
async function findAdministrators(services: Services): Promise<number[]> {
  const api = botApi(services.env);
  const members = await api.getChatAdministrators(await currentChatId(services)).catch(async (error: unknown) => {
    const newChatId = error instanceof GrammyError && error.parameters.migrate_to_chat_id;
    if (!newChatId) throw error;
    await recordChatMigration(services, newChatId);
    return api.getChatAdministrators(newChatId);
  });
  return members.map(({ user }) => user.id);
}
