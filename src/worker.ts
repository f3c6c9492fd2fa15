import type { Env } from "./env.ts";
import { app } from "./http/app.ts";
import { sweep } from "./jobs/sweep.ts";
import { servicesOf } from "./services.ts";

export { JobObject } from "./jobs/job-object.ts";
export { Courier } from "./notify/courier.ts";

export default {
  fetch: app.fetch,
  scheduled: (controller, env) => sweep(servicesOf(env), controller.scheduledTime, controller.cron),
} satisfies ExportedHandler<Env>;
