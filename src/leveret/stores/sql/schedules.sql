-- name: schedule_columns
name, source, task_name, rule, call, version, paused, watermark, next_at, wake_at, last_at,
last_task_id, problem, owed, app, has_left

-- name: lock_schedule
SELECT {schedule_columns} FROM leveret_timetable WHERE name = :name FOR UPDATE;

-- name: add_schedule
INSERT INTO leveret_timetable ({schedule_columns})
SELECT * FROM :rows(
    name text, source text, task_name text, rule text, call text, version bigint, paused boolean,
    watermark float8, next_at float8, wake_at float8, last_at float8, last_task_id uuid,
    problem text, owed text, app text, has_left boolean
) AS o WHERE true
ON CONFLICT DO NOTHING RETURNING 1;

-- name: delete_schedule
DELETE FROM leveret_timetable WHERE name = :name;

-- name: api_schedules
SELECT {schedule_columns} FROM leveret_timetable
WHERE source = 'api' AND name > :after AND name >= :prefix AND name < :beyond
ORDER BY name LIMIT :limit;

-- name: code_schedules
SELECT {schedule_columns} FROM leveret_timetable
WHERE source = 'code' AND name > :after AND name >= :prefix AND name < :beyond
ORDER BY name LIMIT :limit;

-- name: matching_schedules
FROM leveret_timetable WHERE source = 'api' AND name > :after
AND (:text IS NULL OR {position}(lower(name || ' ' || task_name), lower(:text)) > 0)
AND (:troubled_at IS NULL OR NOT paused AND (problem IS NOT NULL OR next_at < :troubled_at))

-- name: search_schedules
SELECT {schedule_columns} {matching_schedules} ORDER BY name LIMIT :limit;

-- name: count_schedules
SELECT count(*) {matching_schedules};

-- name: next_wake
SELECT {now}, (SELECT wake_at FROM leveret_timetable WHERE wake_at IS NOT NULL ORDER BY 1 LIMIT 1);

-- name: take_schedules
UPDATE leveret_timetable SET version = :version, wake_at = {now} + :seconds WHERE {row} {in_rows}(
    SELECT {row} FROM leveret_timetable WHERE wake_at <= {now} ORDER BY wake_at
    LIMIT :limit FOR UPDATE SKIP LOCKED
))
RETURNING {schedule_columns};

-- name: advance_schedules
-- One that a caller's transaction has locked is being edited.
UPDATE leveret_timetable AS t
SET version = :version, watermark = o.mark, next_at = o.next, wake_at = o.wake, last_at = o.last,
    last_task_id = o.task, problem = o.trouble, owed = o.left_over
FROM :moves(
    key text, taken bigint, mark float8, next float8, wake float8, last float8, task uuid,
    trouble text, left_over text
) AS o
WHERE t.name BETWEEN o.key AND o.key AND t.version = o.taken
    AND (SELECT true FROM leveret_timetable WHERE name = o.key FOR UPDATE SKIP LOCKED)
RETURNING name;
