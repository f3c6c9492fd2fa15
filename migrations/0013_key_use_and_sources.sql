ALTER TABLE `trials` ADD `arms` text;--> statement-breakpoint
ALTER TABLE `checklists` ADD `source` text;--> statement-breakpoint
ALTER TABLE `app_keys` ADD `prefix` text;--> statement-breakpoint
ALTER TABLE `app_keys` ADD `last_used_at` text;