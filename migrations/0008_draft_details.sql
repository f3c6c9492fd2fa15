ALTER TABLE `drafts` ADD `model` text;--> statement-breakpoint
ALTER TABLE `drafts` ADD `metadata` text;--> statement-breakpoint
ALTER TABLE `drafts` ADD `variables` text;--> statement-breakpoint
ALTER TABLE `drafts` ADD `messages` text;