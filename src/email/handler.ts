// The Worker's email handler. A person who sends a mail can Bcc a secret Whetstone address, and this stores that copy
// as a final.

import { findAddress } from "../drafts/finals/addresses.ts";
import { readMail } from "../drafts/finals/mail.ts";
import { receiveFinal } from "../drafts/finals/receive.ts";
import { ADMIN_OWNER } from "../drafts/ownership.ts";
import { Problem } from "../lib/errors.ts";
import type { Services } from "../platform/config/env.ts";

/** A rejected mail bounces to its sender with the reason. Server errors are thrown instead of causing a rejection. */
export async function handleMail(services: Services, message: ForwardableEmailMessage): Promise<void> {
  const address = await findAddress(services, message.to);
  if (!address) return message.setReject("This Whetstone address is unknown or revoked. Remove it from Bcc.");
  try {
    // Ignore the mail's Date header. The mail has only just been sent, so the time of arrival is more reliable than the
    // sender's clock.
    const { final } = await readMail(message.raw);
    // There is no final if the mail has no text, is marked as unsent, or is an automatic reply.
    if (!final) return;
    const draftFilter = { owner: address.app ?? ADMIN_OWNER, allowed_skills: null };
    await receiveFinal(services, { ...final, skill: address.skill }, draftFilter);
  } catch (error) {
    if (!(error instanceof Problem) || error.status >= 500) throw error;
    message.setReject(`Whetstone did not store its copy of your mail. ${error.message}`);
  }
}
