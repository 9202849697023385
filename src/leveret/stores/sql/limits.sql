-- Whoever takes a permit of a key, or parks a task on it, holds the lock on the key's row. Workers
-- never wait for that lock. One that has freed a permit and can't get the lock, because a claim may
-- be parking a task just then, looks at the key in its own next claim.
--
-- The "noted" keys are those of the rows that this transaction's last statements have found. On
-- PostgreSQL they stay in the server, so that all of these travel in the same round trip.

-- name: add_keys
INSERT INTO leveret_limits (key, capacity, idle_at)
SELECT name, 1, {now} FROM {noted_keys}
WHERE CASE WHEN (SELECT true FROM leveret_limits WHERE key = name) THEN false ELSE {may_add_key} END
ON CONFLICT DO NOTHING;

-- name: lock_keys
SELECT key, capacity, starts, parked FROM leveret_limits WHERE key {is_noted}
FOR NO KEY UPDATE SKIP LOCKED;

-- name: has_permit
-- The items that join a batch get a negative token. The first part is the index's condition.
token <> 0 AND token > 0

-- name: count_permits
SELECT concurrency_key, count(*) FROM leveret_live
WHERE {has_permit} AND concurrency_key {is_noted} GROUP BY concurrency_key;

-- name: save_keys
INSERT INTO leveret_limits (key, capacity, starts, idle_at, parked, wake_at)
SELECT name, size, log, idle, {has_parked}, CASE WHEN {has_parked} THEN opens END
FROM :keys(name text, size integer, log text, idle float8, opens float8) AS o WHERE true
ON CONFLICT (key) DO UPDATE
SET capacity = excluded.capacity, starts = excluded.starts, idle_at = excluded.idle_at,
    parked = excluded.parked, wake_at = excluded.wake_at
RETURNING key, wake_at;

-- name: await_keys
-- For a refund, which is rare. A claim never waits, so this can't deadlock with one.
SELECT key, starts FROM leveret_limits WHERE key IN :keys ORDER BY key FOR NO KEY UPDATE;

-- name: save_refunds
UPDATE leveret_limits SET starts = o.log, wake_at = CASE WHEN parked THEN {now} END
FROM :refunds(name text, log text) AS o WHERE key = o.name;

-- name: has_parked
(SELECT true FROM leveret_live WHERE parked_on = o.name ORDER BY -priority LIMIT 1) IS NOT NULL

-- name: note_parked
INSERT INTO leveret_limits (key, capacity, idle_at, parked, wake_at)
SELECT name, size, {now}, true, {now} FROM :keys(name text, size integer) AS o WHERE true
ON CONFLICT (key) DO UPDATE SET parked = true, wake_at = excluded.wake_at;

-- name: wake_keys
UPDATE leveret_limits SET wake_at = {now} WHERE key {is_noted} AND parked AND wake_at IS NULL AND (
    SELECT true FROM leveret_limits AS same WHERE same.key = leveret_limits.key
    FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING {tell_workers};

-- name: wake_forgotten_keys
-- A worker may have died between freeing a permit and its next claim.
UPDATE leveret_limits SET wake_at = {now} WHERE key IN (
    SELECT key FROM leveret_limits WHERE parked AND wake_at IS NULL
        AND capacity > (SELECT count(*) FROM leveret_live WHERE {has_permit} AND concurrency_key = key)
    FOR NO KEY UPDATE SKIP LOCKED
);

-- name: prune_keys
DELETE FROM leveret_limits WHERE key IN (
    SELECT key FROM leveret_limits WHERE NOT parked AND idle_at <= {now}
        AND (SELECT true FROM leveret_live WHERE token <> 0 AND concurrency_key = key LIMIT 1) IS NULL
    LIMIT :limit FOR UPDATE SKIP LOCKED
);
