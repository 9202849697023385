from datetime import UTC, datetime

import pytest

from leveret import crontab
from leveret.runtime.engine import Engine
from leveret.runtime.scheduler import Scheduler


def move_to(queue, text):
    """With no worker watching."""
    queue._now = datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def ticks(queue):
    return [f"{info.created_at:%H:%M:%S}" for info in queue.enqueued()]


@pytest.mark.parametrize(
    ("when", "zone", "start", "hours", "expected"),
    [
        ("0 * * * *", "America/Los_Angeles", "2026-11-01T07:30", 2, ["08:00:00", "09:00:00"]),
        ("30 2 * * *", "Europe/Madrid", "2027-03-27T22:00", 12, ["01:00:00"]),
        ("30 2 * * *", "europe/madrid", "2027-10-30T22:00", 12, ["00:30:00"]),
        (crontab(minute="15", hour="*/6"), None, "2027-01-01T00:00", 7, ["00:15:00", "06:15:00"]),
        ("@daily", None, "2027-01-01T12:00", 24, ["00:00:00"]),
    ],
)
def test_ticks_fall_at_the_right_moments(tasks, queue, when, zone, start, hours, expected):
    tasks.periodic_task(when, timezone=zone)(lambda: None)
    move_to(queue, start)
    queue.advance(hours * 3600)
    assert ticks(queue) == expected


@pytest.mark.parametrize(("catch_up", "runs"), [("latest", 1), ("all", 3), ("none", 0)])
def test_ticks_missed_while_no_worker_ran(tasks, queue, catch_up, runs):
    tasks.periodic_task("0 12 * * *", catch_up=catch_up)(lambda: None)
    move_to(queue, "2027-01-01T11:59:55")
    Scheduler(Engine.of(tasks)).tick()
    move_to(queue, "2027-01-03T12:00:15")
    Scheduler(Engine.of(tasks)).tick(), Scheduler(Engine.of(tasks)).tick()
    assert queue.drain() == runs


def test_a_changed_rule_owes_nothing_for_the_past(tasks, queue):
    def job(): ...

    tasks.periodic_task("@yearly")(job)
    move_to(queue, "2027-01-02T00:00")
    Scheduler(Engine.of(tasks)).tick()
    move_to(queue, "2027-06-01T10:30")
    tasks.periodic_task("@hourly", catch_up="all")(job)
    queue.advance(3600)
    assert ticks(queue) == ["11:00:00"]


def test_bad_schedules_are_refused_where_they_are_defined(tasks):
    for message, arguments in [
        ("minute field", {"when": "61 * * * *"}),
        ("never", {"when": "0 0 30 2 *"}),
        ("timezone 'Mars/Base'", {"when": "@daily", "timezone": "Mars/Base"}),
    ]:
        with pytest.raises(ValueError, match=message):
            tasks.periodic_task(**arguments)
    with pytest.raises(TypeError, match="user_id"):
        tasks.periodic_task(every=10)(lambda user_id: None)
