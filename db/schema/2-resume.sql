-- What `tutti tune --resume` takes up beside the plan, unless it is given others.
ALTER TABLE run_records ADD COLUMN budget_seconds REAL NOT NULL DEFAULT 0; -- 0 if unknown
ALTER TABLE run_records ADD COLUMN profile TEXT;                           -- as in the file of --profile
