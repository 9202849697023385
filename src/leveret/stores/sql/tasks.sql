-- name: time
SELECT {now};

-- name: live_record
t.id, t.queue_name, task_name, module_path, args, kwargs, stage, NULL, error, failures, attempts,
max_attempts, crashes, priority, created_at, scheduled_at, t.started_at, CAST(NULL AS float8),
(SELECT heartbeat_at FROM leveret_workers w WHERE w.id = t.worker_id), expires_at,
CAST(NULL AS float8), worker_id, progress, state, extras, flow_id, waiting,
(SELECT true FROM leveret_paused p WHERE p.queue_name = t.queue_name) IS NOT NULL

-- name: history_record
t.id, queue_name, task_name, module_path, args, kwargs, status, result, error, failures, attempts,
max_attempts, crashes, priority, created_at, scheduled_at, started_at, completed_at,
CAST(NULL AS float8), expires_at, run_seconds, worker_id, progress, state, extras, flow_id, 0, false

-- name: fetch
SELECT {live_record} FROM leveret_live t WHERE id IN :ids
UNION ALL SELECT {history_record} FROM leveret_history t WHERE id IN :ids;

-- name: endings
SELECT id, task_name, NULL, NULL, NULL, NULL FROM leveret_live WHERE id IN :ids
UNION ALL
SELECT id, task_name, status, result, error, failures FROM leveret_history WHERE id IN :ids;

-- name: running
SELECT
    id, token, worker_id, task_name, queue_name, attempts, crashes, started_at, cancel_requested
FROM leveret_live WHERE stage = 'running'

-- name: overdue
SELECT id FROM leveret_live WHERE expires_at <= {now} AND token = 0
LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: prune_history
DELETE FROM leveret_history WHERE id IN (
    SELECT id FROM leveret_history WHERE status = :status AND completed_at < {now} - :age
    ORDER BY completed_at LIMIT :limit FOR UPDATE SKIP LOCKED
)
RETURNING id;
