import { logError } from "../../lib/errors.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { pages } from "../config/pages.ts";
import type { Write } from "../db/client.ts";
import { outbox } from "../db/schema/telegram.ts";
import { hasTelegram } from "./bot.ts";
import { fitMessage, type Html, html } from "./html.ts";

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
