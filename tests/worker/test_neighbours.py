"""Stopping a task in a shared process, and what that costs the others."""

from collections import Counter

import pytest

from leveret import TaskFailed
from tests.support import wait_until


def starts(journal):
    return Counter(line.split()[1] for line in journal.lines("start"))


def test_healthy_tasks_start_at_most_twice_beside_a_stream_of_timeouts(sqlite_project):
    zoo, journal = sqlite_project.copy_app("zoo"), sqlite_project.journal
    sqlite_project.worker("--concurrency", 16, "--processes", 1, "--grace", 0.2)
    healthy = zoo.gated.map(["a", "b", "c"])
    for _ in range(3):
        wait_until(lambda: {each.info().status for each in healthy} == {"running"})
        with pytest.raises(TaskFailed, match="timed out"):
            zoo.overrun.options(timeout=0.1)("sleep").get(timeout=30)
    zoo.open_gate()
    healthy.get(timeout=30)
    assert starts(journal) == {"a": 2, "b": 2, "c": 2}
    for info in (each.info() for each in healthy):
        [restart] = info.failures
        assert info.attempts == 1 and "another task" in restart.error
