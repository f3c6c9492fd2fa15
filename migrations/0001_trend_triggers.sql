-- These keep the table `trend` in step with `drafts` and `model_calls`. Rebuilding either table drops its triggers.
CREATE TRIGGER trend_on_draft AFTER INSERT ON drafts
BEGIN
  INSERT INTO trend (skill, week, version, finals, edit_ratio_sum, unchanged, ratings, rating_sum)
  SELECT new.skill, date(new.finalized_at, 'weekday 0', '-6 days'), coalesce(new.version, 0), 1, new.edit_ratio,
    (new.edit_ratio = 0), (new.feedback_rating IS NOT NULL), coalesce(new.feedback_rating, 0)
  WHERE new.edit_ratio IS NOT NULL
  ON CONFLICT DO UPDATE SET finals = finals + excluded.finals, edit_ratio_sum = edit_ratio_sum + excluded.edit_ratio_sum,
    unchanged = unchanged + excluded.unchanged, ratings = ratings + excluded.ratings, rating_sum = rating_sum + excluded.rating_sum;
END;
--> statement-breakpoint
CREATE TRIGGER trend_on_final AFTER UPDATE OF edit_ratio, feedback_rating, finalized_at ON drafts
BEGIN
  INSERT INTO trend (skill, week, version, finals, edit_ratio_sum, unchanged, ratings, rating_sum)
  SELECT old.skill, date(old.finalized_at, 'weekday 0', '-6 days'), coalesce(old.version, 0), -1, -old.edit_ratio,
    -(old.edit_ratio = 0), -(old.feedback_rating IS NOT NULL), -coalesce(old.feedback_rating, 0)
  WHERE old.edit_ratio IS NOT NULL
  ON CONFLICT DO UPDATE SET finals = finals + excluded.finals, edit_ratio_sum = edit_ratio_sum + excluded.edit_ratio_sum,
    unchanged = unchanged + excluded.unchanged, ratings = ratings + excluded.ratings, rating_sum = rating_sum + excluded.rating_sum;
  INSERT INTO trend (skill, week, version, finals, edit_ratio_sum, unchanged, ratings, rating_sum)
  SELECT new.skill, date(new.finalized_at, 'weekday 0', '-6 days'), coalesce(new.version, 0), 1, new.edit_ratio,
    (new.edit_ratio = 0), (new.feedback_rating IS NOT NULL), coalesce(new.feedback_rating, 0)
  WHERE new.edit_ratio IS NOT NULL
  ON CONFLICT DO UPDATE SET finals = finals + excluded.finals, edit_ratio_sum = edit_ratio_sum + excluded.edit_ratio_sum,
    unchanged = unchanged + excluded.unchanged, ratings = ratings + excluded.ratings, rating_sum = rating_sum + excluded.rating_sum;
END;
--> statement-breakpoint
CREATE TRIGGER trend_on_delete AFTER DELETE ON drafts
BEGIN
  INSERT INTO trend (skill, week, version, finals, edit_ratio_sum, unchanged, ratings, rating_sum)
  SELECT old.skill, date(old.finalized_at, 'weekday 0', '-6 days'), coalesce(old.version, 0), -1, -old.edit_ratio,
    -(old.edit_ratio = 0), -(old.feedback_rating IS NOT NULL), -coalesce(old.feedback_rating, 0)
  WHERE old.edit_ratio IS NOT NULL
  ON CONFLICT DO UPDATE SET finals = finals + excluded.finals, edit_ratio_sum = edit_ratio_sum + excluded.edit_ratio_sum,
    unchanged = unchanged + excluded.unchanged, ratings = ratings + excluded.ratings, rating_sum = rating_sum + excluded.rating_sum;
END;
--> statement-breakpoint
CREATE TRIGGER trend_on_call AFTER INSERT ON model_calls
BEGIN
  INSERT INTO trend (skill, week, version, spend_usd)
  SELECT new.skill, date(new.created_at, 'weekday 0', '-6 days'),
    coalesce((SELECT max(version) FROM versions WHERE skill = new.skill), 0), new.cost_usd
  WHERE new.skill IS NOT NULL AND new.cost_usd > 0
  ON CONFLICT DO UPDATE SET spend_usd = spend_usd + excluded.spend_usd;
END;
