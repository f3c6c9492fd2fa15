// The schema of the records that make up a backup.

import { z } from "zod";

/** Increase this when a release can no longer read older backups unchanged. */
export const BACKUP_FORMAT = 1;
export const MAX_RECORDS_PER_BATCH = 500;

const columnValue = z.union([z.string(), z.number(), z.null()]);
/** One row of a job's journal. A large step result is split into numbered parts. */
const journalPart = z.strictObject({
  job_id: z.string(),
  key: z.string(),
  part: z.int(),
  /** The cost of the job's step, in US dollars. */
  usd: z.number(),
  json: z.string(),
});

/**
 * A backup's records come in this order: `begin`, an `object` record for each journal row or key-value pair in a
 * Durable Object, a `table` record for each D1 table followed by its `row` records, and `end`.
 */
export const backupRecord = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("begin"),
    format: z.int(),
    id: z.string().max(100),
    created_at: z.string(),
    /**
     * False if storage was too full for a snapshot. A backup is exported in pages, and each page then has the data as
     * it was when that page was read.
     */
    snapshot: z.boolean().optional(),
  }),
  z.strictObject({
    type: z.literal("object"),
    object: z.string().regex(/^(skill|job):./),
    entry: z.union([
      z.strictObject({ journal: journalPart }),
      z.strictObject({ key: z.string(), value: z.unknown().nonoptional() }),
    ]),
  }),
  z.strictObject({ type: z.literal("table"), table: z.string() }),
  z.strictObject({ type: z.literal("row"), table: z.string(), row: z.record(z.string(), columnValue) }),
  z.strictObject({
    type: z.literal("end"),
    /** In a backup file, the hash of all the earlier lines, without their line endings. */
    sha256: z.string().optional(),
  }),
]);
export type BackupRecord = z.infer<typeof backupRecord>;
