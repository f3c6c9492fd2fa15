CREATE TABLE `drafts` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`version` integer,
	`assignment` text,
	`author` text,
	`context` text,
	`format` text NOT NULL,
	`created_at` text NOT NULL,
	`finalized_at` text,
	`final_stored_at` text,
	`edit_ratio` real,
	`edit_ratio_exact` integer,
	`pair_length` integer,
	`sent_final_hash` text,
	`feedback_rating` integer,
	`feedback_comment` text,
	`edit_summary` text,
	`edit_runs` text,
	`input` text,
	`ai_draft` text NOT NULL,
	`human_final` text
);
--> statement-breakpoint
CREATE INDEX `drafts_by_skill` ON `drafts` (`skill`);--> statement-breakpoint
CREATE INDEX `drafts_by_finalized` ON `drafts` (`skill`,`finalized_at`);--> statement-breakpoint
CREATE INDEX `drafts_by_final_stored` ON `drafts` (`skill`,`final_stored_at`);--> statement-breakpoint
CREATE TABLE `cases` (
	`skill` text NOT NULL,
	`id` text NOT NULL,
	`status` text NOT NULL,
	`data` text NOT NULL,
	PRIMARY KEY(`skill`, `id`)
);
--> statement-breakpoint
CREATE TABLE `checklists` (
	`skill` text PRIMARY KEY NOT NULL,
	`checklist` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `skill_files` (
	`skill` text NOT NULL,
	`path` text NOT NULL,
	`bytes` integer NOT NULL,
	`content` text NOT NULL,
	PRIMARY KEY(`skill`, `path`)
);
--> statement-breakpoint
CREATE TABLE `jobs` (
	`id` text PRIMARY KEY NOT NULL,
	`kind` text NOT NULL,
	`skill` text,
	`parent_id` text,
	`status` text NOT NULL,
	`cost_usd` real DEFAULT 0 NOT NULL,
	`budget_usd` real,
	`resumes` integer DEFAULT 0 NOT NULL,
	`waiting_key` text,
	`error` text,
	`created_at` text NOT NULL,
	`updated_at` text NOT NULL,
	`waiting_for` text,
	`result` text,
	`input` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `jobs_by_skill` ON `jobs` (`skill`,`kind`);--> statement-breakpoint
CREATE INDEX `jobs_by_status` ON `jobs` (`status`,`updated_at`);--> statement-breakpoint
CREATE INDEX `jobs_by_parent` ON `jobs` (`parent_id`,`status`);--> statement-breakpoint
CREATE TABLE `app_keys` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hash` text NOT NULL,
	`skills` text,
	`created_at` text NOT NULL,
	`revoked_at` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `app_keys_hash_unique` ON `app_keys` (`hash`);--> statement-breakpoint
CREATE TABLE `decisions` (
	`id` text PRIMARY KEY NOT NULL,
	`created_at` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `proposals` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`source` text NOT NULL,
	`job_id` text,
	`status` text NOT NULL,
	`classification` text NOT NULL,
	`rule_key` text,
	`base_version` integer,
	`version` integer,
	`decided_by` text,
	`decided_at` text,
	`decision_reason` text,
	`created_at` text NOT NULL,
	`summary` text NOT NULL,
	`reasons` text NOT NULL,
	`changes` text NOT NULL,
	`diff` text NOT NULL,
	`evidence` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `proposals_by_rule` ON `proposals` (`skill`,`rule_key`);--> statement-breakpoint
CREATE INDEX `proposals_by_skill` ON `proposals` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `proposals_by_status` ON `proposals` (`status`);--> statement-breakpoint
CREATE TABLE `removed_rules` (
	`skill` text NOT NULL,
	`rule` text NOT NULL,
	PRIMARY KEY(`skill`, `rule`)
);
--> statement-breakpoint
CREATE TABLE `skills` (
	`name` text PRIMARY KEY NOT NULL,
	`settings` text DEFAULT '{}' NOT NULL,
	`analysed_through` text DEFAULT '' NOT NULL,
	`created_at` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `versions` (
	`skill` text NOT NULL,
	`version` integer NOT NULL,
	`source` text NOT NULL,
	`author` text NOT NULL,
	`reason` text,
	`job_id` text,
	`created_at` text NOT NULL,
	`content` text NOT NULL,
	PRIMARY KEY(`skill`, `version`)
);
--> statement-breakpoint
CREATE TABLE `model_calls` (
	`id` text PRIMARY KEY NOT NULL,
	`pool` text NOT NULL,
	`skill` text,
	`job_id` text,
	`purpose` text NOT NULL,
	`model` text NOT NULL,
	`outcome` text NOT NULL,
	`input_tokens` integer NOT NULL,
	`cache_write_tokens` integer NOT NULL,
	`cache_read_tokens` integer NOT NULL,
	`output_tokens` integer NOT NULL,
	`cost_usd` real NOT NULL,
	`created_at` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `model_calls_by_job` ON `model_calls` (`job_id`);--> statement-breakpoint
CREATE INDEX `model_calls_by_skill` ON `model_calls` (`skill`);--> statement-breakpoint
CREATE TABLE `monthly_spend` (
	`month` text NOT NULL,
	`pool` text NOT NULL,
	`spent_usd` real NOT NULL,
	PRIMARY KEY(`month`, `pool`)
);
--> statement-breakpoint
CREATE TABLE `reservations` (
	`id` text PRIMARY KEY NOT NULL,
	`pool` text NOT NULL,
	`usd` real NOT NULL,
	`expires_at` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `reservations_by_pool` ON `reservations` (`pool`,`expires_at`);--> statement-breakpoint
CREATE TABLE `chat_moves` (
	`from_id` text PRIMARY KEY NOT NULL,
	`to_id` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `outbox` (
	`id` text PRIMARY KEY NOT NULL,
	`due_at` text,
	`sent_at` text,
	`last_error` text,
	`html` text NOT NULL,
	`buttons` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `outbox_by_due` ON `outbox` (`due_at`);--> statement-breakpoint
CREATE TABLE `telegram_updates` (
	`id` integer PRIMARY KEY NOT NULL,
	`handled_at` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `telegram_updates_by_time` ON `telegram_updates` (`handled_at`);