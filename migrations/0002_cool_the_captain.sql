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
