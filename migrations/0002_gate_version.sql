ALTER TABLE `proposals` ADD `gate_version` integer;--> statement-breakpoint
CREATE INDEX `proposals_of_first_gate` ON `proposals` (`skill`) WHERE gate_version is null and source = 'learn';