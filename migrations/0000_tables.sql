CREATE TABLE `archived_champions` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`init_method` text NOT NULL,
	`benchmark_source` text,
	`eval_axes_used` text NOT NULL,
	`defenses` integer NOT NULL,
	`created_at` text NOT NULL,
	`last_used` text NOT NULL,
	`archived_at` text NOT NULL,
	`archived_because` text NOT NULL,
	`replaced_by` text NOT NULL,
	`input` text,
	`output` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `archived_champions_by_skill` ON `archived_champions` (`skill`);--> statement-breakpoint
CREATE TABLE `learnings` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`source` text NOT NULL,
	`job_id` text NOT NULL,
	`created_at` text NOT NULL,
	`text` text NOT NULL,
	`lesson` text,
	`urls` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `learnings_by_skill` ON `learnings` (`skill`);--> statement-breakpoint
CREATE TABLE `matches` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`job_id` text NOT NULL,
	`kind` text NOT NULL,
	`winner` text NOT NULL,
	`champion_before` text,
	`champion_after` text NOT NULL,
	`status` text NOT NULL,
	`consecutive_defenses` integer NOT NULL,
	`consecutive_losses` integer NOT NULL,
	`created_at` text NOT NULL,
	`bouts` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `matches_by_skill` ON `matches` (`skill`);--> statement-breakpoint
