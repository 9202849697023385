"""Storing new tasks and their edges."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from leveret.core.errors import TaskNotFound
from leveret.core.graph import AFTER, Edge
from leveret.core.records import WORK, InsertOptions, NewTask
from leveret.stores.sql import ending
from leveret.stores.sql.database import Row, Session

_ROWS_A_STATEMENT = 5000
_CHARACTERS_A_STATEMENT = 16_000_000
# A bulk enqueue parks a key's tasks beyond this many itself, which spares the workers that work.
_READY_A_KEY = 100


@dataclass
class Placement:
    """What some of the tasks have beyond a `NewTask`, each by id."""

    waiting: Mapping[str, int] = field(default_factory=dict)
    parents: Collection[str] = ()
    created_at: Mapping[str, float] = field(default_factory=dict)
    parked_on: dict[str, str] = field(default_factory=dict)


def enqueue(
    session: Session,
    tasks: Sequence[NewTask],
    edges: Sequence[Edge] = (),
    placement: Placement | None = None,
) -> dict[str, str]:
    placement = placement or Placement(
        Counter(edge.child_id for edge in edges), {edge.parent_id for edge in edges}
    )
    plain = [task for task in tasks if task.unique_key is None]
    full_keys = {} if session.borrowed else _park_surplus(plain, placement)
    for options, rows in _batches(plain, placement):
        session.send("insert_tasks", tasks=rows, **options._asdict())
    if full_keys:
        session.send("note_parked", keys=sorted(full_keys.items()))
    duplicates: dict[str, str] = {}
    if len(plain) < len(tasks):
        unique = [task for task in tasks if task.unique_key is not None]
        duplicates = _insert_unique(session, unique, placement)
        edges = [
            edge._replace(parent_id=duplicates.get(edge.parent_id, edge.parent_id))
            for edge in edges
            if edge.child_id not in duplicates
        ]
        edges += _follow_predecessors(session, [t for t in unique if t.id not in duplicates])
    if edges:
        _insert_edges(session, edges, {t.id for t in tasks if t.id in placement.parents})
    session.hints.add(WORK)
    return duplicates


def _batches(
    tasks: Sequence[NewTask], placement: Placement
) -> Iterator[tuple[InsertOptions, list[Row]]]:
    groups: dict[InsertOptions, list[NewTask]] = {}
    options: InsertOptions | None = None
    group: list[NewTask] = []
    for task in tasks:
        if task.options is not options:
            options = task.options
            group = groups.setdefault(options, [])
        group.append(task)
    waiting, parents = placement.waiting.get, placement.parents
    parked_on, created_at = placement.parked_on.get, placement.created_at.get
    for options, group in groups.items():
        rows: list[Row] = []
        size = 0
        for id, _, args, kwargs, extras, unique, concurrency, rate, flow in group:
            placed = (waiting(id, 0), id in parents, parked_on(id), created_at(id))
            rows.append((id, args, kwargs, extras, unique, concurrency, rate, flow, *placed))
            size += len(args) + len(kwargs)
            if len(rows) == _ROWS_A_STATEMENT or size > _CHARACTERS_A_STATEMENT:
                yield options, rows
                rows, size = [], 0
        if rows:
            yield options, rows


def _park_surplus(tasks: Sequence[NewTask], placement: Placement) -> dict[str, int]:
    """Returns the keys that tasks were parked on, with their capacities."""
    seen: Counter[str] = Counter()
    capacities = {}
    for task in tasks:
        if not (key := task.concurrency_key or task.rate_key):
            continue
        options = task.options
        if options.delay or options.scheduled_at or task.id in placement.waiting:
            continue
        capacity = options.concurrency or options.rate_starts or 1
        seen[key] += 1
        if seen[key] > max(capacity, _READY_A_KEY):
            placement.parked_on[task.id] = key
            capacities[key] = capacity
    return capacities


def _insert_unique(
    session: Session, tasks: Sequence[NewTask], placement: Placement
) -> dict[str, str]:
    firsts: dict[str | None, NewTask] = {}
    for task in tasks:
        first = firsts.setdefault(task.unique_key, task)
        if task.options.debounced and first.options.debounced:
            firsts[task.unique_key] = task._replace(id=first.id)
    holders: dict[str | None, str] = {}
    # In key order, so that two bulk enqueues can't deadlock. A holder may end or start between
    # two of these statements, which frees its key for another round.
    while left := [firsts[key] for key in sorted(firsts.keys() - holders.keys(), key=str)]:
        inserted: set[str] = set()
        for options, rows in _batches(left, placement):
            inserted.update(session.column("insert_unique_tasks", tasks=rows, **options._asdict()))
        holders |= {task.unique_key: task.id for task in left if task.id in inserted}
        if refused := [task for task in left if task.id not in inserted]:
            holders |= _meet_holders(session, refused)
    return {t.id: holders[t.unique_key] for t in tasks if holders[t.unique_key] != t.id}


def _meet_holders(session: Session, tasks: Sequence[NewTask]) -> dict[str | None, str]:
    found = session.run("key_holders", keys=[task.unique_key for task in tasks])
    holders = {key: holder for key, holder, _ in found}
    debounced = {key for key, _, is_debounced in found if is_debounced}
    replacing = [t for t in tasks if t.options.debounced and t.unique_key in debounced]
    if replacing:
        changes = [
            (
                *(holders[t.unique_key], t.args, t.kwargs, t.extras, t.concurrency_key, t.rate_key),
                *(t.options.scheduled_at, t.options.delay, t.options.ttl),
                *(t.options.concurrency, t.options.rate_starts, t.options.rate_window),
            )
            for t in replacing
        ]
        replaced = set(session.column("debounce", changes=changes))
        for task in replacing:
            if holders[task.unique_key] not in replaced:
                del holders[task.unique_key]
    if session.borrowed:
        session.send("keep_from_starting", ids=list(holders.values()))
    return holders


def _follow_predecessors(session: Session, inserted: Sequence[NewTask]) -> list[Edge]:
    """Make each debounced task wait for the one before it, if that has started."""
    by_key = {task.unique_key: task.id for task in inserted if task.options.debounced}
    started = session.run("predecessors", keys=list(by_key)) if by_key else []
    edges = [Edge(parent_id, by_key[key], AFTER) for key, parent_id in started]
    if edges:
        session.send("block", counts=list(Counter(edge.child_id for edge in edges).items()))
    return edges


def _insert_edges(session: Session, edges: Sequence[Edge], new_parents: set[str]) -> None:
    for start in range(0, len(edges), _ROWS_A_STATEMENT):
        batch = edges[start : start + _ROWS_A_STATEMENT]
        session.send("insert_edges", edges=[(*e, e.parent_id not in new_parents) for e in batch])
    if outside := [edge for edge in edges if edge.parent_id not in new_parents]:
        parents = {edge.parent_id for edge in outside}
        if unknown := parents.difference(session.column("existing", ids=list(parents))):
            raise TaskNotFound.for_id(min(unknown))
        ending.close_edges(session, list(parents), [edge.child_id for edge in outside])
