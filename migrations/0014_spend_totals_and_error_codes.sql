CREATE TABLE `spend_totals` (
	`month` text NOT NULL,
	`pool` text NOT NULL,
	`skill` text NOT NULL,
	`model` text NOT NULL,
	`purpose` text NOT NULL,
	`job_id` text NOT NULL,
	`calls` integer NOT NULL,
	`cost_usd` real NOT NULL,
	PRIMARY KEY(`month`, `pool`, `skill`, `model`, `purpose`, `job_id`)
) WITHOUT ROWID;
--> statement-breakpoint
ALTER TABLE `jobs` ADD `error_code` text;--> statement-breakpoint
CREATE INDEX `model_calls_by_group` ON `model_calls` (substr(created_at, 1, 7),`pool`,`skill`,`model`,`purpose`);--> statement-breakpoint
INSERT INTO spend_totals (month, pool, skill, model, purpose, job_id, calls, cost_usd)
SELECT substr(created_at, 1, 7), pool, coalesce(skill, ''), model, purpose, coalesce(job_id, ''), count(*), total(cost_usd)
FROM model_calls GROUP BY 1, 2, 3, 4, 5, 6;
--> statement-breakpoint
CREATE TRIGGER spend_totals_on_call AFTER INSERT ON model_calls
BEGIN
  INSERT INTO spend_totals (month, pool, skill, model, purpose, job_id, calls, cost_usd)
  VALUES (substr(new.created_at, 1, 7), new.pool, coalesce(new.skill, ''), new.model, new.purpose, coalesce(new.job_id, ''), 1, new.cost_usd)
  ON CONFLICT DO UPDATE SET calls = calls + 1, cost_usd = cost_usd + excluded.cost_usd;
END;
--> statement-breakpoint
CREATE TRIGGER spend_totals_on_rename AFTER UPDATE OF skill ON model_calls
BEGIN
  DELETE FROM spend_totals WHERE calls = 1 AND (month, pool, skill, model, purpose, job_id)
    = (substr(old.created_at, 1, 7), old.pool, coalesce(old.skill, ''), old.model, old.purpose, coalesce(old.job_id, ''));
  UPDATE spend_totals SET calls = calls - 1, cost_usd = cost_usd - old.cost_usd WHERE (month, pool, skill, model, purpose, job_id)
    = (substr(old.created_at, 1, 7), old.pool, coalesce(old.skill, ''), old.model, old.purpose, coalesce(old.job_id, ''));
  INSERT INTO spend_totals (month, pool, skill, model, purpose, job_id, calls, cost_usd)
  VALUES (substr(new.created_at, 1, 7), new.pool, coalesce(new.skill, ''), new.model, new.purpose, coalesce(new.job_id, ''), 1, new.cost_usd)
  ON CONFLICT DO UPDATE SET calls = calls + 1, cost_usd = cost_usd + excluded.cost_usd;
END;
