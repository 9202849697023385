-- name: heartbeat
INSERT INTO leveret_workers
VALUES (:id, :host, :pid, :queues, :tasks, :concurrency, :lease, {now}, {now})
ON CONFLICT (id) DO UPDATE SET lease = excluded.lease, heartbeat_at = excluded.heartbeat_at;

-- name: workers
SELECT id, host, pid, queues, tasks, concurrency, lease, started_at, heartbeat_at
FROM leveret_workers WHERE heartbeat_at + lease > {now} AND lease > 0 ORDER BY started_at, id;

-- name: held
SELECT id, token, cancel_requested FROM leveret_live
WHERE stage = 'running' AND worker_id = :worker_id;

-- name: lapsed_workers
SELECT id FROM leveret_workers WHERE heartbeat_at + lease <= {now} AND lease <= :observed;

-- name: abandoned
SELECT worker_id, {claim_columns} FROM leveret_live
WHERE stage = 'running' AND worker_id IN :workers LIMIT :limit;

-- name: prune_workers
DELETE FROM leveret_workers WHERE heartbeat_at + lease < {now} - :age AND (
    SELECT true FROM leveret_live WHERE stage = 'running' AND worker_id = leveret_workers.id LIMIT 1
) IS NULL;

-- name: publish
INSERT INTO leveret_specs SELECT * FROM :specs(name text, spec text) AS o WHERE true
ON CONFLICT (name) DO UPDATE SET spec = excluded.spec;

-- name: specs
SELECT spec FROM leveret_specs ORDER BY name;

-- name: pause
INSERT INTO leveret_paused VALUES (:queue_name) ON CONFLICT DO NOTHING;

-- name: resume
DELETE FROM leveret_paused WHERE queue_name = :queue_name;

-- name: revoke
INSERT INTO leveret_revocations VALUES (:target, :until, :once, {now})
ON CONFLICT (target) DO UPDATE
SET until = excluded.until, once = excluded.once, created_at = excluded.created_at;

-- name: restore
DELETE FROM leveret_revocations WHERE target IN :targets RETURNING target;

-- name: revocations
SELECT target, until, once FROM leveret_revocations WHERE target IN :targets;

-- name: lapsed_revocations
DELETE FROM leveret_revocations WHERE until <= {now};

-- name: old_revocations
SELECT target FROM leveret_revocations
WHERE substr(target, 1, length(:prefix)) = :prefix AND created_at < {now} - :age;

-- name: schedules
SELECT task_name, rule, watermark, next_at, last_at, last_task_id FROM leveret_schedules
ORDER BY task_name;

-- name: add_schedule
INSERT INTO leveret_schedules
VALUES (:task_name, :rule, :watermark, :next_at, :last_at, :last_task_id)
ON CONFLICT DO NOTHING RETURNING 1;

-- name: advance_schedule
UPDATE leveret_schedules
SET rule = :rule, watermark = :watermark, next_at = :next_at, last_at = :last_at,
    last_task_id = :last_task_id
WHERE task_name = :task_name AND watermark = :expected RETURNING 1;

-- name: lock_is_held
(
    coalesce(expires_at > {now}, false) OR coalesce((
        SELECT t.token = leveret_locks.token FROM leveret_live t WHERE t.id = leveret_locks.task_id
    ), false)
)

-- name: reach_lock
-- Waits for whoever is taking it, so that the next statement sees that holder's claim.
INSERT INTO leveret_locks (name, holder_id) VALUES (:name, '')
ON CONFLICT (name) DO UPDATE SET holder_id = leveret_locks.holder_id;

-- name: acquire_lock
UPDATE leveret_locks
SET holder_id = :id, task_id = :task_id, token = :token, expires_at = {now} + :lease
WHERE name = :name AND (holder_id = :id OR NOT {lock_is_held}) RETURNING 1;

-- name: release_lock
DELETE FROM leveret_locks WHERE name = :name AND holder_id = coalesce(:holder_id, holder_id)
RETURNING 1;

-- name: is_locked
SELECT 1 FROM leveret_locks WHERE name = :name AND {lock_is_held};
