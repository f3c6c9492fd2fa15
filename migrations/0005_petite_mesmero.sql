CREATE TABLE `shared_habits` (
	`key` text PRIMARY KEY NOT NULL,
	`habit` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `trials` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`control` integer NOT NULL,
	`candidate` integer NOT NULL,
	`status` text NOT NULL,
	`reason` text,
	`started_by` text NOT NULL,
	`apps` text,
	`max_finals` integer NOT NULL,
	`started_at` text NOT NULL,
	`ends_at` text NOT NULL,
	`ended_at` text,
	`effect` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `trials_one_running` ON `trials` (`skill`) WHERE status = 'running';--> statement-breakpoint
CREATE INDEX `trials_by_skill` ON `trials` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `trials_by_status` ON `trials` (`status`,`ends_at`);--> statement-breakpoint
ALTER TABLE `drafts` ADD `trial_id` text;--> statement-breakpoint
ALTER TABLE `drafts` ADD `app` text DEFAULT '' NOT NULL;--> statement-breakpoint
CREATE INDEX `drafts_by_author` ON `drafts` (`skill`,`author`) WHERE author is not null;--> statement-breakpoint
CREATE INDEX `drafts_by_trial` ON `drafts` (`trial_id`,`final_stored_at`) WHERE trial_id is not null;--> statement-breakpoint
ALTER TABLE `proposals` ADD `layer` text;--> statement-breakpoint
ALTER TABLE `proposals` ADD `review` text;--> statement-breakpoint
CREATE INDEX `proposals_by_habit` ON `proposals` (`rule_key`,`status`);