-- name: is_an_item
batch_key IS NOT NULL AND stage IN ('gathering', 'ready', 'concurrency', 'rate')

-- name: item_groups
SELECT
    batch_key, min(queue_name), count(*) FILTER (WHERE scheduled_at <= {now}),
    coalesce(sum({claim_size}) FILTER (WHERE scheduled_at <= {now}), 0),
    count(*) FILTER (WHERE stage <> 'gathering'),
    min(scheduled_at) FILTER (WHERE scheduled_at <= {now}),
    min(CAST(id AS text)) FILTER (WHERE scheduled_at <= {now}),
    min(scheduled_at) FILTER (WHERE scheduled_at > {now})
FROM leveret_live WHERE {is_an_item} AND {name} IN :names GROUP BY batch_key;

-- name: due_items
SELECT id, scheduled_at FROM leveret_live
WHERE {is_an_item} AND batch_key = :key AND scheduled_at <= {now}
ORDER BY scheduled_at, id LIMIT :limit OFFSET :skip;

-- name: take_items
WITH locked AS MATERIALIZED (
    SELECT {row} AS place, scheduled_at AS due, id AS task, {claim_size} AS size FROM leveret_live
    WHERE {is_an_item} AND batch_key = :key AND scheduled_at <= {now}
        AND coalesce(expires_at > {now}, true)
    ORDER BY scheduled_at, id LIMIT :limit FOR UPDATE SKIP LOCKED
), placed AS MATERIALIZED (
    SELECT place, (row_number() OVER so_far - 1) / :each AS number, sum(size) OVER so_far AS total
    FROM locked WINDOW so_far AS (ORDER BY due, task ROWS UNBOUNDED PRECEDING)
)
UPDATE leveret_live AS t SET {as_claimed}, parked_on = NULL, batch_id = {nth_leader}
FROM placed AS o WHERE t.{row} = o.place AND o.total <= :size
RETURNING {claim_columns};

-- name: mark_leaders
UPDATE leveret_live SET batch_id = id WHERE id IN :ids;
