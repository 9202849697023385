-- name: step_columns
task_id, generation, name, number, is_end, position, kind, status, value, error, started_at, ended_at,
event_id

-- name: load_steps
SELECT {step_columns} FROM leveret_steps WHERE task_id = :task_id;

-- name: add_steps
-- The lock keeps the task from being taken over until these can be seen.
INSERT INTO leveret_steps ({step_columns})
SELECT {step_columns} FROM :steps(
    claim bigint, task_id uuid, generation integer, name text, number integer, is_end boolean,
    position integer, kind text, status text, value text, error text, started_at float8,
    ended_at float8, event_id uuid
) AS o
WHERE (SELECT token = o.claim FROM leveret_live WHERE id = o.task_id FOR SHARE)
ON CONFLICT DO NOTHING
RETURNING CAST(task_id AS text), generation, name, number, is_end;

-- name: empty_events
UPDATE leveret_events SET value = NULL WHERE id IN :ids;

-- name: mailbox
SELECT false, queue_name, priority,
    (SELECT count(*) FROM leveret_events WHERE task_id = :task_id AND value IS NOT NULL)
FROM leveret_live WHERE id = :task_id
UNION ALL SELECT true, queue_name, priority, 0 FROM leveret_history WHERE id = :task_id;

-- name: add_event
INSERT INTO leveret_events (id, task_id, name, key, value, sent_at)
SELECT *, {now} FROM :events(id uuid, task_id uuid, name text, key text, value text) AS o WHERE true
ON CONFLICT DO NOTHING;

-- name: next_event
SELECT id, task_id, name, key, value, sent_at FROM leveret_events
WHERE task_id = :task_id AND name = :name AND value IS NOT NULL AND NOT id IN :ids
ORDER BY sent_at, id LIMIT 1;

-- name: delete_steps
DELETE FROM leveret_steps WHERE task_id IN :ids;

-- name: delete_events
DELETE FROM leveret_events WHERE task_id IN :ids;
