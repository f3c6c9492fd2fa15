// Streams a whole backup as one HTTP response.

import { logError } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { closeSnapshot } from "../../platform/db/snapshot.ts";
import { durableObjectByName } from "../../platform/jobs/jobs.ts";
import { exportPage } from "./export.ts";
import { type BackupPage, serializeBackup } from "./file.ts";

/**
 * One Worker request may make only 1,000 D1 queries. Each call to a Durable Object gets a separate quota, so the pages
 * are read through a Durable Object.
 */
export interface ExportRpc {
  exportPage(cursor: string): Promise<BackupPage>;
}

/** Throws if the export cannot begin. A later error aborts the stream, so that the download fails visibly. */
export async function streamBackup(services: Services): Promise<ReadableStream<Uint8Array>> {
  const firstPage = await exportPage(services, {});
  const pageTexts = serializeBackup(async (cursor) =>
    cursor ? durableObjectByName<ExportRpc>(services.env, "export").exportPage(cursor) : firstPage,
  );
  const encoder = new TextEncoder();
  return new ReadableStream({
    async pull(controller) {
      try {
        for (;;) {
          const { done, value } = await pageTexts.next();
          if (done) return controller.close();
          // A stream does not pull again until a chunk has been enqueued, so skip empty pages.
          if (value) return controller.enqueue(encoder.encode(value));
        }
      } catch (error) {
        logError("The download of a backup failed", error);
        throw error;
      }
    },
    async cancel() {
      const [firstRecord] = firstPage.items;
      if (firstRecord?.type === "begin") await closeSnapshot(services, firstRecord.id);
    },
  });
}
