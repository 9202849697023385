-- oldest version: 1

ALTER TABLE leveret_live ADD COLUMN fair_key text;
ALTER TABLE leveret_live ADD COLUMN fair_weight real;
ALTER TABLE leveret_history ADD COLUMN fair_key text;
ALTER TABLE leveret_history ADD COLUMN fair_weight real;
ALTER TABLE leveret_live ADD COLUMN batch_key text;
ALTER TABLE leveret_live ADD COLUMN batch_id text;
ALTER TABLE leveret_history ADD COLUMN batch_key text;
ALTER TABLE leveret_history ADD COLUMN batch_id text;
-- In place of `value`: which of its parent's rows in leveret_values.
ALTER TABLE leveret_edges ADD COLUMN shared_at real;

CREATE TABLE leveret_values (
    parent_id text NOT NULL,
    completed_at real NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (parent_id, completed_at)
);

CREATE TABLE leveret_holds (target text PRIMARY KEY, until real NOT NULL);

CREATE TABLE leveret_worker_problems (id text PRIMARY KEY, problem text NOT NULL);

CREATE TABLE leveret_logouts (session text PRIMARY KEY, until real NOT NULL);

CREATE TABLE leveret_steps (
    task_id text NOT NULL,
    generation integer NOT NULL,
    name text NOT NULL,
    number integer NOT NULL,
    is_end boolean NOT NULL,
    position integer NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    value text,
    error text,
    started_at real NOT NULL,
    ended_at real,
    event_id text,
    PRIMARY KEY (task_id, generation, name, number, is_end)
);

CREATE TABLE leveret_events (
    id text PRIMARY KEY,
    task_id text NOT NULL,
    name text NOT NULL,
    key text NOT NULL,  -- a hash of its name and key
    value text,  -- NULL once a checkpoint has it
    sent_at real NOT NULL,
    UNIQUE (task_id, key)
);
CREATE INDEX leveret_events_unread ON leveret_events (task_id, name, sent_at, id)
    WHERE value IS NOT NULL;

CREATE TABLE leveret_timetable (
    name text PRIMARY KEY,
    source text NOT NULL,
    task_name text NOT NULL,
    rule text NOT NULL,
    call text NOT NULL,
    version bigint NOT NULL,
    paused boolean NOT NULL,
    watermark real NOT NULL,
    next_at real,
    wake_at real,
    last_at real,
    last_task_id text,
    problem text,
    owed text,
    app text,
    has_left boolean NOT NULL
);
CREATE INDEX leveret_timetable_wake ON leveret_timetable (wake_at)
    WHERE wake_at IS NOT NULL;
CREATE INDEX leveret_timetable_code ON leveret_timetable (name) WHERE source = 'code';

-- Claims read these in place of leveret_live_ready and leveret_live_parked, which Leveret 1.0 needs.
-- They spell the rank differently, so that no planner takes one for the other.
CREATE INDEX leveret_live_lanes
    ON leveret_live (queue_name, task_name, (0 - priority), scheduled_at, id)
    WHERE stage = 'ready' AND fair_key IS NULL;
CREATE INDEX leveret_live_lines
    ON leveret_live (parked_on, (0 - priority), scheduled_at, id)
    WHERE parked_on IS NOT NULL AND fair_key IS NULL;
CREATE INDEX leveret_live_fair
    ON leveret_live (coalesce(parked_on, ''), queue_name, (0 - priority), fair_key, scheduled_at, id)
    WHERE fair_key IS NOT NULL AND stage IN ('ready', 'concurrency', 'rate');
CREATE INDEX leveret_live_due ON leveret_live (queue_name, (0 - priority), scheduled_at)
    WHERE stage = 'scheduled';
CREATE INDEX leveret_live_items ON leveret_live (batch_key, scheduled_at, id)
    WHERE batch_key IS NOT NULL AND stage IN ('gathering', 'ready', 'concurrency', 'rate');

-- A name may end in a mark that keeps Leveret 1.0 from taking the task.
DROP VIEW leveret_tasks;
CREATE VIEW leveret_tasks AS
SELECT
    t.id, queue_name, rtrim(task_name, char(31)) AS task_name, module_path,
    args, kwargs,
    CASE stage WHEN 'running' THEN 'running' ELSE 'pending' END AS status,
    NULL AS result, error, attempts, max_attempts AS max_retries, priority, progress,
    datetime(created_at, 'unixepoch') AS created_at,
    datetime(scheduled_at, 'unixepoch') AS scheduled_at,
    datetime(t.started_at, 'unixepoch') AS started_at, NULL AS completed_at,
    datetime(w.heartbeat_at, 'unixepoch') AS last_heartbeat, worker_id
FROM leveret_live t LEFT JOIN leveret_workers w ON w.id = t.worker_id AND t.token <> 0
UNION ALL
SELECT
    id, queue_name, rtrim(task_name, char(31)), module_path,
    args, kwargs, status,
    result, error, attempts, max_attempts, priority, progress,
    datetime(created_at, 'unixepoch'), datetime(scheduled_at, 'unixepoch'),
    datetime(started_at, 'unixepoch'), datetime(completed_at, 'unixepoch'), NULL, worker_id
FROM leveret_history;
