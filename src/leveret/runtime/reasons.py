"""Why a task has not started, or has not stopped: for `info()`, the API, commands and pages."""

from __future__ import annotations

from leveret.core import records
from leveret.core.jobs import is_spent
from leveret.core.outcomes import DOES_NOT_FIT
from leveret.core.records import TaskRecord
from leveret.core.revocation import task_target
from leveret.core.state import is_job
from leveret.core.steps import durable_of
from leveret.core.text import counted
from leveret.core.times import in_words
from leveret.runtime.fleet import Fleet


def waiting_for(record: TaskRecord, now: float, fleet: Fleet | None) -> str | None:
    """The first thing in a pending task's way. Without a fleet, only its own record counts."""
    if record.status != records.PENDING:
        return None
    if record.stage == records.BLOCKED:
        return f"{counted(max(record.waiting, 1), 'parent task')} that it depends on"
    if (record.error or "").startswith(DOES_NOT_FIT):
        return f"a worker whose {record.task_name} takes these arguments"
    if record.scheduled_at > now and record.stage != records.READY:
        return _its_time(record)
    if record.paused:
        return f"the paused queue {record.queue_name} to resume"
    if is_job(record.task_name):
        return "a consumer"
    call = record.task_name, record.queue_name, record.module_path
    if fleet and (missing := fleet.missing(*call)):
        return missing
    if fleet and (until := fleet.holds.get(record.rate_key or task_target(record.task_name))):
        return f"the end of a pause that another task asked for, {in_words(until)}"
    if record.stage in (records.AT_CONCURRENCY_LIMIT, records.AT_RATE_LIMIT):
        return f"room under its {record.stage} limit"
    if record.stage == records.GATHERING:
        return "its batch to fill, or its wait to pass"
    if fleet:
        return fleet.turn(*call)
    return f"a free worker that knows {record.task_name} and serves {record.queue_name}"


def has_lost_worker(record: TaskRecord, fleet: Fleet) -> bool:
    is_held = record.status == records.RUNNING and not is_job(record.task_name)
    return is_held and all(worker.id != record.worker_id for worker in fleet.alive)


def when_it_stops(record: TaskRecord, fleet: Fleet) -> str:
    """For a running task that has been cancelled."""
    if is_job(record.task_name):
        return (
            f"The consumer {record.worker_id} has it locked. It ends when that one next reports "
            "on it, or when the lock goes stale."
        )
    if has_lost_worker(record, fleet):
        return "Its worker is lost, so it ends when another worker finds that."
    return "Its worker stops it, and kills it if the grace runs out."


def _its_time(record: TaskRecord) -> str:
    if waits := (durable_of(record.extras) or {}).get("waits"):
        return ", or ".join(waits)
    if is_spent(record.task_name, record.scheduled_at):
        return "a requeue or drop_max_attempts(): the job has used all its attempts"
    moment = in_words(record.scheduled_at)
    if record.started_at is None:
        return f"its scheduled time, {moment}"
    return f"{'its retry time' if record.error else 'the retry time that it asked for'}, {moment}"
