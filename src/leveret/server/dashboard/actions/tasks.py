"""Acting on tasks. Each `id` may be followed by `@` and the time at which the page saw it end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from starlette.datastructures import QueryParams

from leveret.admin.service import Action, Admin
from leveret.core.errors import InvalidValue
from leveret.core.graph import NOT_NEEDED, NOT_RUN
from leveret.core.jobs import NEVER
from leveret.core.records import FAILED, PENDING, RUNNING, TaskRecord
from leveret.core.text import counted, storable, to_id, to_name
from leveret.runtime import pagination, reasons
from leveret.runtime.enqueue import send_event
from leveret.runtime.fleet import Fleet
from leveret.server.bodies import parse_json
from leveret.server.dashboard.actions.report import Report
from leveret.stores.queries import END_OF_TIME, TaskFilter

_MOST_SELECTED = 200
_KEY_IS_HELD = "another task holds its unique key"


def cancel(admin: Admin, given: QueryParams) -> Report:
    ids = list(_selected(given))
    changed = admin.apply("cancel", ids)
    fleet, left = Fleet(admin.store), len(ids) - len(changed)
    stopping = [each for each in admin.store.fetch(changed) if each.status == RUNNING]
    notes = Counter(f"Asked to stop{{}}. {reasons.when_it_stops(each, fleet)}" for each in stopping)
    notes["Not cancelled{}: it has already ended."] = left
    return _report("Cancelled", len(changed) - len(stopping), notes, is_refused=not changed)


def requeue(admin: Admin, given: QueryParams) -> Report:
    return _apply(admin, given, "requeue", "requeued", _why_not_requeued)


def delete(admin: Admin, given: QueryParams) -> Report:
    return _apply(admin, given, "delete", "deleted", lambda record: "it is running")


def requeue_group(admin: Admin, given: QueryParams) -> Report:
    """Those that had failed by `until`, which are the ones that the page counted."""
    task_name, error_type = (storable(given.get(key, "")) for key in ("task", "error_type"))
    until = _time(given["until"]) + 1e-6 if "until" in given else END_OF_TIME
    where = TaskFilter(FAILED, task_name=task_name, error_type=error_type, ended_before=until)
    done, left = sum(admin.apply_to_all("requeue", where)), admin.count("requeue", where)
    if not (done or left):
        return Report("Nothing was requeued: none of these is failed any more.", "failed")
    notes = Counter({f"Not requeued{{}}: {_KEY_IS_HELD}.": left})
    return _report("Requeued", done, notes, is_refused=not done, always_count=True)


def requeue_jobs(admin: Admin, given: QueryParams) -> Report:
    queue_name = to_name(given.get("queue", ""), "The queue's name")
    batches = pagination.batches(
        admin.store.queries, TaskFilter(PENDING, queue_name, due_from=NEVER), 1000
    )
    if done := sum(len(admin.apply("requeue", ids)) for ids in batches):
        return Report(f"Requeued {counted(done, 'job')}.")
    return Report("Nothing was requeued: no job is out of attempts any more.", "failed")


def send(admin: Admin, given: QueryParams) -> Report:
    text, name = given.get("value", "").strip(), given.get("event", "")
    value = parse_json(text, "JSON") if text else None
    if send_event(admin.engine, to_id(given.get("id", "")), name, value, None):
        return Report(f"Sent {name}.")
    return Report("Not sent: the task has ended.", "failed")


def _apply(
    admin: Admin,
    given: QueryParams,
    action: Action,
    done: str,
    why_not: Callable[[TaskRecord], str],
) -> Report:
    selected = _selected(given)
    before = {record.id: record for record in admin.store.fetch(list(selected))}
    meant = [
        i
        for i, seen in selected.items()
        if i in before and seen in (None, before[i].completed_at or 0)
    ]
    changed = admin.apply(action, meant, given.get("from_step"))
    notes: Counter[str] = Counter()
    for task_id in selected.keys() - changed:
        cause = "it is no longer stored"
        if record := before.get(task_id):
            has_changed = f"it has changed since the page showed it, and is {record.status}"
            cause = why_not(record) if task_id in meant else has_changed
        notes[f"Not {done}{{}}: {cause}."] += 1
    return _report(done.title(), len(changed), notes, is_refused=not changed)


def _why_not_requeued(record: TaskRecord) -> str:
    if record.completed_at is None:
        return f"it is still {record.status}"
    if (record.error or "").startswith(NOT_RUN):
        return "a step before it has not completed, so requeue that one"
    return "it handles errors, and no step failed" if record.error == NOT_NEEDED else _KEY_IS_HELD


def _selected(given: QueryParams) -> dict[str, float | None]:
    parts = [each.partition("@") for each in given.getlist("id")]
    if not 1 <= len(parts) <= _MOST_SELECTED:
        raise InvalidValue(f"Select from 1 to {_MOST_SELECTED} tasks.")
    return {to_id(task_id): _time(seen) if seen else None for task_id, _, seen in parts}


def _time(text: str) -> float:
    try:
        return min(END_OF_TIME, max(0.0, float(text)))
    except ValueError:
        raise InvalidValue("Reload the page and try again.") from None


def _report(
    verb: str, done: int, notes: Counter[str], *, is_refused: bool, always_count: bool = False
) -> Report:
    """Each note has `{}` where its count goes, if there is more than one task."""
    notes = +notes
    sentences = {f"{verb}{{}}.": done} | notes
    has_counts = always_count or sum(sentences.values()) > 1
    message = " ".join(
        sentence.replace("{}", f" ({counted(n, 'task')})" if has_counts else "", 1)
        for sentence, n in sentences.items()
        if n
    )
    return Report(message, "failed" if is_refused else "pending" if notes else "completed")
