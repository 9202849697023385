-- name: lock_ended
SELECT id FROM leveret_history WHERE id IN :ids AND (skipped OR NOT :only_skipped)
ORDER BY id FOR UPDATE;

-- name: lock_edges_to
-- Locked, so that a parent that ends just now either is seen to, or sees its child live again.
SELECT child_id, kind, ending FROM leveret_edges WHERE child_id IN :ids FOR UPDATE;

-- name: revive
INSERT INTO leveret_live ({lasting_columns}, failures, scheduled_at, is_parent, waiting, stage)
SELECT
    {lasting_columns}, failures,
    CASE WHEN skipped AND scheduled_at > {now} THEN scheduled_at ELSE {now} END,
    true, 1, 'blocked'
FROM leveret_history WHERE id IN :ids {unless_key_is_held}
RETURNING id;

-- name: delete_history
DELETE FROM leveret_history WHERE id IN :ids;

-- name: reopen_edges
UPDATE leveret_edges SET ending = NULL, error = NULL, failures = NULL
WHERE parent_id IN :parents AND ending <> 'completed' AND (
    (SELECT waiting > 0 FROM leveret_live WHERE id = child_id)
    OR (SELECT skipped FROM leveret_history WHERE id = child_id)
)
RETURNING child_id;
