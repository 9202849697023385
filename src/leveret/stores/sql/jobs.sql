-- name: next_job
SELECT id FROM leveret_live
WHERE stage = 'ready' AND queue_name = :queue_name
    AND (SELECT true FROM leveret_paused p WHERE p.queue_name = :queue_name) IS NULL
ORDER BY -priority, scheduled_at, id LIMIT 1 FOR UPDATE SKIP LOCKED;

-- name: lock_job
UPDATE leveret_live
SET stage = 'running', attempts = attempts + CAST(token = 0 AS integer), token = :token,
    worker_id = :consumer, started_at = {now}
WHERE id = :id RETURNING 1;

-- name: renew_job
UPDATE leveret_live SET progress = :progress, started_at = {now}
WHERE id = :id AND token = :token AND NOT cancel_requested RETURNING 1;

-- name: stale_jobs
SELECT {live_record}, token FROM leveret_live t
WHERE stage = 'running' AND task_name = :task_name AND started_at <= {now} - :age;

-- name: job_counts
SELECT
    queue_name,
    count(*) FILTER (WHERE stage = 'ready' OR stage = 'scheduled' AND scheduled_at <= {now}),
    count(*) FILTER (WHERE stage = 'running'),
    count(*) FILTER (WHERE stage <> 'running' AND scheduled_at = :never),
    count(*)
FROM leveret_live WHERE task_name = :task_name GROUP BY 1 ORDER BY 1;

-- name: job_ids
SELECT id FROM leveret_live
WHERE task_name = :task_name AND (:queue_name IS NULL OR queue_name = :queue_name)
    AND (NOT :exhausted OR stage <> 'running' AND scheduled_at = :never)
LIMIT 5000;
