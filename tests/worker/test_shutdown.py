import signal

import pytest

from leveret.runtime.workers import alive
from tests.support import wait_until


def test_a_signal_to_every_process_drains_past_a_lease(project, zoo):
    worker = project.worker()
    running, waiting = zoo.gated.map("ab"[n] for n in range(2)), zoo.note("late")
    project.journal.wait_for("start", 2)
    worker.signal_group(signal.SIGTERM)
    for executor in worker.children():  # as systemd does
        executor.terminate()
    worker.wait_for_line("Waiting up to")
    project.worker("--queues", "other")  # It would rescue them if the heartbeat stopped.
    since = running[0].info().last_heartbeat
    wait_until(lambda: (running[0].info().last_heartbeat - since).total_seconds() > 2.5)
    zoo.open_gate()
    assert worker.wait() == 0 and not worker.children()
    assert all(running.get(timeout=5)) and len(project.journal.lines("start")) == 2
    assert waiting.info().status == "pending"


@pytest.mark.parametrize("is_hurried", [False, True])
def test_what_outlasts_the_deadline_is_handed_back(sqlite_project, is_hurried):
    zoo = sqlite_project.copy_app("zoo")
    worker = sqlite_project.worker("--shutdown-timeout", 600 if is_hurried else 0.2)
    result = zoo.gated()
    sqlite_project.journal.wait_for("start")
    worker.signal(signal.SIGINT)
    if is_hurried:
        worker.wait_for_line("Signal again")
        worker.signal(signal.SIGINT)
    assert worker.wait() == 0
    info = result.info()
    assert (info.status, info.attempts, info.crashes) == ("pending", 0, 0)
    assert alive(zoo.tasks._engine.store) == []


def test_a_shutdown_in_mid_drain_strands_and_repeats_nothing(project, zoo):
    results = zoo.note.map(range(4000))
    worker = project.worker(env={"LEVERET_LOG_LEVEL": "WARNING"}, wait=False)
    project.journal.wait_for("note", 300)
    assert worker.stop() == 0
    records = zoo.tasks._engine.store.fetch([each.id for each in results])
    assert {(r.status, r.attempts) for r in records} <= {("completed", 1), ("pending", 0)}
    assert len(project.journal.lines()) == sum(r.status == "completed" for r in records)
