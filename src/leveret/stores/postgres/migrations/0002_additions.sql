-- oldest version: 1
-- Each statement runs by itself, beside working processes, and may run again after an interruption.

ALTER TABLE leveret_live
    ADD COLUMN IF NOT EXISTS fair_key text COLLATE "C", ADD COLUMN IF NOT EXISTS fair_weight float8;
ALTER TABLE leveret_history
    ADD COLUMN IF NOT EXISTS fair_key text COLLATE "C", ADD COLUMN IF NOT EXISTS fair_weight float8;
ALTER TABLE leveret_live ADD COLUMN IF NOT EXISTS batch_key text COLLATE "C";
ALTER TABLE leveret_live ADD COLUMN IF NOT EXISTS batch_id uuid;
ALTER TABLE leveret_history ADD COLUMN IF NOT EXISTS batch_key text COLLATE "C";
ALTER TABLE leveret_history ADD COLUMN IF NOT EXISTS batch_id uuid;
-- In place of `value`: which of its parent's rows in leveret_values.
ALTER TABLE leveret_edges ADD COLUMN IF NOT EXISTS shared_at float8;

CREATE TABLE IF NOT EXISTS leveret_values (
    parent_id uuid NOT NULL,
    completed_at float8 NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (parent_id, completed_at)
);

CREATE TABLE IF NOT EXISTS leveret_holds (target text COLLATE "C" PRIMARY KEY, until float8 NOT NULL);

CREATE TABLE IF NOT EXISTS leveret_worker_problems (
    id text COLLATE "C" PRIMARY KEY,
    problem text NOT NULL
);

CREATE TABLE IF NOT EXISTS leveret_logouts (
    session text COLLATE "C" PRIMARY KEY,
    until float8 NOT NULL
);

CREATE TABLE IF NOT EXISTS leveret_steps (
    task_id uuid NOT NULL,
    generation integer NOT NULL,
    name text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    is_end boolean NOT NULL,
    position integer NOT NULL,
    kind text NOT NULL,
    status text NOT NULL,
    value text,
    error text,
    started_at float8 NOT NULL,
    ended_at float8,
    event_id uuid,
    PRIMARY KEY (task_id, generation, name, number, is_end)
);

CREATE TABLE IF NOT EXISTS leveret_events (
    id uuid PRIMARY KEY,
    task_id uuid NOT NULL,
    name text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,  -- a hash of its name and key
    value text,  -- NULL once a checkpoint has it
    sent_at float8 NOT NULL,
    UNIQUE (task_id, key)
);
CREATE INDEX IF NOT EXISTS leveret_events_unread ON leveret_events (task_id, name, sent_at, id)
    WHERE value IS NOT NULL;

CREATE TABLE IF NOT EXISTS leveret_timetable (
    name text COLLATE "C" PRIMARY KEY,
    source text COLLATE "C" NOT NULL,
    task_name text NOT NULL,
    rule text NOT NULL,
    call text NOT NULL,
    version bigint NOT NULL,
    paused boolean NOT NULL,
    watermark float8 NOT NULL,
    next_at float8,
    wake_at float8,
    last_at float8,
    last_task_id uuid,
    problem text,
    owed text,
    app text,
    has_left boolean NOT NULL
);
CREATE INDEX IF NOT EXISTS leveret_timetable_wake ON leveret_timetable (wake_at)
    WHERE wake_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS leveret_timetable_code ON leveret_timetable (name) WHERE source = 'code';

-- Claims read these in place of leveret_live_ready and leveret_live_parked, which Leveret 1.0 needs.
-- They spell the rank differently, so that no planner takes one for the other.
CREATE INDEX IF NOT EXISTS leveret_live_lanes
    ON leveret_live (queue_name, task_name, (0 - priority), scheduled_at, id)
    WHERE stage = 'ready' AND fair_key IS NULL;
CREATE INDEX IF NOT EXISTS leveret_live_lines
    ON leveret_live (parked_on, (0 - priority), scheduled_at, id)
    WHERE parked_on IS NOT NULL AND fair_key IS NULL;
CREATE INDEX IF NOT EXISTS leveret_live_fair
    ON leveret_live (coalesce(parked_on, ''), queue_name, (0 - priority), fair_key, scheduled_at, id)
    WHERE fair_key IS NOT NULL AND stage IN ('ready', 'concurrency', 'rate');
CREATE INDEX IF NOT EXISTS leveret_live_due ON leveret_live (queue_name, (0 - priority), scheduled_at)
    WHERE stage = 'scheduled';
CREATE INDEX IF NOT EXISTS leveret_live_items ON leveret_live (batch_key, scheduled_at, id)
    WHERE batch_key IS NOT NULL AND stage IN ('gathering', 'ready', 'concurrency', 'rate');

-- A name may end in a mark that keeps Leveret 1.0 from taking the task.
CREATE OR REPLACE VIEW leveret_tasks AS
SELECT
    t.id, queue_name, rtrim(task_name, chr(31)) AS task_name, module_path,
    args::json, kwargs::json,
    CASE stage WHEN 'running' THEN 'running' ELSE 'pending' END AS status,
    NULL::text AS result, error, attempts, max_attempts AS max_retries, priority, progress::json,
    to_timestamp(created_at) AS created_at, to_timestamp(scheduled_at) AS scheduled_at,
    to_timestamp(t.started_at) AS started_at, NULL::timestamptz AS completed_at,
    to_timestamp(w.heartbeat_at) AS last_heartbeat, worker_id
FROM leveret_live t LEFT JOIN leveret_workers w ON w.id = t.worker_id AND t.token <> 0
UNION ALL
SELECT
    id, queue_name, rtrim(task_name, chr(31)), module_path,
    args::json, kwargs::json, status,
    result, error, attempts, max_attempts, priority, progress::json,
    to_timestamp(created_at), to_timestamp(scheduled_at),
    to_timestamp(started_at), to_timestamp(completed_at), NULL, worker_id
FROM leveret_history;

-- Whoever may use the queue may use what it has gained.
DO $$
DECLARE
    given record;
BEGIN
    FOR given IN
        SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS who
        FROM pg_class, aclexplode(relacl) WHERE oid = 'leveret_live'::regclass
    LOOP
        EXECUTE format(
            'GRANT %s ON leveret_upgrades, leveret_values, leveret_holds, leveret_logouts, '
            'leveret_worker_problems, leveret_steps, leveret_events, leveret_timetable TO %s',
            given.privilege_type, given.who
        );
    END LOOP;
END
$$;
