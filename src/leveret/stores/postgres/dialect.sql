-- name: now
date_part('epoch', statement_timestamp())

-- name: is_that_task
-- A range can't be hashed or merged, so this is an index lookup however stale the statistics are.
t.id BETWEEN o.task AND o.task

-- name: is
IS NOT DISTINCT FROM

-- name: position
strpos

-- name: step_of_ending
CAST(floor(completed_at / :step) AS bigint)

-- name: buckets
{bound_count} - width_bucket(-ran, {negated_bounds}),
{bound_count} - width_bucket(-waited, {negated_bounds})

-- name: bound_count
(SELECT count(*) FROM bounds)

-- name: negated_bounds
ARRAY(SELECT -bound FROM bounds ORDER BY 1)

-- name: lock_space
-- Leveret's advisory locks are per schema: the first key is its table's own identifier.
CAST(CAST('leveret_live' AS regclass) AS integer)

-- name: pass_turnstile
SELECT pg_advisory_xact_lock({lock_space}, 1);

-- name: ready_heads
SELECT head.* FROM unnest(CAST(:lanes AS text[])) AS lane, LATERAL (
    SELECT {candidate_columns} FROM leveret_live
    WHERE stage = 'ready' AND queue_name = lane AND task_name IN :names
        AND (-priority, scheduled_at, id) > (:rank, :due, :after)
    ORDER BY -priority, scheduled_at, id LIMIT :limit FOR UPDATE SKIP LOCKED
) AS head
ORDER BY rank, scheduled_at, id LIMIT :limit;

-- name: parked_heads
SELECT id, name FROM :keys(name text, room integer) AS o, LATERAL (
    SELECT id, priority, scheduled_at FROM leveret_live WHERE parked_on = o.name AND {runnable}
    ORDER BY -priority, scheduled_at, id LIMIT o.room
) AS head
ORDER BY -priority, scheduled_at, id LIMIT :limit;

-- name: complete
WITH moved AS (
    DELETE FROM leveret_live AS t USING {completions} WHERE {completion_applies} RETURNING t.*, o.*
), kept AS ({into_history} FROM moved)
SELECT id, concurrency_key, is_parent FROM moved;

-- name: hint
-- Committing a notification takes a lock on the whole cluster. Whoever finds another about to
-- send the same one leaves it to that one, and listeners look a few more times after each.
SELECT pg_notify('leveret', :hint)
WHERE :always OR pg_try_advisory_xact_lock({lock_space}, :slot);

-- name: limits
SELECT set_config('jit', 'off', true), set_config('lock_timeout', :lock_timeout, true),
    set_config('idle_in_transaction_session_timeout', :idle_timeout, true),
    -- Below 1, as some hosts set it, times come back rounded.
    set_config('extra_float_digits', '3', true)

-- name: limits_by_index
-- A queue's statistics are always stale: it was empty when analyzed, and now holds a million.
{limits}, set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
    set_config('enable_sort', 'off', true),
    set_config('plan_cache_mode', 'force_generic_plan', true);

-- name: uptime
-- The checkpointer also starts anew when the server recovers from a crash without exiting.
SELECT date_part('epoch', statement_timestamp() - greatest(
    pg_postmaster_start_time(),
    (SELECT max(backend_start) FROM pg_stat_activity WHERE backend_type = 'checkpointer')
));

-- name: dead_rows
SELECT pg_stat_get_dead_tuples(CAST('leveret_live' AS regclass)),
    pg_stat_get_live_tuples(CAST('leveret_live' AS regclass));

-- name: oldest_transaction
SELECT pid, date_part('epoch', statement_timestamp() - xact_start) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
    AND (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL) AND xact_start IS NOT NULL
ORDER BY xact_start LIMIT 1;
