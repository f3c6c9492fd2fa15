import { eq, lt } from "drizzle-orm";
import { GrammyError } from "grammy/web";
import { z } from "zod";
import { NEW_STRATEGY_ACTION, resumeByButton } from "../features/optimize/resume.ts";
import { logError, Problem } from "../lib/errors.ts";
import { truncate } from "../lib/text/strings.ts";
import { DAY, timestamp } from "../lib/time.ts";
import { matchesSecret } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { pages } from "../platform/config/pages.ts";
import { commit } from "../platform/db/client.ts";
import { telegramUpdates } from "../platform/db/schema/system.ts";
import { botApi, hasTelegram } from "../platform/notify/bot.ts";
import { currentChatId, enqueue, isOwnChat, lines, moveChat, wakeOutboxRelay } from "../platform/notify/outbox.ts";
import { layerName, layerTitle } from "../skills/layers.ts";
import { approveProposal, rejectProposal, undoVersion } from "../skills/proposals/decide.ts";
import { decideProposals, describeBatch } from "../skills/proposals/decide-many.ts";
import { batchTarget, MAX_BATCH, reviewRequestWrites } from "../skills/proposals/messages.ts";
import { countPending, listProposals, type Proposal, requireProposal } from "../skills/proposals/proposal.ts";
import { withStaleness } from "../skills/proposals/staleness.ts";
import { readSettings } from "../skills/settings.ts";

/** Telegram stops resending after a day, and may use an id again after a week. */
const UPDATE_ID_TTL = 2 * DAY;
const MAX_RESENT_PROPOSALS = 10;
const MAX_ANSWER_LENGTH = 200;