CREATE TABLE `skill_axes` (
	`skill` text PRIMARY KEY NOT NULL,
	`skill_type` text NOT NULL,
	`axes` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `drafts` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`version` integer,
	`assignment` text,
	`trial_id` text,
	`app` text DEFAULT '' NOT NULL,
	`author` text,
	`context` text,
	`format` text NOT NULL,
	`created_at` text NOT NULL,
	`finalized_at` text,
	`final_stored_at` text,
	`stored_at` text DEFAULT '' NOT NULL,
	`text_dropped_at` text,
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
CREATE INDEX `drafts_by_author` ON `drafts` (`skill`,`author`) WHERE author is not null;--> statement-breakpoint
CREATE INDEX `drafts_of_author` ON `drafts` (`author`) WHERE author is not null;--> statement-breakpoint
CREATE INDEX `drafts_open` ON `drafts` (`finalized_at`) WHERE finalized_at is null;--> statement-breakpoint
CREATE INDEX `drafts_with_final` ON `drafts` (`skill`) WHERE finalized_at is not null;--> statement-breakpoint
CREATE INDEX `drafts_by_trial` ON `drafts` (`trial_id`,`final_stored_at`) WHERE trial_id is not null;--> statement-breakpoint
CREATE INDEX `drafts_holding_text` ON `drafts` (`stored_at`) WHERE text_dropped_at is null;--> statement-breakpoint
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
CREATE TABLE `schedule` (
	`id` integer PRIMARY KEY NOT NULL,
	`settings` text NOT NULL,
	`settled_slot` text NOT NULL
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
	`is_alone` integer DEFAULT false NOT NULL,
	`status` text NOT NULL,
	`cost_usd` real DEFAULT 0 NOT NULL,
	`budget_usd` real,
	`resumes` integer DEFAULT 0 NOT NULL,
	`waiting_key` text,
	`error` text,
	`created_at` text NOT NULL,
	`updated_at` text NOT NULL,
	`dropped_at` text,
	`waiting_for` text,
	`result` text,
	`input` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `jobs_by_skill` ON `jobs` (`skill`);--> statement-breakpoint
CREATE INDEX `jobs_by_kind` ON `jobs` (`kind`);--> statement-breakpoint
CREATE INDEX `jobs_by_status` ON `jobs` (`status`);--> statement-breakpoint
CREATE INDEX `jobs_by_skill_and_kind` ON `jobs` (`skill`,`kind`);--> statement-breakpoint
CREATE INDEX `jobs_by_skill_and_status` ON `jobs` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `jobs_by_kind_and_status` ON `jobs` (`kind`,`status`);--> statement-breakpoint
CREATE INDEX `jobs_holding_data` ON `jobs` (`updated_at`) WHERE dropped_at is null and (kind = 'optimize' or status != 'done');--> statement-breakpoint
CREATE INDEX `jobs_by_parent` ON `jobs` (`parent_id`,`status`);--> statement-breakpoint
CREATE TABLE `app_keys` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hash` text NOT NULL,
	`skills` text,
	`calls_a_minute` integer DEFAULT 60000 NOT NULL,
	`created_at` text NOT NULL,
	`revoked_at` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `app_keys_hash_unique` ON `app_keys` (`hash`);--> statement-breakpoint
CREATE TABLE `optimize_rounds` (
	`job_id` text NOT NULL,
	`round` integer NOT NULL,
	`status` text NOT NULL,
	`verdict` text,
	`reason` text,
	`kind` text,
	`description` text NOT NULL,
	`check_id` text,
	`commit` text,
	`score_before` real,
	`score_after` real,
	`guard` text,
	`guard_metric` real,
	`strategy` text,
	`repairs` integer DEFAULT 0 NOT NULL,
	`reworks` integer DEFAULT 0 NOT NULL,
	`tokens` integer NOT NULL,
	`cost_usd` real NOT NULL,
	`started_at` text NOT NULL,
	`decided_at` text,
	`diagnosis` text,
	`patch` text,
	`items_detail` text NOT NULL,
	PRIMARY KEY(`job_id`, `round`)
);
--> statement-breakpoint
CREATE TABLE `optimize_samples` (
	`job_id` text NOT NULL,
	`sample` integer NOT NULL,
	`phase` text NOT NULL,
	`case_id` text NOT NULL,
	`rounds` text NOT NULL,
	`score` real,
	`failure` text,
	`cost_usd` real NOT NULL,
	`results` text NOT NULL,
	`output` text,
	PRIMARY KEY(`job_id`, `sample`)
);
--> statement-breakpoint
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
	`layer` text,
	`status` text NOT NULL,
	`classification` text NOT NULL,
	`rule_key` text,
	`base_version` integer,
	`version` integer,
	`decided_by` text,
	`decided_at` text,
	`decision_reason` text,
	`created_at` text NOT NULL,
	`review` text,
	`summary` text NOT NULL,
	`reasons` text NOT NULL,
	`changes` text NOT NULL,
	`diff` text NOT NULL,
	`evidence` text NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `proposals_by_rule` ON `proposals` (`skill`,`rule_key`);--> statement-breakpoint
CREATE INDEX `proposals_by_skill` ON `proposals` (`skill`);--> statement-breakpoint
CREATE INDEX `proposals_by_skill_and_status` ON `proposals` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `proposals_by_habit` ON `proposals` (`rule_key`,`status`);--> statement-breakpoint
CREATE INDEX `proposals_by_status` ON `proposals` (`status`);--> statement-breakpoint
CREATE TABLE `removed_rules` (
	`skill` text NOT NULL,
	`rule` text NOT NULL,
	PRIMARY KEY(`skill`, `rule`)
);
--> statement-breakpoint
CREATE TABLE `shared_habits` (
	`key` text PRIMARY KEY NOT NULL,
	`habit` text NOT NULL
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
CREATE TABLE `tasks` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text,
	`follows` text,
	`adopted_as` text,
	`interview` text DEFAULT '[]' NOT NULL,
	`seed` text,
	`request` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `tasks_by_skill` ON `tasks` (`skill`);--> statement-breakpoint
CREATE INDEX `tasks_by_follows` ON `tasks` (`follows`);--> statement-breakpoint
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
CREATE INDEX `telegram_updates_by_time` ON `telegram_updates` (`handled_at`);--> statement-breakpoint
CREATE TABLE `trend` (
	`skill` text NOT NULL,
	`week` text NOT NULL,
	`version` integer NOT NULL,
	`finals` integer DEFAULT 0 NOT NULL,
	`edit_ratio_sum` real DEFAULT 0 NOT NULL,
	`unchanged` integer DEFAULT 0 NOT NULL,
	`ratings` integer DEFAULT 0 NOT NULL,
	`rating_sum` integer DEFAULT 0 NOT NULL,
	`spend_usd` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`skill`, `week`, `version`)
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
CREATE INDEX `trials_by_skill` ON `trials` (`skill`);--> statement-breakpoint
CREATE INDEX `trials_by_skill_and_status` ON `trials` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `trials_by_status` ON `trials` (`status`);--> statement-breakpoint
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
