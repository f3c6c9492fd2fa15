CREATE TABLE `sessions` (
	`id` text PRIMARY KEY NOT NULL,
	`expires_at` text NOT NULL,
	`revoked_at` text
);
--> statement-breakpoint
CREATE INDEX `sessions_by_expiry` ON `sessions` (`expires_at`);--> statement-breakpoint
DROP INDEX `jobs_holding_data`;--> statement-breakpoint
CREATE INDEX `jobs_holding_data` ON `jobs` (`updated_at`) WHERE dropped_at is null and (kind = 'optimize' or status != 'done' or waiting_key is not null);--> statement-breakpoint
ALTER TABLE `drafts` ADD `owner` text;--> statement-breakpoint
ALTER TABLE `outbox` ADD `quoted_proposals` text;