const messageSchema = z.object({
  message_id: z.number(),
  chat: z.object({ id: z.number(), type: z.string().optional(), username: z.string().optional() }),
  from: z.object({ id: z.number() }).optional(),
  sender_chat: z.object({ id: z.number() }).optional(),
  text: z.string().optional(),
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
  if (update.message) await followMigration(services, update.message);
  if (!(await isOwnChat(services, chat))) {
    if (update.callback_query)
      await answerCallback(services, update.callback_query.id, "This chat is not authorised to make decisions.");
    return new Response();
  }

  await db.delete(telegramUpdates).where(lt(telegramUpdates.handled_at, timestamp(Date.now() - UPDATE_ID_TTL)));
  if ((await db.$count(telegramUpdates, eq(telegramUpdates.id, update.update_id))) > 0) return new Response();
  if (update.callback_query) await handleCallbackQuery(services, update.callback_query);
  else if (update.message) await handleCommand(services, update.message, update.update_id);
  // Recorded last: after a crash Telegram resends the update, and every action is idempotent.
  await db.insert(telegramUpdates).values({ id: update.update_id, handled_at: timestamp() }).onConflictDoNothing();
  await wakeOutboxRelay(services);
  return new Response();
}

/** When a group becomes a supergroup, Telegram posts a message in each. Either may come first. */
async function followMigration(services: Services, message: Message): Promise<void> {
  const { chat, migrate_from_chat_id: fromId = chat.id, migrate_to_chat_id: toId = chat.id } = message;
  if (fromId !== toId && (await isOwnChat(services, { id: fromId }))) await moveChat(services, toId);
}

async function handleCommand(services: Services, message: Message, updateId: number): Promise<void> {
  if (!/^\/pending\b/.test(message.text ?? "")) return;
  const sender = { chat: message.chat, userId: message.from?.id, senderChatId: message.sender_chat?.id };
  if (await isAuthorized(services, sender).catch(logTelegramError)) await resendPending(services, updateId);
}

async function handleCallbackQuery(services: Services, { id, from, message, data }: CallbackQuery): Promise<void> {
  const isAllowed = await isAuthorized(services, { chat: message.chat, userId: from.id }).catch(logTelegramError);
  if (!isAllowed) {
    const unchecked = "Telegram did not list this chat's administrators, so nothing was changed. Press again.";
    const refusal = isAllowed === false ? "Only an administrator of this chat can decide." : unchecked;
    return answerCallback(services, id, refusal, true);
  }
  const [action = "", ...target] = data.split(":");
  const handler = Object.hasOwn(BUTTON_HANDLERS, action) ? BUTTON_HANDLERS[action] : undefined;
  if (!handler) return answerCallback(services, id, "Whetstone does not know this button.");
  try {
    const confirmation = await handler(services, target.join(":"), `telegram:${from.username ?? from.id}`);
    await answerCallback(services, id, confirmation);
    // Editing a message without a keyboard takes its buttons away.
    const text = `${truncate(message.text ?? "", 3700)}\n\n${truncate(confirmation, 300)}`.trim();
    await botApi(services.env).editMessageText(message.chat.id, message.message_id, text).catch(logTelegramError);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    await answerCallback(services, id, error.message, true);
  }
}

async function answerCallback({ env }: Services, id: string, text: string, isAlert = false): Promise<void> {
  await botApi(env)
    .answerCallbackQuery(id, { text: truncate(text, MAX_ANSWER_LENGTH), show_alert: isAlert })
    .catch(logTelegramError);
}

/** A failed call to Telegram must not fail the update, which would be resent and block later updates. */
function logTelegramError(error: Error): undefined {
  logError("A call to Telegram failed", error);
}

async function resendPending(services: Services, updateId: number): Promise<void> {
  const { items } = await listProposals(services, { status: "pending", limit: MAX_RESENT_PROPOSALS });
  const count = await countPending(services);
  const heading =
    count === 0 ? "No proposals need review." : `Proposals to review: ${count}. Showing the newest ${items.length}.`;
  const writes = enqueue(services, `pending:${updateId}`, lines(heading), [], pages.proposals());
  for (const proposal of items) {
    const settings = await readSettings(services, proposal.skill);
    writes.push(
      ...reviewRequestWrites(
        services,
        proposal,
        settings,
        `${proposal.id}:${updateId}`,
        await withStaleness(services, proposal),
      ),
    );
  }
  await commit(services.db, writes);
}

interface Sender {
  chat: { id: number; type?: string };
  userId?: number;
  /** The chat in whose name a message was sent. Only an administrator can write in a group's own name. */
  senderChatId?: number;
}

/**
 * Whether a sender in Whetstone's chat may make decisions. In a group or channel anyone can press a button, so only
 * administrators may. Throws if Telegram does not return the list of administrators.
 */
async function isAuthorized(services: Services, { chat, userId, senderChatId }: Sender): Promise<boolean> {
  // Groups and channels have negative ids.
  const isPrivate = chat.type ? chat.type === "private" : chat.id > 0;
  if (isPrivate || senderChatId === chat.id) return true;
  return (await findAdministrators(services)).some((id) => id === userId);
}

/** Avoids getChatMember, which is only guaranteed to work if the bot is an administrator itself. */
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

/** Performs a button's action and returns a confirmation. It must be idempotent. */
type ButtonHandler = (services: Services, target: string, author: string) => Promise<string>;

function describeApproval(proposal: Proposal): string {
  return `Approved by ${proposal.decided_by}. It is in version ${proposal.version} of ${layerTitle(proposal)}.`;
}

/** Decides the proposals that a message listed, unless one of them has been decided since. */
function decideBatch(status: "approved" | "rejected"): ButtonHandler {
  return async (services, target, author) => {
    const newest = await requireProposal(services, target.split(":")[0] ?? "");
    const { items } = await listProposals(services, { skill: newest.skill, status: "pending", limit: 10 * MAX_BATCH });
    const older = items.slice(items.findIndex(({ id }) => id === newest.id));
    const prefixes = older.slice(0, MAX_BATCH).map((_, index) => older.slice(0, index + 1));
    const ids = prefixes.find((batch) => batchTarget(batch) === target)?.map(({ id }) => id);
    if (!ids)
      throw new Problem("invalid_state", "Some of these have been decided since. Send /pending to see the rest.");
    return describeBatch(await decideProposals(services, ids, status, { author }), ids.length);
  };
}

/** Keyed by the `action` of a button in the outbox. */
const BUTTON_HANDLERS: Record<string, ButtonHandler> = {
  async approve(services, id, author) {
    const proposal = await withStaleness(services, await requireProposal(services, id));
    if (!proposal.needs_force) {
      return [describeApproval(await approveProposal(services, id, { author })), ...proposal.warnings].join(" ");
    }
    const settings = await readSettings(services, proposal.skill);
    await commit(services.db, reviewRequestWrites(services, proposal, settings, `${id}:stale`, proposal));
    return "Not approved yet: another run's result has gone live since this was tested. See the new message.";
  },
  force: async (services, id, author) => describeApproval(await approveProposal(services, id, { author, force: true })),
  async reject(services, id, author) {
    const { decided_by } = await rejectProposal(services, id, { author });
    return `Rejected by ${decided_by}. It will not be proposed again.`;
  },
  approve_all: decideBatch("approved"),
  reject_all: decideBatch("rejected"),
  resume: (services, target) => resumeByButton(services, target, "same"),
  [NEW_STRATEGY_ACTION]: (services, target) => resumeByButton(services, target, "new"),
  async undo(services, id, author) {
    const { skill, layer, version } = await requireProposal(services, id);
    const live = await undoVersion(services, layerName(skill, layer), version ?? 0, { author });
    return `Undone. Version ${live.version} of ${layerTitle({ skill, layer })} is live, and this will not be proposed again.`;
  },
};
