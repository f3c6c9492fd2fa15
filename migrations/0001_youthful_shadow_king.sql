CREATE TABLE `schedule` (
	`id` integer PRIMARY KEY NOT NULL,
	`settings` text NOT NULL,
	`settled_slot` text NOT NULL
);
