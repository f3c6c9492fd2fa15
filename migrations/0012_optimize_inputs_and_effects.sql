ALTER TABLE `optimize_rounds` ADD `effect` text;--> statement-breakpoint
ALTER TABLE `optimize_samples` ADD `input` text;