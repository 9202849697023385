-- name: outcomes
:outcomes(
    task uuid, claim bigint, ending text, value text, seconds float8, reason text, failure text,
    refund boolean, crashed boolean, delay float8, retry_at float8, new_state text,
    new_progress text
) AS o

-- name: outcome_applies
{is_that_task} AND t.token = o.claim AND t.cancel_requested = :overruled

-- name: lasting_columns
id, created_at, priority, max_attempts, concurrency, rate_starts, rate_window, resolved, debounced,
flow_id, queue_name, task_name, module_path, unique_key, concurrency_key, rate_key, args, kwargs,
extras

-- name: attempts_after
attempts - CAST(refund AS integer)

-- name: crashes_after
crashes + CAST(crashed AS integer)

-- name: failures_after
coalesce(failures || failure, failures, failure)

-- name: started_after
CASE WHEN seconds IS NULL AND {attempts_after} = 0 THEN NULL ELSE started_at END

-- name: into_history
INSERT INTO leveret_history (
    {lasting_columns}, scheduled_at, expires_at, worker_id, started_at, completed_at, run_seconds,
    attempts, crashes, skipped, status, result, error, failures, progress, state
)
SELECT
    {lasting_columns}, scheduled_at, expires_at, worker_id, {started_after}, {now}, seconds,
    {attempts_after}, {crashes_after}, :skipped, ending, value, reason, {failures_after},
    coalesce(new_progress, progress), coalesce(new_state, state)

-- name: run_again
UPDATE leveret_live AS t
SET token = 0, worker_id = NULL, started_at = {started_after},
    attempts = {attempts_after}, crashes = {crashes_after}, failures = {failures_after},
    error = coalesce(reason, error), state = coalesce(new_state, state),
    progress = coalesce(new_progress, progress),
    expires_at = CASE WHEN seconds IS NULL THEN expires_at END,
    scheduled_at = coalesce(retry_at, {now} + delay, scheduled_at),
    stage = CASE
        WHEN waiting > 0 THEN 'blocked'
        WHEN coalesce(retry_at, {now} + delay, scheduled_at) > {now} THEN 'scheduled'
        ELSE 'ready'
    END
FROM {outcomes} WHERE {outcome_applies}
RETURNING id, concurrency_key;

-- name: cancel_requests
SELECT id FROM leveret_live WHERE id IN :ids AND cancel_requested;

-- name: lock_tasks
SELECT id, token <> 0 FROM leveret_live WHERE id IN :ids ORDER BY id FOR UPDATE;

-- name: request_cancel
UPDATE leveret_live SET cancel_requested = true WHERE id IN :ids;

-- name: expired_tasks
SELECT id FROM leveret_live WHERE expires_at <= {now} AND token = 0
LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: close_edges
UPDATE leveret_edges
SET unchecked = false, (ending, parent_name, value, error, failures) = (
    SELECT
        status, task_name, CASE kind WHEN 'value' THEN result END,
        CASE kind WHEN 'error' THEN h.error END,
        CASE WHEN kind = 'error' AND status <> 'completed' THEN h.failures END
    FROM leveret_history h WHERE h.id = parent_id
)
WHERE parent_id IN :parents AND ending IS NULL AND (:every_child OR child_id IN :children)
    AND (SELECT true FROM leveret_history h WHERE h.id = parent_id)
RETURNING parent_id, child_id, kind, ending, parent_name;

-- name: lock_children
SELECT id, waiting FROM leveret_live WHERE id IN :ids AND waiting > 0 ORDER BY id FOR NO KEY UPDATE;

-- name: set_waiting
UPDATE leveret_live AS t
SET waiting = o.remaining,
    scheduled_at = CASE WHEN o.remaining = 0 AND scheduled_at < {now} THEN {now} ELSE scheduled_at END,
    stage = CASE
        WHEN token <> 0 THEN stage  -- a pull-queue job, seized while it waited
        WHEN o.remaining > 0 THEN 'blocked'
        WHEN NOT resolved THEN 'unresolved'
        WHEN scheduled_at > {now} THEN 'scheduled'
        ELSE 'ready'
    END
FROM :counts(task uuid, remaining integer) AS o WHERE {is_that_task};

-- name: unchecked_parents
SELECT DISTINCT parent_id
FROM (SELECT parent_id FROM leveret_edges WHERE unchecked LIMIT :limit) AS some_edges;

-- name: mark_parents
UPDATE leveret_live SET is_parent = true
WHERE id IN :ids AND (
    SELECT true FROM leveret_live AS same WHERE same.id = leveret_live.id
    FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING id;

-- name: mark_checked
UPDATE leveret_edges SET unchecked = false WHERE parent_id IN :parents AND unchecked;

-- name: close_orphaned_edges
-- The parent ended and was pruned before these were committed, so how it ended is not known.
UPDATE leveret_edges SET unchecked = false, ending = 'cancelled', parent_name = '(pruned)'
WHERE parent_id IN :parents AND ending IS NULL
RETURNING parent_id, child_id, kind, ending, parent_name;
