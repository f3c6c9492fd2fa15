import { rootCause } from "../lib/errors.ts";
import { SECOND } from "../lib/time.ts";

/** Why the server at `url` is not a healthy Whetstone, or null if it is one. */
export async function healthFault(url: string): Promise<string | null> {
  try {
    const response = await fetch(new URL("/health", url), { signal: AbortSignal.timeout(10 * SECOND) });
    const { status, detail } = Object(await response.json().catch(() => null)) as Record<string, string>;
    if (response.ok && status === "ok") return null;
    return detail ?? `${response.url} answered with status ${response.status}, and not as Whetstone does.`;
  } catch (error) {
    return `${url} could not be reached: ${rootCause(error)}`;
  }
}
