import signal
import time

import pytest

from tests.soak.chaos import Soak
from tests.soak.checker import Fault
from tests.support import wait_until
from tests.support.mongod import Mongod
from tests.support.postgres import Postgres


@pytest.mark.timeout(240)
@pytest.mark.parametrize("kind", [None, Postgres, Mongod], ids=["sqlite", "postgres", "mongodb"])
def test_a_short_soak(start_server, make_project, sqlite_url, kind):
    server = kind and start_server(kind)
    soak = Soak(make_project(server.url() if server else sqlite_url), server, seed=1)
    assert soak.run(1500, rounds=1) == []
    assert len(soak.evidence.acknowledged) >= 1500


def test_the_checker_catches_broken_fencing(postgres_project):
    project = postgres_project
    soak = Soak(project, None, seed=1)
    stale = project.worker(env={"SOAK_BREAK_FENCING": "1", "LEVERET_LOG_LEVEL": "INFO"})
    soak.enqueue(soak.app.plain.s(3))
    [task_id] = soak.evidence.acknowledged

    def logged(event):
        return sum(task_id in line for line in project.journal.lines(event))

    wait_until(lambda: logged("start"))
    began = time.monotonic()
    stale.signal(signal.SIGSTOP)  # The supervisor alone: its task runs on and finishes.
    wait_until(lambda: logged("end"))
    soak.workers = [stale, soak.start_worker(1)]
    wait_until(lambda: logged("start") == 2)
    stale.thaw()
    soak.evidence.faults.append(Fault("freeze worker", stale.pid, began, time.monotonic()))
    assert f"{task_id} kept the result of run (0, 1), which was not its last" in soak.finish()
