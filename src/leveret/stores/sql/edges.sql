-- name: insert_edges
INSERT INTO leveret_edges (parent_id, child_id, kind, position, unchecked)
SELECT * FROM :edges(parent uuid, child uuid, kind text, place integer, unchecked boolean) AS o;

-- name: edge_columns
parent_id, child_id, kind, ending, parent_name,
CASE ending WHEN 'cancelled' THEN
    (SELECT h.error FROM leveret_history h WHERE h.id = parent_id AND skipped)
END

-- name: still_open
parent_id IN :parents AND ending IS NULL AND (:every_child OR child_id IN :children)
AND (SELECT true FROM leveret_history h WHERE h.id = parent_id)

-- name: share_values
-- A long value that more than one child takes is stored once.
INSERT INTO leveret_values (parent_id, completed_at, value)
SELECT id, completed_at, result FROM leveret_history
WHERE id IN :parents AND :every_child AND {size}(result) > :longest AND (
    SELECT true FROM leveret_edges WHERE parent_id = id AND kind = 'value' AND ending IS NULL
    LIMIT 1 OFFSET 1
)
ON CONFLICT DO NOTHING;

-- name: is_shared
-- Only with a child that can be kept from Leveret 1.0.
kind = 'value' AND {size}(result) > :longest
AND (SELECT true FROM leveret_values v WHERE v.parent_id = h.id AND v.completed_at = h.completed_at)
AND (SELECT resolved AND waiting > 0 FROM leveret_live WHERE id = child_id)

-- name: close_edges
UPDATE leveret_edges
SET unchecked = false, (ending, parent_name, value, shared_at, error, failures) = (
    SELECT
        status, {name}, CASE WHEN {is_shared} THEN NULL WHEN kind = 'value' THEN result END,
        CASE WHEN {is_shared} THEN completed_at END, CASE kind WHEN 'error' THEN h.error END,
        CASE WHEN kind = 'error' AND status <> 'completed' THEN h.failures END
    FROM leveret_history h WHERE h.id = parent_id
)
WHERE {row} {in_rows}(
    SELECT {row} FROM leveret_edges WHERE {still_open} AND (
        (SELECT true FROM leveret_live WHERE id = child_id AND waiting > 0 FOR UPDATE SKIP LOCKED)
        IS NOT NULL OR (SELECT true FROM leveret_live WHERE id = child_id AND waiting > 0) IS NULL
    )
    LIMIT :limit
)) AND ending IS NULL
RETURNING {edge_columns}, shared_at;

-- name: leave_open_edges
-- One mark stands for all of its parent's edges.
UPDATE leveret_edges SET unchecked = true WHERE {row} {in_rows}(
    SELECT (
        SELECT {row} FROM leveret_edges WHERE parent_id = h.id AND ending IS NULL LIMIT 1
    )
    FROM leveret_history h WHERE id IN :parents AND :every_child
))
RETURNING 1;

-- name: reserve
UPDATE leveret_live SET task_name = {name} || {mark} WHERE id IN :ids;

-- name: lock_ended_parents
SELECT id FROM leveret_history WHERE id IN :ids FOR NO KEY UPDATE SKIP LOCKED;

-- name: lock_edges_to
-- Locked, so that a parent that ends just now either is seen to, or sees its child live again.
SELECT {edge_columns} FROM leveret_edges WHERE child_id IN :ids FOR UPDATE;

-- name: reopen_edges
UPDATE leveret_edges SET ending = NULL, error = NULL, failures = NULL
WHERE parent_id IN :parents AND ending <> 'completed' AND kind <> 'after' AND (
    (SELECT waiting > 0 FROM leveret_live WHERE id = child_id)
    OR (SELECT skipped OR kind IN ('value', 'order') FROM leveret_history WHERE id = child_id)
)
RETURNING child_id;

-- name: skipped_children
SELECT child_id FROM leveret_edges
WHERE parent_id IN :parents AND (SELECT skipped FROM leveret_history WHERE id = child_id);

-- name: predecessors
SELECT unique_key, id FROM leveret_live WHERE unique_key IN :keys AND holds_key IS NULL;

-- name: open_edges
INSERT INTO leveret_edges (parent_id, child_id, kind, position, unchecked)
SELECT parent, child, kind, 0, true FROM :edges(parent uuid, child uuid, kind text) AS o WHERE true
ON CONFLICT (parent_id, child_id, kind, position) DO UPDATE SET ending = NULL, unchecked = true
WHERE leveret_edges.ending IS NOT NULL
RETURNING child_id;

-- name: block
UPDATE leveret_live AS t SET stage = 'blocked', waiting = waiting + o.more
FROM :counts(task uuid, more integer) AS o WHERE {is_that_task};

-- name: unchecked_parents
SELECT DISTINCT parent_id
FROM (SELECT parent_id FROM leveret_edges WHERE unchecked LIMIT :limit) AS some_edges;

-- name: mark_parents
UPDATE leveret_live SET is_parent = true
WHERE id IN :ids AND (
    SELECT true FROM leveret_live AS same WHERE same.id = leveret_live.id
    FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING id;

-- name: mark_checked
UPDATE leveret_edges SET unchecked = false WHERE parent_id IN :parents AND unchecked;

-- name: close_orphaned_edges
-- The parent ended and was pruned before these were committed, so how it ended is not known.
UPDATE leveret_edges SET unchecked = false, ending = 'cancelled', parent_name = '(pruned)'
WHERE parent_id IN :parents AND ending IS NULL
RETURNING {edge_columns}, shared_at;

-- name: inputs
SELECT child_id, parent_id, parent_name, kind, ending, value, error, failures, shared_at FROM (
    SELECT *, sum(size) OVER (ORDER BY child_id) - sum(size) OVER (PARTITION BY child_id) AS before
    FROM (
        SELECT e.*, coalesce({size}(value), {size}(failures), (
            SELECT {size}(v.value) FROM leveret_values v
            WHERE v.parent_id = e.parent_id AND v.completed_at = e.shared_at
        ), 0) AS size
        FROM leveret_edges e WHERE child_id IN :ids AND ending IS NOT NULL AND kind <> 'order'
    ) AS sized
) AS summed
WHERE before < :size ORDER BY child_id, kind DESC, position, parent_id;

-- name: shared_values
SELECT parent_id, completed_at, value FROM leveret_values WHERE parent_id IN :parents;

-- name: prune_values
DELETE FROM leveret_values AS v WHERE (
    SELECT true FROM leveret_edges e WHERE e.parent_id = v.parent_id AND shared_at = v.completed_at
    LIMIT 1
) IS NULL;

-- name: delete_edges_to
DELETE FROM leveret_edges WHERE child_id IN :ids;
