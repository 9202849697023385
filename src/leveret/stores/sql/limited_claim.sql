-- name: locked_candidates
-- Follows a `head`. A task is locked only after its keys, so whoever has a key sees its tasks in
-- their order. The last column says whether it is revoked.
SELECT
    0 - priority AS rank, scheduled_at, id, {name}, crashes, debounced, expires_at, concurrency_key,
    concurrency, rate_key, rate_starts, rate_window, queue_name, parked_on, fair_key, fair_weight,
    {any_revocation} AND (
        SELECT true FROM leveret_revocations
        WHERE target IN ('id:' || CAST(id AS text), 'task:' || {name})
            AND coalesce(until > {now}, true)
        UNION ALL
        SELECT true FROM :renamed(called text, also text) AS renamed WHERE called = {name} AND (
            SELECT coalesce(until > {now}, true) FROM leveret_revocations
            WHERE target = 'task:' || also
        )
        LIMIT 1
    ) IS NOT NULL

-- name: if_free
{at_that_place} AND {keys_are_free} LIMIT :limit FOR UPDATE OF t SKIP LOCKED

-- name: for_this_worker
NOT {name} IN :unknown AND {served}

-- name: lane_candidates
WITH found AS MATERIALIZED ({locked_candidates} FROM {lane_heads} {if_free}) {found_and_noted};

-- name: parked_candidates
WITH found AS MATERIALIZED ({locked_candidates} FROM ({parked_heads}) AS head {if_free})
{found_and_noted};

-- name: turn_candidates
WITH found AS MATERIALIZED ({locked_candidates} FROM ({turn_heads}) AS head {if_free})
{found_and_noted};

-- name: short_line_candidates
WITH found AS MATERIALIZED ({locked_candidates} FROM ({short_line_heads}) AS head {if_free})
{found_and_noted};

-- name: in_a_fair_line
fair_key IS NOT NULL AND stage IN ('ready', 'concurrency', 'rate')

-- name: fair_order
ORDER BY coalesce(parked_on, ''), queue_name, 0 - priority, fair_key, scheduled_at, id LIMIT 1

-- name: in_that_line
{in_a_fair_line} AND coalesce(parked_on, '') = o.line AND queue_name = o.queue

-- name: fair_lines
-- The ready tasks' lines and those of the open keys, each with its first rank, and the rank at
-- which a claim's worth of tasks ends, if it has more.
WITH RECURSIVE hops (line, queue) AS (
    SELECT key, (
        SELECT queue_name FROM leveret_live
        WHERE {in_a_fair_line} AND coalesce(parked_on, '') = key {fair_order}
    )
    FROM (SELECT {no_key} AS key UNION ALL SELECT key FROM ({open_keys}) AS open_keys) AS lines
    UNION ALL
    SELECT line, (
        SELECT queue_name FROM leveret_live
        WHERE {in_a_fair_line} AND coalesce(parked_on, '') = line AND queue_name > queue {fair_order}
    )
    FROM hops WHERE queue IS NOT NULL
)
SELECT
    line, queue, (SELECT 0 - priority FROM leveret_live WHERE {in_that_line} {fair_order}),
    (SELECT 0 - priority FROM leveret_live WHERE {in_that_line} {fair_order} OFFSET :limit)
FROM hops AS o WHERE queue IS NOT NULL;

-- name: at_this_rank
{in_a_fair_line} AND coalesce(parked_on, '') = :line AND queue_name = :queue AND 0 - priority = :rank

-- name: fair_keys
-- From key to key, starting after the cursor and going round, with each one's weight.
WITH RECURSIVE hops (place, count) AS (
    SELECT coalesce(
        (SELECT {row} FROM leveret_live WHERE {at_this_rank} AND fair_key > :cursor {fair_order}),
        (SELECT {row} FROM leveret_live WHERE {at_this_rank} {fair_order})
    ), 1
    UNION ALL
    SELECT coalesce(
        (
            SELECT {row} FROM leveret_live WHERE {at_this_rank} AND head.fair_key > :cursor
                AND fair_key > head.fair_key {fair_order}
        ),
        (
            SELECT {row} FROM leveret_live
            WHERE {at_this_rank} AND fair_key <= :cursor
                AND fair_key > CASE WHEN head.fair_key > :cursor THEN '' ELSE head.fair_key END
            {fair_order}
        )
    ), count + 1
    FROM hops CROSS JOIN leveret_live AS head WHERE head.{row} = place AND count < :limit
)
SELECT fair_key, fair_weight FROM hops CROSS JOIN leveret_live AS head WHERE head.{row} = place
ORDER BY count;

-- name: start
UPDATE leveret_live
SET {as_claimed}, parked_on = NULL, holds_key = CASE WHEN NOT debounced THEN holds_key END
WHERE id IN :ids
RETURNING {claim_columns};

-- name: park
UPDATE leveret_live
SET stage = :stage, parked_on = CASE :stage WHEN 'rate' THEN rate_key ELSE concurrency_key END
WHERE id IN :ids AND stage <> :stage;

-- name: lock_revocations
-- One that another claim is spending is left out.
SELECT target, until, once FROM leveret_revocations WHERE target IN :targets AND NOT once
UNION ALL SELECT * FROM (
    SELECT target, until, once FROM leveret_revocations WHERE target IN :targets AND once
    FOR UPDATE SKIP LOCKED
) AS spendable;

-- name: spend_revocations
DELETE FROM leveret_revocations WHERE target IN :targets;
