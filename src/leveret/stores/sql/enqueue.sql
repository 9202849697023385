-- name: insert_tasks
INSERT INTO leveret_live (
    id, args, kwargs, extras, unique_key, concurrency_key, rate_key, flow_id, waiting, is_parent,
    parked_on, task_name, module_path, queue_name, priority, max_attempts, debounced, resolved,
    concurrency, rate_starts, rate_window, created_at, scheduled_at, expires_at, stage
)
SELECT
    id, args, kwargs, extras, unique_key, concurrency_key, rate_key, flow_id, waiting, is_parent,
    parked_on, :task_name, :module_path, :queue_name, :priority, :max_attempts, :debounced,
    :resolved, :concurrency, :rate_starts, :rate_window, {created}, {due}, {created} + :ttl,
    CASE
        WHEN waiting > 0 THEN 'blocked'
        WHEN NOT :resolved THEN 'unresolved'
        WHEN parked_on = concurrency_key THEN 'concurrency'
        WHEN parked_on = rate_key THEN 'rate'
        WHEN {due} > {now} THEN 'scheduled'
        ELSE 'ready'
    END
FROM :tasks(
    id uuid, args text, kwargs text, extras text, unique_key text, concurrency_key text,
    rate_key text, flow_id uuid, waiting integer, is_parent boolean, parked_on text,
    created_at float8
) AS o;

-- name: created
coalesce(o.created_at, {now})

-- name: due
coalesce(:scheduled_at, {created} + :delay)

-- name: insert_unique_tasks
{insert_tasks} WHERE true {unless_key_is_held} RETURNING id;

-- name: unless_key_is_held
ON CONFLICT (unique_key, holds_key) WHERE unique_key IS NOT NULL DO NOTHING

-- name: key_holders
SELECT unique_key, id, debounced FROM leveret_live WHERE unique_key IN :keys AND holds_key;

-- name: keep_from_starting
-- Claims skip a locked row, so the holder can't start before the caller's transaction ends.
SELECT id FROM leveret_live WHERE id IN :ids AND token = 0 FOR KEY SHARE;

-- name: debounce
UPDATE leveret_live AS t
SET args = o.new_args, kwargs = o.new_kwargs, extras = o.new_extras, parked_on = NULL,
    concurrency_key = o.new_concurrency_key, rate_key = o.new_rate_key,
    concurrency = o.permits, rate_starts = o.starts, rate_window = o.seconds,
    scheduled_at = coalesce(o.new_time, {now} + o.delay), expires_at = {now} + o.ttl,
    stage = CASE stage WHEN 'blocked' THEN stage ELSE 'scheduled' END
FROM :changes(
    task uuid, new_args text, new_kwargs text, new_extras text, new_concurrency_key text,
    new_rate_key text, new_time float8, delay float8, ttl float8, permits integer,
    starts integer, seconds integer
) AS o
WHERE {is_that_task} AND holds_key AND debounced
RETURNING id;

-- name: predecessors
SELECT unique_key, id FROM leveret_live WHERE unique_key IN :keys AND holds_key IS NULL;

-- name: block
UPDATE leveret_live AS t SET stage = 'blocked', waiting = waiting + o.more
FROM :counts(task uuid, more integer) AS o WHERE {is_that_task};

-- name: insert_edges
INSERT INTO leveret_edges (parent_id, child_id, kind, position, unchecked)
SELECT * FROM :edges(parent uuid, child uuid, kind text, place integer, unchecked boolean) AS o;

-- name: existing
SELECT id FROM leveret_live WHERE id IN :ids
UNION ALL SELECT id FROM leveret_history WHERE id IN :ids;

-- name: unresolved_tasks
SELECT id, args, kwargs, extras, flow_id, created_at, is_parent FROM leveret_live
WHERE stage = 'unresolved' AND task_name = :name AND module_path = :module
LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: delete_live
DELETE FROM leveret_live WHERE id IN :ids;
