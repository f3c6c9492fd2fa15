CREATE TABLE `captured_cases` (
	`draft_id` text NOT NULL,
	`case_id` text NOT NULL,
	PRIMARY KEY(`draft_id`, `case_id`)
);
--> statement-breakpoint
CREATE TABLE `restores` (
	`id` text PRIMARY KEY NOT NULL,
	`ended_at` text
);
--> statement-breakpoint
ALTER TABLE `drafts` ADD `stored_at` text DEFAULT '' NOT NULL;--> statement-breakpoint
ALTER TABLE `drafts` ADD `text_dropped_at` text;--> statement-breakpoint
CREATE INDEX `drafts_holding_text` ON `drafts` (`stored_at`) WHERE text_dropped_at is null;--> statement-breakpoint
ALTER TABLE `jobs` ADD `is_alone` integer DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE `jobs` ADD `dropped_at` text;--> statement-breakpoint
CREATE INDEX `jobs_holding_data` ON `jobs` (`updated_at`) WHERE dropped_at is null and (kind = 'optimize' or status != 'done');--> statement-breakpoint
ALTER TABLE `app_keys` ADD `calls_a_minute` integer DEFAULT 60000 NOT NULL;