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
CREATE INDEX `tasks_by_follows` ON `tasks` (`follows`);