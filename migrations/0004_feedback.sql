ALTER TABLE `drafts` ADD `feedback_stored_at` text;--> statement-breakpoint
CREATE INDEX `drafts_by_feedback` ON `drafts` (`skill`,`feedback_stored_at`) WHERE feedback_stored_at is not null;