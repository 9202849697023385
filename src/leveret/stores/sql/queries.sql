-- name: error_type
coalesce(substr(error, 1, {position}(error || ':', ':') - 1), '')

-- name: matches
(:queue_name IS NULL OR queue_name = :queue_name)
AND (:task_name IS NULL OR {name} = :task_name)
AND (:worker_id IS NULL OR worker_id = :worker_id)
AND (:created_after IS NULL OR created_at >= :created_after)
AND (:created_before IS NULL OR created_at < :created_before)
AND (:due_from IS NULL OR scheduled_at >= :due_from)
AND (:flow_id IS NULL OR flow_id = :flow_id) AND (:batch_id IS NULL OR batch_id = :batch_id)
AND (:key IS NULL OR fair_key = :key OR concurrency_key = :key OR rate_key = :key)
AND (:name_part IS NULL OR {position}(lower(task_name), lower(:name_part)) > 0)
AND (:error_type IS NULL OR {error_type} = :error_type)
AND (:error IS NULL OR {position}(lower(error), lower(:error)) > 0)

-- name: text_matches
{position}(lower(task_name || ' ' || coalesce(error, '')), lower(:text)) > 0
OR {position}(lower(args || ' ' || kwargs), lower(:text)) > 0
OR (:quoted_text <> :text AND {position}(lower(args || ' ' || kwargs), lower(:quoted_text)) > 0)
OR (:id_part IS NOT NULL AND {position}(CAST(id AS text), :id_part) > 0)

-- name: result_matches
{position}(lower(result), lower(:text)) > 0
OR (:quoted_text <> :text AND {position}(lower(result), lower(:quoted_text)) > 0)

-- name: live_matches
{matches} AND :ended_before IS NULL AND (:text IS NULL OR {text_matches})
AND (:status IS NULL OR (stage = 'running') = (:status = 'running'))

-- name: history_matches
{matches} AND (:ended_before IS NULL OR completed_at < :ended_before)
AND (:text IS NULL OR {text_matches} OR {result_matches})

-- name: live_order
FROM leveret_live WHERE id < :below AND id >= :above ORDER BY id DESC

-- name: history_order
FROM leveret_history WHERE id < :below AND id >= :above ORDER BY id DESC

-- name: ending_order
FROM leveret_history
WHERE status = :status AND completed_at <= :at AND (completed_at < :at OR id < :below)
ORDER BY completed_at DESC, id DESC

-- name: scan_live
SELECT 0, id FROM (SELECT * {live_order} LIMIT :window) AS t WHERE {live_matches} LIMIT :limit;

-- name: scan_history
SELECT 0, id FROM (SELECT * {history_order} LIMIT :window) AS t
WHERE {history_matches} LIMIT :limit;

-- name: scan_ending
SELECT completed_at, id FROM (SELECT * {ending_order} LIMIT :window) AS t
WHERE {history_matches} LIMIT :limit;

-- name: scan_running
WITH running AS MATERIALIZED (SELECT id FROM leveret_live WHERE stage = 'running' AND {live_matches})
SELECT 0, id FROM running WHERE id < :below AND id >= :above ORDER BY id DESC LIMIT :limit;

-- name: edge_of_live
SELECT 0, id {live_order} LIMIT 1 OFFSET :window - 1;

-- name: edge_of_history
SELECT 0, id {history_order} LIMIT 1 OFFSET :window - 1;

-- name: edge_of_ending
SELECT completed_at, id {ending_order} LIMIT 1 OFFSET :window - 1;

-- name: count_live
SELECT count(*) FROM (SELECT 1 FROM leveret_live WHERE {live_matches} LIMIT :cap) AS t;

-- name: count_history
SELECT count(*) FROM (
    SELECT 1 FROM leveret_history WHERE status IN :statuses AND {history_matches} LIMIT :cap
) AS t;

-- name: backlog
SELECT queue_name, {name}, module_path, stage, count(*), min(scheduled_at),
    count(*) FILTER (WHERE scheduled_at <= {now}), count(*) FILTER (WHERE scheduled_at = :never)
FROM leveret_live WHERE :task_name IS NULL OR {name} = :task_name GROUP BY 1, 2, 3, 4;

-- name: ended_between
FROM leveret_history
WHERE status IN ('completed', 'failed', 'cancelled', 'expired')
    AND completed_at >= :since AND completed_at < :until

-- name: ended_since
SELECT id {ended_between} LIMIT :limit;

-- name: ended
SELECT {step_of_ending}, queue_name, status, count(*) {ended_between} GROUP BY 1, 2, 3;

-- name: durations
WITH bounds AS MATERIALIZED (SELECT bound FROM :bounds(bound float8) AS o)
SELECT queue_name, {buckets}, count(*), sum(ran), sum(waited)
FROM (
    SELECT queue_name, run_seconds AS ran,
        CASE WHEN started_at > scheduled_at THEN started_at - scheduled_at ELSE 0.0 END AS waited
    {ended_between} AND started_at IS NOT NULL AND run_seconds IS NOT NULL
) AS t
GROUP BY 1, 2, 3;

-- name: failure_groups
SELECT {name}, {error_type}, count(*), min(completed_at), max(completed_at), max(CAST(id AS text))
FROM leveret_history WHERE status = 'failed' GROUP BY 1, 2 ORDER BY 5 DESC LIMIT :limit;

-- name: flow_members
(
    SELECT id, stage FROM leveret_live WHERE flow_id = :flow_id
    UNION ALL SELECT id, status FROM leveret_history WHERE flow_id = :flow_id
) AS members

-- name: flow
SELECT id FROM {flow_members} WHERE :status IS NULL OR stage || '' = :status ORDER BY id LIMIT :limit;

-- name: flow_stages
SELECT stage, count(*) FROM {flow_members} GROUP BY 1;

-- name: edges
SELECT parent_id, child_id, kind, position FROM leveret_edges WHERE parent_id IN :ids
UNION ALL
SELECT parent_id, child_id, kind, position FROM leveret_edges
WHERE child_id IN :ids AND NOT parent_id IN :ids
LIMIT :limit;

-- name: delete_ended
DELETE FROM leveret_history WHERE id IN :ids RETURNING id;

-- name: copied_columns
id, queue_name, task_name, module_path, args, kwargs, error, failures, attempts, max_attempts,
crashes, priority, created_at, scheduled_at, started_at, expires_at, progress, state, extras

-- name: records
:records(
    id uuid, queue_name text, task_name text, module_path text, args text, kwargs text, stage text,
    result text, error text, failures text, attempts integer, max_attempts integer,
    crashes integer, priority integer, created_at float8, scheduled_at float8, started_at float8,
    completed_at float8, last_heartbeat float8, expires_at float8, run_seconds float8,
    worker_id text, progress text, state text, extras text
) AS o

-- name: copy_live
INSERT INTO leveret_live ({copied_columns}, stage, resolved)
SELECT {copied_columns}, stage, stage <> 'unresolved' FROM {records} WHERE true
ON CONFLICT DO NOTHING RETURNING id;

-- name: copy_ended
INSERT INTO leveret_history (
    {copied_columns}, status, result, completed_at, run_seconds, worker_id, resolved
)
SELECT {copied_columns}, stage, result, completed_at, run_seconds, worker_id, false
FROM {records} WHERE true ON CONFLICT DO NOTHING RETURNING id;
