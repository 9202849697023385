"""Whatever waits in a worker is bounded in bytes."""

from pathlib import Path

import pytest

from leveret import group
from tests.support import wait_until

pytestmark = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="Needs Linux.")


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def wait_for_all(zoo):
    wait_until(lambda: not zoo.tasks._engine.store.queries.backlog(), 90, interval=0.2)


@pytest.mark.parametrize("flags", [[2], [16, "--processes", 2]], ids=["own", "shared"])
def test_results_wait_in_a_bounded_buffer_while_they_cannot_be_stored(sqlite_project, flags):
    zoo, broken = sqlite_project.copy_app("zoo"), sqlite_project.path / "broken"
    zoo.echo.map(range(1000))
    zoo.large_result.map([1_000_000] * 150)
    broken.touch()
    worker = sqlite_project.worker("--concurrency", *flags, env={"BREAK": "settle"})
    worker.wait_for_line("Trying again")
    worker.wait_for_line("can't store outcomes")
    broken.unlink()
    wait_for_all(zoo)
    assert len(sqlite_project.journal.lines("large")) == 150
    assert peak_megabytes(worker.pid) < 150


def test_parents_values_are_loaded_only_as_there_is_room(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    steps = group(zoo.length.options(queue_name="steps").s() for _ in range(100))
    zoo.tasks.enqueue(zoo.large_result.s(1_000_000).then(steps))
    sqlite_project.run("worker", "--burst", "--concurrency", 1, "--queues", "default")
    zoo.echo.options(priority=1).map(range(2000))  # After these, it claims far ahead.
    worker = sqlite_project.worker()
    wait_for_all(zoo)
    assert peak_megabytes(worker.pid) < 150


def test_a_claim_of_many_brings_no_more_than_fits(project, zoo):
    zoo.echo.options(priority=1).map(range(3000))  # After these, it claims far ahead.
    for _ in range(3):
        last = zoo.length.map(["x" * 500_000] * 100)
    worker = project.worker(env={"LEVERET_LOG_LEVEL": "WARNING"}, wait=False)
    assert last.get(timeout=90) == [500_000] * 100
    assert peak_megabytes(worker.pid) < 200
