import { eq, lt } from "drizzle-orm";
import { z } from "zod";
import { matchesSecret } from "../access/caller.ts";
import { commit } from "../db/client.ts";
import { telegramUpdates } from "../db/schema/telegram.ts";
import { botApi, hasTelegram } from "../notify/bot.ts";
import { currentChatId } from "../notify/chat.ts";
import { lines } from "../notify/html.ts";
import { enqueue, wakeCourier } from "../notify/outbox.ts";
import { pages } from "../pages.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { askAbout } from "../skills/proposals/messages.ts";
import { countPending, listProposals } from "../skills/proposals/proposal.ts";
import { readSettings } from "../skills/settings.ts";
import { clip } from "../text/clip.ts";
import { DAY, timestamp } from "../time.ts";
import { buttons } from "./buttons.ts";

/** Telegram stops resending after a day, and may use an id again after a week. */
const REMEMBER_UPDATES_FOR = 2 * DAY;
const PROPOSALS_RESENT = 10;
const MAX_ANSWER_LENGTH = 200;

const messageShape = z.object({
  message_id: z.number(),
  chat: z.object({ id: z.number(), username: z.string().optional() }),
  text: z.string().optional(),
});
const pressShape = z.object({
  id: z.string(),
  from: z.object({ id: z.number(), username: z.string().optional() }),
  message: messageShape,
  data: z.string(),
});
const updateShape = z.object({
  update_id: z.int(),
  message: messageShape.optional(),
  callback_query: pressShape.optional(),
});

/** Answers 200 to whatever Telegram need not send again, which includes updates that mean nothing here. */
export async function handleWebhook(services: Services, request: Request): Promise<Response> {
  const { env, db } = services;
  const secret = request.headers.get("x-telegram-bot-api-secret-token") ?? undefined;
  if (!hasTelegram(env) || !matchesSecret(secret, env.TELEGRAM_WEBHOOK_SECRET)) {
    throw new Problem(401, "The webhook's secret token is missing or wrong.");
  }
  const { data: update } = updateShape.safeParse(await request.json().catch(() => null));
  const chat = (update?.callback_query?.message ?? update?.message)?.chat;
  if (!update || !chat) return new Response();
  if (![String(chat.id), `@${chat.username}`].includes(await currentChatId(services))) {
    if (update.callback_query) await answerPress(services, update.callback_query.id, "This chat may not decide.");
    return new Response();
  }

  await db.delete(telegramUpdates).where(lt(telegramUpdates.handled_at, timestamp(Date.now() - REMEMBER_UPDATES_FOR)));
  if ((await db.$count(telegramUpdates, eq(telegramUpdates.id, update.update_id))) > 0) return new Response();
  if (update.callback_query) await handlePress(services, update.callback_query);
  else if (/^\/pending\b/.test(update.message?.text ?? "")) await resendPending(services, update.update_id);
  // Noted last: after a crash Telegram sends the update again, and every action is safe to repeat.
  await db.insert(telegramUpdates).values({ id: update.update_id, handled_at: timestamp() }).onConflictDoNothing();
  await wakeCourier(services);
  return new Response();
}

async function handlePress(services: Services, { id, from, message, data }: z.infer<typeof pressShape>): Promise<void> {
  const [action = "", ...target] = data.split(":");
  const handler = Object.hasOwn(buttons, action) ? buttons[action] : undefined;
  if (!handler) return answerPress(services, id, "Whetstone does not know this button.");
  try {
    const outcome = await handler(services, target.join(":"), `telegram:${from.username ?? from.id}`);
    await answerPress(services, id, outcome);
    // Editing a message without a keyboard takes its buttons away.
    const text = `${clip(message.text ?? "", 3700)}\n\n${clip(outcome, 300)}`.trim();
    await botApi(services.env).editMessageText(message.chat.id, message.message_id, text).catch(warn);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    await answerPress(services, id, error.message, true);
  }
}

async function answerPress({ env }: Services, id: string, text: string, isAlert = false): Promise<void> {
  await botApi(env)
    .answerCallbackQuery(id, { text: clip(text, MAX_ANSWER_LENGTH), show_alert: isAlert })
    .catch(warn);
}

/** The decision is stored by now, so a late or lost acknowledgement must not fail the update. */
function warn(error: Error): void {
  console.warn(`Telegram did not take an answer: ${error.message}`);
}

async function resendPending(services: Services, updateId: number): Promise<void> {
  const { items } = await listProposals(services, { status: "pending", limit: PROPOSALS_RESENT });
  const count = await countPending(services);
  const heading =
    count === 0 ? "Nothing waits for you." : `Waiting for you: ${count}. The newest ${items.length} follow.`;
  const writes = enqueue(services, `pending:${updateId}`, lines(heading), [], pages.proposals());
  for (const proposal of items) {
    const settings = await readSettings(services, proposal.skill);
    writes.push(...askAbout(services, proposal, settings, `${proposal.id}:${updateId}`));
  }
  await commit(services.db, writes);
}
