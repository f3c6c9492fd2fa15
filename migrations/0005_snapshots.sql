CREATE TABLE `snapshot_objects` (
	`snapshot_id` text NOT NULL,
	`object_id` text NOT NULL,
	PRIMARY KEY(`snapshot_id`, `object_id`)
);
--> statement-breakpoint
CREATE TABLE `snapshots` (
	`id` text PRIMARY KEY NOT NULL,
	`migrations` integer NOT NULL,
	`used_at` text
);
--> statement-breakpoint
CREATE TABLE `write_probes` (
	`filler` blob NOT NULL
);
