CREATE TABLE `finals` (
	`id` text PRIMARY KEY NOT NULL,
	`received_at` text NOT NULL,
	`draft_id` text,
	`owner` text NOT NULL,
	`skill` text,
	`allowed_skills` text,
	`author` text,
	`context` text,
	`format` text,
	`finalized_at` text,
	`human_final` text
);
--> statement-breakpoint
CREATE INDEX `finals_by_time` ON `finals` (`received_at`);--> statement-breakpoint
CREATE INDEX `finals_unmatched` ON `finals` (`draft_id`) WHERE human_final is not null;--> statement-breakpoint
CREATE INDEX `finals_by_skill` ON `finals` (`skill`) WHERE skill is not null;--> statement-breakpoint
CREATE TABLE `mail_addresses` (
	`id` text PRIMARY KEY NOT NULL,
	`hash` text NOT NULL,
	`mailbox` text NOT NULL,
	`app` text,
	`skill` text,
	`created_at` text NOT NULL,
	`revoked_at` text
);
--> statement-breakpoint
CREATE UNIQUE INDEX `mail_addresses_hash_unique` ON `mail_addresses` (`hash`);--> statement-breakpoint
CREATE INDEX `mail_addresses_by_skill` ON `mail_addresses` (`skill`);--> statement-breakpoint
CREATE INDEX `drafts_open_by_owner` ON `drafts` (`owner`) WHERE finalized_at is null;