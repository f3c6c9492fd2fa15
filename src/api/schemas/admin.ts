// The response schemas for health, errors, spend, app keys and backups.

import { z } from "zod";
import { backupRecord } from "../../features/backup/record.ts";
import { PROBLEM_CODES } from "../../lib/errors.ts";
import { component, dateTime, page, strings } from "./common.ts";

export const Health = component("Health", "The service is up and can store data.", { status: z.literal("ok") });

export const Problem = component("Problem", "An error, in the format of RFC 9457.", {
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.enum(PROBLEM_CODES).describe("A stable code by which a client can tell errors apart."),
  detail: z.string().describe("The cause and how to fix it."),
});

const spendAndCap = z.object({ spent_usd: z.number(), cap_usd: z.number() });

export const Spend = component("Spend", "This month's spend and spend caps, for jobs and for generated drafts.", {
  month: z.string(),
  jobs: spendAndCap,
  generate: spendAndCap,
});

export const ModelCall = component("ModelCall", "One call to a model, with its tokens and cost.", {
  id: z.string(),
  pool: z
    .enum(["jobs", "generate"])
    .describe("The monthly cap that the call counts towards: the one for jobs, or the one for generated drafts."),
  skill: z.string().nullable(),
  job_id: z.string().nullable(),
  purpose: z.string().describe("What the call was for, such as judging outputs."),
  model: z.string(),
  outcome: z.string().describe("`ok`, the kind of failure, or `abandoned` if no result was ever recorded."),
  input_tokens: z.int(),
  cache_write_tokens: z.int(),
  cache_read_tokens: z.int(),
  output_tokens: z.int(),
  cost_usd: z.number(),
  created_at: dateTime,
});
export const ModelCallPage = page(ModelCall);

export const ModelProbes = component("ModelProbes", "The result of a short test call to each role's model.", {
  items: z.array(
    z.object({
      role: z.enum(["write", "analyse", "judge"]),
      model: z.string(),
      error: z.string().nullable().describe("Why the call failed, or null if it worked."),
      cost_usd: z.number(),
      duration_ms: z.number(),
    }),
  ),
});

export const AppKey = component("AppKey", "An app key, without its secret.", {
  id: z.string(),
  name: z.string(),
  skills: strings.nullable().describe("The skills that the key may use. Null means all skills."),
  calls_a_minute: z.int().describe("How many calls per minute the key may make, not counting GET requests."),
  created_at: dateTime,
  revoked_at: dateTime.nullable(),
  prefix: z
    .string()
    .nullable()
    .describe("The secret's first characters. For a key from an older Whetstone release, null until the key is used."),
  last_used_at: dateTime.nullable().describe("When the key was last used. Updated at most every five minutes."),
});
export const AppKeyPage = page(AppKey);

export const NewAppKey = component("NewAppKey", "An app key that has just been created.", {
  ...AppKey.shape,
  key: z.string().describe("The secret. No other response contains it."),
});

export const BackupRecord = backupRecord.meta({
  id: "BackupRecord",
  description:
    "A backup is a sequence of records: a `begin` record, the Durable Objects' entries, each table followed by its " +
    "rows, and an `end` record. The `snapshot` field is false if storage was too full for a consistent snapshot. In " +
    "a file written by `whetstone export`, `sha256` is the hash of all earlier lines without their line endings.",
});
export const BackupRecordPage = page(BackupRecord);

export const RestoreProgress = component("RestoreProgress", "Whether a restore is complete.", {
  finished: z.boolean(),
});
