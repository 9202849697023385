-- name: poll
-- `lanes` hops through the ready index from one queue's name to the next.
WITH RECURSIVE lanes (name) AS (
    SELECT (SELECT queue_name FROM leveret_live WHERE stage = 'ready' ORDER BY queue_name LIMIT 1)
    UNION ALL
    SELECT (
        SELECT queue_name FROM leveret_live WHERE stage = 'ready' AND queue_name > name
        ORDER BY queue_name LIMIT 1
    )
    FROM lanes WHERE name IS NOT NULL
)
SELECT 'lane' AS kind, name, '' AS module, {now} AS moment FROM lanes
UNION ALL SELECT 'paused', queue_name, '', 0 FROM leveret_paused
UNION ALL SELECT 'scheduled', '', '', (
    SELECT scheduled_at FROM leveret_live WHERE stage = 'scheduled' ORDER BY scheduled_at LIMIT 1
)
UNION ALL SELECT 'wake', '', '', (
    SELECT wake_at FROM leveret_limits WHERE wake_at IS NOT NULL AND NOT key IN :foreign
    ORDER BY wake_at LIMIT 1
)
UNION ALL SELECT 'unchecked', '', '', (SELECT 1 FROM leveret_edges WHERE unchecked LIMIT 1)
UNION ALL SELECT DISTINCT 'unresolved', task_name, module_path, 0 FROM leveret_live
    WHERE stage = 'unresolved' AND task_name IN :spellings;

-- name: promote
UPDATE leveret_live AS t SET stage = 'ready'
FROM (
    SELECT id AS task FROM leveret_live WHERE stage = 'scheduled' AND scheduled_at <= {now}
    ORDER BY scheduled_at LIMIT :limit FOR NO KEY UPDATE SKIP LOCKED
) AS o
WHERE {is_that_task}
RETURNING 1;

-- name: candidate_columns
-priority AS rank, scheduled_at, id, task_name, crashes, debounced, expires_at, concurrency_key,
concurrency, rate_key, rate_starts, rate_window

-- name: claim_columns
id, token, task_name, queue_name, args, kwargs, attempts, max_attempts, crashes, priority,
scheduled_at, extras, state, concurrency_key, rate_window

-- name: runnable
task_name IN :names AND NOT queue_name IN :paused AND (
    queue_name IN :queues OR :every_queue AND substr(queue_name, 1, length(:pull)) <> :pull
)

-- name: lock_parked
SELECT {candidate_columns} FROM leveret_live WHERE id IN :ids AND coalesce(parked_on, '') <> ''
FOR UPDATE SKIP LOCKED;

-- name: as_claimed
stage = 'running', token = :token, worker_id = :worker_id, attempts = attempts + 1,
started_at = {now}

-- name: start
UPDATE leveret_live
SET {as_claimed}, parked_on = NULL, holds_key = CASE WHEN NOT debounced THEN holds_key END
WHERE id IN :ids
RETURNING {claim_columns};

-- name: take_plain
-- Takes the head of the queue if all of it is plain (see `Candidate.is_plain`), and else nothing.
WITH heads AS MATERIALIZED (
    SELECT id AS task, crashes > 0 OR debounced OR expires_at IS NOT NULL
        OR coalesce(concurrency_key, rate_key) IS NOT NULL AS special
    FROM ({ready_heads}) AS candidates
)
UPDATE leveret_live AS t SET {as_claimed}
FROM heads AS o
WHERE {is_that_task}
    AND (SELECT true FROM heads WHERE special LIMIT 1) IS NULL
    AND (SELECT true FROM leveret_revocations LIMIT 1) IS NULL
    AND (SELECT true FROM leveret_paused WHERE queue_name IN :lanes LIMIT 1) IS NULL

-- name: claim_plain
{take_plain} RETURNING {claim_columns};

-- name: claim_on_a_guess
-- Takes nothing if a poll would find anything due beyond the queues that were expected.
{take_plain} AND (
    SELECT true FROM ({poll}) AS found WHERE CASE kind
        WHEN 'lane' THEN name IS NOT NULL AND NOT name IN :expected
        WHEN 'paused' THEN false
        ELSE moment <= {now}
    END LIMIT 1
) IS NULL
RETURNING {claim_columns};

-- name: park
UPDATE leveret_live
SET stage = :stage, parked_on = CASE :stage WHEN 'rate' THEN rate_key ELSE concurrency_key END
WHERE id IN :ids AND stage <> :stage;

-- name: any_revocation
SELECT {now}, (SELECT true FROM leveret_revocations LIMIT 1);

-- name: lock_revocations
SELECT target, until, once FROM leveret_revocations WHERE target IN :targets FOR UPDATE;

-- name: spend_revocations
DELETE FROM leveret_revocations WHERE target IN :targets;

-- name: take_job
UPDATE leveret_live SET {as_claimed} WHERE id = (
    SELECT id FROM leveret_live WHERE stage = 'ready' AND queue_name = :queue_name
        AND (SELECT true FROM leveret_paused p WHERE p.queue_name = :queue_name) IS NULL
    ORDER BY -priority, scheduled_at, id LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING id;

-- name: has_work
SELECT
    (SELECT true FROM leveret_live WHERE stage = 'ready' AND {runnable} LIMIT 1),
    (SELECT true FROM leveret_live WHERE parked_on IS NOT NULL AND {runnable} LIMIT 1),
    (
        SELECT true FROM leveret_live
        WHERE stage = 'scheduled' AND scheduled_at <= {now} AND {runnable} LIMIT 1
    ),
    (
        SELECT true FROM leveret_live WHERE stage = 'running' AND {runnable}
            AND (SELECT heartbeat_at FROM leveret_workers w WHERE w.id = worker_id) < :alive_since
        LIMIT 1
    );
