-- Whoever parks a task on a key or frees one of its permits first locks the key's row, in key
-- order. So no task is parked just after the last permit came back, with nobody left to wake it.

-- name: open_keys
SELECT key, capacity FROM leveret_limits WHERE wake_at <= {now} AND NOT key IN :foreign
ORDER BY wake_at LIMIT :limit;

-- name: lock_keys
INSERT INTO leveret_limits (key, capacity, idle_at)
SELECT name, size, {now} FROM :keys(name text, size integer) AS o WHERE true
ON CONFLICT (key) DO UPDATE SET capacity = excluded.capacity
RETURNING key, starts, parked;

-- name: count_permits
SELECT concurrency_key, count(*) FROM leveret_live
WHERE token <> 0 AND concurrency_key IN :keys GROUP BY concurrency_key;

-- name: save_keys
INSERT INTO leveret_limits (key, capacity, starts, idle_at, parked, wake_at)
SELECT name, size, log, idle, {has_parked}, CASE WHEN {has_parked} THEN opens END
FROM :keys(name text, size integer, log text, idle float8, opens float8) AS o WHERE true
ON CONFLICT (key) DO UPDATE
SET capacity = excluded.capacity, starts = excluded.starts, idle_at = excluded.idle_at,
    parked = excluded.parked, wake_at = excluded.wake_at
RETURNING key, wake_at;

-- name: has_parked
(SELECT true FROM leveret_live WHERE parked_on = o.name LIMIT 1) IS NOT NULL

-- name: note_parked
INSERT INTO leveret_limits (key, capacity, idle_at, parked, wake_at)
SELECT name, size, {now}, true, {now} FROM :keys(name text, size integer) AS o WHERE true
ON CONFLICT (key) DO UPDATE SET parked = true, wake_at = excluded.wake_at;

-- name: release_permits
INSERT INTO leveret_limits (key, capacity, idle_at)
SELECT name, 1, {now} FROM :keys(name text) AS o WHERE true
ON CONFLICT (key) DO UPDATE
SET wake_at = CASE WHEN leveret_limits.parked THEN coalesce(leveret_limits.wake_at, {now}) END;

-- name: prune_keys
DELETE FROM leveret_limits WHERE key IN (
    SELECT key FROM leveret_limits WHERE NOT parked AND idle_at <= {now}
        AND (SELECT true FROM leveret_live WHERE token <> 0 AND concurrency_key = key LIMIT 1) IS NULL
    LIMIT :limit FOR UPDATE SKIP LOCKED
);
