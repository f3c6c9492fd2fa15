-- The instr() expressions were corrected by hand: drizzle-kit splits an indexed expression at its comma.
DROP INDEX `jobs_holding_data`;--> statement-breakpoint
CREATE INDEX `jobs_not_dropped` ON `jobs` (`kind`,`updated_at`) WHERE dropped_at is null;--> statement-breakpoint
CREATE INDEX `jobs_without_drafts` ON `jobs` (instr(result, '"draft_ids":[]')) WHERE instr(result, '"draft_ids":[]') > 0;--> statement-breakpoint
CREATE INDEX `jobs_holding_data` ON `jobs` (`updated_at`) WHERE dropped_at is null and (status != 'done' or waiting_key is not null);--> statement-breakpoint
CREATE INDEX `proposals_without_drafts` ON `proposals` (instr(evidence, '"draft_ids":[]')) WHERE instr(evidence, '"draft_ids":[]') > 0;--> statement-breakpoint
CREATE INDEX `proposals_marked_by_erasure` ON `proposals` (instr(evidence, '"erasures":')) WHERE instr(evidence, '"erasures":') > 0;