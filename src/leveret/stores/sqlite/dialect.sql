-- name: now
:now

-- name: is_that_task
t.id = o.task

-- name: is
IS

-- name: position
instr

-- name: step_of_ending
CAST(completed_at / :step AS integer)

-- name: buckets
(SELECT count(*) FROM bounds WHERE bound < ran), (SELECT count(*) FROM bounds WHERE bound < waited)

-- name: pass_turnstile
-- There is only ever one writer.
SELECT 1;

-- name: ready_heads
SELECT {candidate_columns} FROM (SELECT value AS lane FROM json_each(:lanes)) CROSS JOIN leveret_live
WHERE leveret_live.rowid IN (
    SELECT rowid FROM leveret_live INDEXED BY leveret_live_ready
    WHERE stage = 'ready' AND queue_name = lane AND task_name IN :names
    ORDER BY -priority, scheduled_at, id LIMIT :limit
)
ORDER BY rank, scheduled_at, id LIMIT :limit;

-- name: parked_heads
-- A LIMIT can't depend on the outer row, so each key gives as many as the one with most room.
SELECT id, name FROM (
    SELECT id, name, room, priority, scheduled_at,
        row_number() OVER (PARTITION BY name ORDER BY -priority, scheduled_at, id) AS place
    FROM :keys(name text, room integer) AS o CROSS JOIN leveret_live
    WHERE leveret_live.rowid IN (
        SELECT rowid FROM leveret_live INDEXED BY leveret_live_parked
        WHERE parked_on = o.name AND {runnable}
        ORDER BY -priority, scheduled_at, id
        LIMIT (SELECT max(room) FROM :keys(name text, room integer) AS every)
    )
)
WHERE place <= room ORDER BY -priority, scheduled_at, id LIMIT :limit;

-- name: complete
{into_history} FROM {completions} CROSS JOIN leveret_live AS t WHERE {completion_applies};
DELETE FROM leveret_live WHERE rowid IN (
    SELECT t.rowid FROM {completions} CROSS JOIN leveret_live AS t WHERE {completion_applies}
)
RETURNING id, concurrency_key, is_parent;

-- name: hint
UPDATE leveret_hints SET count = count + 1 WHERE name IN :hints;

-- name: hints
SELECT name, count FROM leveret_hints;
