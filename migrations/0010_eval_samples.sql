CREATE TABLE `eval_samples` (
	`job_id` text NOT NULL,
	`variant` text NOT NULL,
	`case_id` text NOT NULL,
	`repeat` integer NOT NULL,
	`run_key` text,
	`judge_key` text,
	`is_cached` integer NOT NULL,
	`score` real,
	`failure` text,
	`cost_usd` real NOT NULL,
	`input` text,
	`results` text NOT NULL,
	`execution` text,
	PRIMARY KEY(`job_id`, `variant`, `case_id`, `repeat`)
);
--> statement-breakpoint
CREATE INDEX `eval_samples_by_job` ON `eval_samples` (`job_id`);--> statement-breakpoint
CREATE INDEX `eval_samples_by_run_key` ON `eval_samples` (`run_key`);