ALTER TABLE `reservations` ADD `skill` text;--> statement-breakpoint
ALTER TABLE `reservations` ADD `job_id` text;--> statement-breakpoint
ALTER TABLE `reservations` ADD `purpose` text DEFAULT 'unknown' NOT NULL;--> statement-breakpoint
ALTER TABLE `reservations` ADD `model` text DEFAULT 'unknown' NOT NULL;