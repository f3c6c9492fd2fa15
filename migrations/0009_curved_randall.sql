DROP INDEX `jobs_by_skill`;--> statement-breakpoint
DROP INDEX `jobs_by_status`;--> statement-breakpoint
CREATE INDEX `jobs_by_kind` ON `jobs` (`kind`);--> statement-breakpoint
CREATE INDEX `jobs_by_skill_and_kind` ON `jobs` (`skill`,`kind`);--> statement-breakpoint
CREATE INDEX `jobs_by_skill_and_status` ON `jobs` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `jobs_by_kind_and_status` ON `jobs` (`kind`,`status`);--> statement-breakpoint
CREATE INDEX `jobs_by_skill` ON `jobs` (`skill`);--> statement-breakpoint
CREATE INDEX `jobs_by_status` ON `jobs` (`status`);--> statement-breakpoint
DROP INDEX `proposals_by_skill`;--> statement-breakpoint
CREATE INDEX `proposals_by_skill_and_status` ON `proposals` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `proposals_by_skill` ON `proposals` (`skill`);--> statement-breakpoint
DROP INDEX `trials_by_skill`;--> statement-breakpoint
DROP INDEX `trials_by_status`;--> statement-breakpoint
CREATE INDEX `trials_by_skill_and_status` ON `trials` (`skill`,`status`);--> statement-breakpoint
CREATE INDEX `trials_by_skill` ON `trials` (`skill`);--> statement-breakpoint
CREATE INDEX `trials_by_status` ON `trials` (`status`);--> statement-breakpoint
CREATE INDEX `drafts_of_author` ON `drafts` (`author`) WHERE author is not null;--> statement-breakpoint
CREATE INDEX `drafts_open` ON `drafts` (`finalized_at`) WHERE finalized_at is null;--> statement-breakpoint
CREATE INDEX `drafts_with_final` ON `drafts` (`skill`) WHERE finalized_at is not null;