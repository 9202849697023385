"""Writes changes to locked tasks. One that ends moves to the history, and one that revives back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from leveret.core.state import Change, Update
from leveret.stores.sql.database import Row, Session
from leveret.stores.sql.statements import column_types

_TYPES = column_types(Change)
_ONLY_LIVE = ("waiting", "token", "cancel_requested", "holds_key")
_ONLY_ENDED = ("completed_at", "run_seconds", "result", "skipped")
_IN_BOTH = [
    *("id", "created_at", "flow_id", "batch_id"),
    *(name for name in _TYPES if name not in ("stage", *_ONLY_LIVE, *_ONLY_ENDED)),
]

Columns = tuple[str, ...]


def write(session: Session, updates: Sequence[Update]) -> list[Update]:
    """Returns them, without those that were refused their unique key."""
    alike: dict[tuple[Any, Columns], list[Row]] = defaultdict(list)
    for update in updates:
        change: dict[str, Any] = {**update.change}
        for name in _ONLY_LIVE if update.ends else _ONLY_ENDED:
            change.pop(name, None)
        if change:
            alike[_statement_for(update), tuple(change)].append((update.task.id, *change.values()))
    refused: set[str] = set()
    for (statement, columns), rows in alike.items():
        ids = [row[0] for row in rows]
        if "holds_key" in columns:
            written = session.column(f"{statement(columns)} RETURNING id", changes=rows)
            refused.update(set(ids).difference(written))
        else:
            session.send(statement(columns), changes=rows)
        if statement in (_end, _revive):
            source = "delete_live" if statement is _end else "delete_history"
            session.send(source, ids=[each for each in ids if each not in refused])
    return [update for update in updates if update.task.id not in refused]


def _statement_for(update: Update) -> Callable[[Columns], str]:
    if update.task.has_ended:
        return _revive if update.revives else _amend
    return _end if update.ends else _update


@cache
def _amend(columns: Columns) -> str:
    assignments = ", ".join(f"{name} = o.new_{name}" for name in columns)
    return (
        f"UPDATE leveret_history AS t SET {assignments} "
        f"FROM {_table(columns)} WHERE {{is_that_task}}"
    )


@cache
def _update(columns: Columns) -> str:
    assignments = [f"{name} = o.new_{name}" for name in columns]
    if "stage" in columns:
        assignments.append("parked_on = NULL")
    unless_taken = " AND {key_is_free}" if "holds_key" in columns else ""
    return (
        f"UPDATE leveret_live AS t SET {', '.join(assignments)} "
        f"FROM {_table(columns)} WHERE {{is_that_task}}{unless_taken}"
    )


@cache
def _end(columns: Columns) -> str:
    values = _carried_over(columns)
    values["status"] = values.pop("stage")
    return _insert("leveret_history", values, "leveret_live", columns)


@cache
def _revive(columns: Columns) -> str:
    values = _carried_over(columns) | {"is_parent": "true"}  # The history does not say.
    return _insert("leveret_live", values, "leveret_history", columns) + " {unless_key_is_held}"


def _carried_over(columns: Columns) -> dict[str, str]:
    return {name: f"t.{name}" for name in _IN_BOTH} | {name: f"o.new_{name}" for name in columns}


def _insert(target: str, values: dict[str, str], source: str, columns: Columns) -> str:
    return (
        f"INSERT INTO {target} ({', '.join(values)}) SELECT {', '.join(values.values())} "
        f"FROM {_table(columns)} CROSS JOIN {source} AS t WHERE {{is_that_task}}"
    )


def _table(columns: Iterable[str]) -> str:
    typed = ", ".join(f"new_{name} {_TYPES[name]}" for name in columns)
    return f":changes(task uuid, {typed}) AS o"
