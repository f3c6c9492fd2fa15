CREATE TABLE `trend` (
	`skill` text NOT NULL,
	`week` text NOT NULL,
	`version` integer NOT NULL,
	`finals` integer DEFAULT 0 NOT NULL,
	`edit_ratio_sum` real DEFAULT 0 NOT NULL,
	`unchanged` integer DEFAULT 0 NOT NULL,
	`ratings` integer DEFAULT 0 NOT NULL,
	`rating_sum` integer DEFAULT 0 NOT NULL,
	`spend_usd` real DEFAULT 0 NOT NULL,
	PRIMARY KEY(`skill`, `week`, `version`)
);
