-- Times are seconds since the epoch, and values are JSON text.

CREATE TABLE leveret_live (
    id text PRIMARY KEY,
    token integer NOT NULL DEFAULT 0,  -- of the claim; 0 unless running
    created_at real NOT NULL,
    scheduled_at real NOT NULL,
    started_at real,
    expires_at real,
    priority integer NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    max_attempts integer NOT NULL,
    crashes integer NOT NULL DEFAULT 0,
    waiting integer NOT NULL DEFAULT 0,  -- open edges
    concurrency integer,
    rate_starts integer,
    rate_window integer,
    resolved boolean NOT NULL DEFAULT true,
    debounced boolean NOT NULL DEFAULT false,
    is_parent boolean NOT NULL DEFAULT false,
    cancel_requested boolean NOT NULL DEFAULT false,
    holds_key boolean DEFAULT true,  -- NULL once a debounced task has started
    flow_id text,
    stage text NOT NULL,
    queue_name text NOT NULL,
    task_name text NOT NULL,
    module_path text NOT NULL,
    worker_id text,
    unique_key text,
    concurrency_key text,
    rate_key text,
    parked_on text,  -- the key that it waits for
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    error text,
    failures text,
    progress text,
    state text
);

CREATE INDEX leveret_live_ready ON leveret_live (queue_name, -priority, scheduled_at, id)
    WHERE stage = 'ready';
CREATE INDEX leveret_live_parked ON leveret_live (parked_on, -priority, scheduled_at, id)
    WHERE parked_on IS NOT NULL;
CREATE INDEX leveret_live_scheduled ON leveret_live (scheduled_at) WHERE stage = 'scheduled';
CREATE INDEX leveret_live_unresolved ON leveret_live (task_name, module_path)
    WHERE stage = 'unresolved';
CREATE INDEX leveret_live_running ON leveret_live (worker_id) WHERE stage = 'running';
CREATE INDEX leveret_live_permits ON leveret_live (concurrency_key)
    WHERE token <> 0 AND concurrency_key IS NOT NULL;
CREATE UNIQUE INDEX leveret_live_unique ON leveret_live (unique_key, holds_key)
    WHERE unique_key IS NOT NULL;
CREATE INDEX leveret_live_expiry ON leveret_live (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX leveret_live_flow ON leveret_live (flow_id) WHERE flow_id IS NOT NULL;

CREATE TABLE leveret_history (
    id text PRIMARY KEY,
    created_at real NOT NULL,
    scheduled_at real NOT NULL,
    started_at real,
    completed_at real NOT NULL,
    expires_at real,
    run_seconds real,
    priority integer NOT NULL,
    attempts integer NOT NULL,
    max_attempts integer NOT NULL,
    crashes integer NOT NULL DEFAULT 0,
    concurrency integer,
    rate_starts integer,
    rate_window integer,
    resolved boolean NOT NULL DEFAULT true,
    debounced boolean NOT NULL DEFAULT false,
    skipped boolean NOT NULL DEFAULT false,  -- for a parent's sake, whose requeue revives it
    flow_id text,
    status text NOT NULL,
    queue_name text NOT NULL,
    task_name text NOT NULL,
    module_path text NOT NULL,
    worker_id text,
    unique_key text,
    concurrency_key text,
    rate_key text,
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    result text,
    error text,
    failures text,
    progress text,
    state text
);

CREATE INDEX leveret_history_ended ON leveret_history (status, completed_at);
CREATE INDEX leveret_history_flow ON leveret_history (flow_id) WHERE flow_id IS NOT NULL;

CREATE TABLE leveret_edges (
    parent_id text NOT NULL,
    child_id text NOT NULL,
    position integer NOT NULL,
    unchecked boolean NOT NULL,  -- the parent may end without knowing of this edge
    kind text NOT NULL,
    ending text,  -- NULL while open; the rest is copied from the parent with it
    parent_name text,
    value text,
    error text,
    failures text,
    PRIMARY KEY (parent_id, child_id, kind, position)
);

CREATE INDEX leveret_edges_child ON leveret_edges (child_id);
CREATE INDEX leveret_edges_unchecked ON leveret_edges (parent_id) WHERE unchecked;

CREATE TABLE leveret_limits (
    key text PRIMARY KEY,
    capacity integer NOT NULL,
    starts text NOT NULL DEFAULT '[]',
    parked boolean NOT NULL DEFAULT false,  -- some task waits for it
    wake_at real,  -- when those may start; NULL until a permit comes back
    idle_at real NOT NULL
);

CREATE INDEX leveret_limits_wake ON leveret_limits (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE leveret_workers (
    id text PRIMARY KEY,
    host text NOT NULL,
    pid integer NOT NULL,
    queues text NOT NULL,
    tasks text NOT NULL,
    concurrency integer NOT NULL,
    lease real NOT NULL,
    started_at real NOT NULL,
    heartbeat_at real NOT NULL
);

CREATE TABLE leveret_specs (name text PRIMARY KEY, spec text NOT NULL);

CREATE TABLE leveret_schedules (
    task_name text PRIMARY KEY,
    rule text NOT NULL,
    watermark real NOT NULL,
    next_at real NOT NULL,
    last_at real,
    last_task_id text
);

CREATE TABLE leveret_locks (
    name text PRIMARY KEY,
    holder_id text NOT NULL,
    task_id text,
    token integer,
    expires_at real
);

CREATE TABLE leveret_revocations (
    target text PRIMARY KEY,
    until real,
    once boolean NOT NULL,
    created_at real NOT NULL
);

CREATE TABLE leveret_paused (queue_name text PRIMARY KEY);

-- SQLite has no notifications: writers count up here, and listeners watch the counts.
CREATE TABLE leveret_hints (name text PRIMARY KEY, count integer NOT NULL) WITHOUT ROWID;
INSERT INTO leveret_hints VALUES ('work', 0), ('done', 0), ('control', 0);

CREATE VIEW leveret_tasks AS
SELECT
    t.id, queue_name, task_name, module_path, args, kwargs,
    CASE stage WHEN 'running' THEN 'running' ELSE 'pending' END AS status,
    NULL AS result, error, attempts, max_attempts AS max_retries, priority, progress,
    datetime(created_at, 'unixepoch') AS created_at,
    datetime(scheduled_at, 'unixepoch') AS scheduled_at,
    datetime(t.started_at, 'unixepoch') AS started_at, NULL AS completed_at,
    datetime(w.heartbeat_at, 'unixepoch') AS last_heartbeat, worker_id
FROM leveret_live t LEFT JOIN leveret_workers w ON w.id = t.worker_id AND t.token <> 0
UNION ALL
SELECT
    id, queue_name, task_name, module_path, args, kwargs, status,
    result, error, attempts, max_attempts, priority, progress,
    datetime(created_at, 'unixepoch'), datetime(scheduled_at, 'unixepoch'),
    datetime(started_at, 'unixepoch'), datetime(completed_at, 'unixepoch'), NULL, worker_id
FROM leveret_history;
