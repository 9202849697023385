-- name: insert_edges
INSERT INTO leveret_edges (parent_id, child_id, kind, position, unchecked)
SELECT * FROM :edges(parent uuid, child uuid, kind text, place integer, unchecked boolean) AS o;

-- name: edge_columns
parent_id, child_id, kind, ending, parent_name,
CASE ending WHEN 'cancelled' THEN
    (SELECT h.error FROM leveret_history h WHERE h.id = parent_id AND skipped)
END

-- name: close_edges
UPDATE leveret_edges
SET unchecked = false, (ending, parent_name, value, error, failures) = (
    SELECT
        status, task_name, CASE kind WHEN 'value' THEN result END,
        CASE kind WHEN 'error' THEN h.error END,
        CASE WHEN kind = 'error' AND status <> 'completed' THEN h.failures END
    FROM leveret_history h WHERE h.id = parent_id
)
WHERE parent_id IN :parents AND ending IS NULL AND (:every_child OR child_id IN :children)
    AND (SELECT true FROM leveret_history h WHERE h.id = parent_id)
RETURNING {edge_columns};

-- name: lock_edges_to
-- Locked, so that a parent that ends just now either is seen to, or sees its child live again.
SELECT {edge_columns} FROM leveret_edges WHERE child_id IN :ids FOR UPDATE;

-- name: reopen_edges
UPDATE leveret_edges SET ending = NULL, error = NULL, failures = NULL
WHERE parent_id IN :parents AND ending <> 'completed' AND (
    (SELECT waiting > 0 FROM leveret_live WHERE id = child_id)
    OR (SELECT skipped FROM leveret_history WHERE id = child_id)
)
RETURNING child_id;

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
RETURNING {edge_columns};

-- name: inputs
SELECT parent_id, parent_name, kind, ending, value, error, failures FROM leveret_edges
WHERE child_id = :id AND ending IS NOT NULL ORDER BY kind DESC, position, parent_id;

-- name: delete_edges_to
DELETE FROM leveret_edges WHERE child_id IN :ids;
