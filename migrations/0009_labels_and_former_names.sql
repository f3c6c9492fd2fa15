CREATE TABLE `former_names` (
	`name` text PRIMARY KEY NOT NULL,
	`renamed_to` text,
	`status` text NOT NULL,
	`job_id` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `former_names_by_status` ON `former_names` (`status`);--> statement-breakpoint
CREATE INDEX `former_names_by_target` ON `former_names` (`renamed_to`);--> statement-breakpoint
CREATE TABLE `label_moves` (
	`id` text PRIMARY KEY NOT NULL,
	`skill` text NOT NULL,
	`label` text NOT NULL,
	`from_version` integer,
	`to_version` integer,
	`author` text NOT NULL,
	`reason` text,
	`created_at` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `label_moves_by_skill` ON `label_moves` (`skill`);--> statement-breakpoint
CREATE INDEX `label_moves_by_label` ON `label_moves` (`skill`,`label`);--> statement-breakpoint
CREATE TABLE `labels` (
	`skill` text NOT NULL,
	`label` text NOT NULL,
	`version` integer NOT NULL,
	`author` text NOT NULL,
	`reason` text,
	`updated_at` text NOT NULL,
	PRIMARY KEY(`skill`, `label`)
);
--> statement-breakpoint
ALTER TABLE `skills` ADD `uid` text;