-- name: insert_tasks
INSERT INTO leveret_live (
    id, args, kwargs, extras, unique_key, concurrency_key, rate_key, fair_key, flow_id, batch_key,
    waiting, is_parent, parked_on, fair_weight,
    task_name, module_path, queue_name, priority, max_attempts, debounced, resolved,
    concurrency, rate_starts, rate_window, created_at, scheduled_at, expires_at, stage
)
SELECT
    id, args, kwargs, extras, unique_key, concurrency_key, rate_key, fair_key, flow_id, batch_key,
    waiting, is_parent, parked_on, :fair_weight,
    :task_name, :module_path, :queue_name, :priority, :max_attempts, :debounced,
    :resolved, :concurrency, :rate_starts, :rate_window, {enqueued_at}, {due}, {enqueued_at} + :ttl,
    CASE
        WHEN waiting > 0 THEN 'blocked'
        WHEN NOT :resolved THEN 'unresolved'
        WHEN batch_key IS NOT NULL THEN 'gathering'
        WHEN parked_on = concurrency_key THEN 'concurrency'
        WHEN parked_on = rate_key THEN 'rate'
        WHEN {due} > {enqueued_at} THEN 'scheduled'
        ELSE 'ready'
    END
FROM :tasks(
    id uuid, args text, kwargs text, extras text, unique_key text, concurrency_key text,
    rate_key text, fair_key text, flow_id uuid, batch_key text, waiting integer, is_parent boolean,
    parked_on text
) AS o;

-- name: due
coalesce(:scheduled_at, {enqueued_at} + :delay)

-- name: insert_unique_tasks
{insert_tasks} WHERE true {unless_key_is_held} RETURNING id;

-- name: unless_key_is_held
ON CONFLICT (unique_key, holds_key) WHERE unique_key IS NOT NULL DO NOTHING

-- name: key_holders
SELECT unique_key, id, debounced, token = 0 FROM leveret_live WHERE unique_key IN :keys AND holds_key;

-- name: keep_from_starting
-- Claims skip a locked row, so the holder can't start before the caller's transaction ends.
SELECT id FROM leveret_live WHERE id IN :ids AND token = 0 FOR KEY SHARE;

-- name: existing
SELECT id FROM leveret_live WHERE id IN :ids
UNION ALL SELECT id FROM leveret_history WHERE id IN :ids;

-- name: unresolved_ids
SELECT id FROM leveret_live
WHERE stage = 'unresolved' AND task_name = :name AND module_path = :module AND NOT id IN :ids
LIMIT :limit;

-- name: unresolved_tasks
SELECT id, args, kwargs, extras FROM leveret_live WHERE id IN :ids AND stage || '' = 'unresolved'
FOR UPDATE SKIP LOCKED;
