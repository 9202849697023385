-- Times are seconds since the epoch. Values are JSON as text, because jsonb refuses NUL and
-- rewrites numbers and key order.

CREATE TABLE leveret_live (
    id uuid PRIMARY KEY,
    token bigint NOT NULL DEFAULT 0,  -- of the claim; 0 unless running
    created_at float8 NOT NULL,
    scheduled_at float8 NOT NULL,
    started_at float8,
    expires_at float8,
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
    flow_id uuid,
    stage text COLLATE "C" NOT NULL,
    queue_name text COLLATE "C" NOT NULL,
    task_name text COLLATE "C" NOT NULL,
    module_path text COLLATE "C" NOT NULL,
    worker_id text COLLATE "C",
    unique_key text COLLATE "C",
    concurrency_key text COLLATE "C",
    rate_key text COLLATE "C",
    parked_on text COLLATE "C",  -- the key that it waits for
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    error text,
    failures text,
    progress text,
    state text
) WITH (
    autovacuum_vacuum_scale_factor = 0.02,
    autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = false  -- truncating takes an exclusive lock
);

CREATE INDEX leveret_live_ready ON leveret_live (queue_name, (-priority), scheduled_at, id)
    WHERE stage = 'ready';
CREATE INDEX leveret_live_parked ON leveret_live (parked_on, (-priority), scheduled_at, id)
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
    id uuid PRIMARY KEY,
    created_at float8 NOT NULL,
    scheduled_at float8 NOT NULL,
    started_at float8,
    completed_at float8 NOT NULL,
    expires_at float8,
    run_seconds float8,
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
    flow_id uuid,
    status text COLLATE "C" NOT NULL,
    queue_name text COLLATE "C" NOT NULL,
    task_name text COLLATE "C" NOT NULL,
    module_path text COLLATE "C" NOT NULL,
    worker_id text COLLATE "C",
    unique_key text COLLATE "C",
    concurrency_key text COLLATE "C",
    rate_key text COLLATE "C",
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
    parent_id uuid NOT NULL,
    child_id uuid NOT NULL,
    position integer NOT NULL,
    unchecked boolean NOT NULL,  -- the parent may end without knowing of this edge
    kind text COLLATE "C" NOT NULL,
    ending text COLLATE "C",  -- NULL while open; the rest is copied from the parent with it
    parent_name text,
    value text,
    error text,
    failures text,
    PRIMARY KEY (parent_id, child_id, kind, position)
);

CREATE INDEX leveret_edges_child ON leveret_edges (child_id);
CREATE INDEX leveret_edges_unchecked ON leveret_edges (parent_id) WHERE unchecked;

CREATE TABLE leveret_limits (
    key text COLLATE "C" PRIMARY KEY,
    capacity integer NOT NULL,
    starts text NOT NULL DEFAULT '[]',
    parked boolean NOT NULL DEFAULT false,  -- some task waits for it
    wake_at float8,  -- when those may start; NULL until a permit comes back
    idle_at float8 NOT NULL
);

CREATE INDEX leveret_limits_wake ON leveret_limits (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE leveret_workers (
    id text COLLATE "C" PRIMARY KEY,
    host text NOT NULL,
    pid integer NOT NULL,
    queues text NOT NULL,
    tasks text NOT NULL,
    concurrency integer NOT NULL,
    lease float8 NOT NULL,
    started_at float8 NOT NULL,
    heartbeat_at float8 NOT NULL
);

CREATE TABLE leveret_specs (name text COLLATE "C" PRIMARY KEY, spec text NOT NULL);

CREATE TABLE leveret_schedules (
    task_name text COLLATE "C" PRIMARY KEY,
    rule text NOT NULL,
    watermark float8 NOT NULL,
    next_at float8 NOT NULL,
    last_at float8,
    last_task_id uuid
);

CREATE TABLE leveret_locks (
    name text COLLATE "C" PRIMARY KEY,
    holder_id text NOT NULL,
    task_id uuid,
    token bigint,
    expires_at float8
);

CREATE TABLE leveret_revocations (
    target text COLLATE "C" PRIMARY KEY,
    until float8,
    once boolean NOT NULL,
    created_at float8 NOT NULL
);

CREATE TABLE leveret_paused (queue_name text COLLATE "C" PRIMARY KEY);

CREATE VIEW leveret_tasks AS
SELECT
    t.id, queue_name, task_name, module_path, args::json, kwargs::json,
    CASE stage WHEN 'running' THEN 'running' ELSE 'pending' END AS status,
    NULL::text AS result, error, attempts, max_attempts AS max_retries, priority, progress::json,
    to_timestamp(created_at) AS created_at, to_timestamp(scheduled_at) AS scheduled_at,
    to_timestamp(t.started_at) AS started_at, NULL::timestamptz AS completed_at,
    to_timestamp(w.heartbeat_at) AS last_heartbeat, worker_id
FROM leveret_live t LEFT JOIN leveret_workers w ON w.id = t.worker_id AND t.token <> 0
UNION ALL
SELECT
    id, queue_name, task_name, module_path, args::json, kwargs::json, status,
    result, error, attempts, max_attempts, priority, progress::json,
    to_timestamp(created_at), to_timestamp(scheduled_at),
    to_timestamp(started_at), to_timestamp(completed_at), NULL, worker_id
FROM leveret_history;

-- The first worker that knows the name applies the task's options, and checks these.
CREATE FUNCTION leveret_enqueue(
    task_name text, args jsonb DEFAULT '[]', kwargs jsonb DEFAULT '{}', options jsonb DEFAULT '{}'
) RETURNS uuid LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    moment float8 := date_part('epoch', clock_timestamp());
    -- A version 7 UUID: milliseconds, the version, and then the tail of a random one.
    new_id uuid := lpad(to_hex(floor(moment * 1000)::bigint), 12, '0') || '7'
        || substr(replace(gen_random_uuid()::text, '-', ''), 14);
    problem text := CASE
        WHEN coalesce(btrim(task_name), '') = '' OR length(task_name) > 500
            THEN 'task_name must have 1 to 500 characters'
        WHEN jsonb_typeof(args) IS DISTINCT FROM 'array' THEN 'args must be a JSON array'
        WHEN jsonb_typeof(kwargs) IS DISTINCT FROM 'object' THEN 'kwargs must be a JSON object'
        WHEN jsonb_typeof(options) IS DISTINCT FROM 'object' THEN 'options must be a JSON object'
        WHEN octet_length(args::text) + octet_length(kwargs::text) > 4 * 1024 * 1024
            THEN 'the arguments are over the limit of 4 MiB'
    END;
BEGIN
    IF problem IS NOT NULL THEN
        RAISE EXCEPTION 'leveret_enqueue: %', problem USING ERRCODE = 'invalid_parameter_value';
    END IF;
    INSERT INTO leveret_live (
        id, created_at, scheduled_at, priority, max_attempts, resolved, stage, queue_name,
        task_name, module_path, args, kwargs, extras
    ) VALUES (
        new_id, moment, moment, 0, 3, false, 'unresolved',
        coalesce(options ->> 'queue_name', 'default'), task_name, '', args::text, kwargs::text,
        jsonb_build_object('unchecked', true, 'options', options)::text
    );
    PERFORM pg_notify('leveret', 'work');
    RETURN new_id;
END
$$;
