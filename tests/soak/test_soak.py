import signal
import time
from types import SimpleNamespace

import pytest

from leveret.core.records import TaskRecord
from tests.soak.chaos import Soak
from tests.soak.checker import Evidence, Fault, uneven_ticks, violations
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


def record(**fields):
    blank = dict.fromkeys(TaskRecord._fields) | {"id": "t", "stage": "completed"}
    return TaskRecord(**blank | fields)


DURABLE = record(result='[1, "t", ["c"], 9]')
STEPS = ["step 1 t first key", "step 2 t child c"]


@pytest.mark.parametrize(
    ("kind", "lines", "stored", "complaint"),
    [
        ("durable", [*STEPS, "step 3 t first key"], DURABLE, "ran a finished step again"),
        ("durable", [*STEPS, "step 0 t first other"], DURABLE, "several keys"),
        ("durable", [*STEPS, "step 3 t child twin"], DURABLE, "twin"),
        ("durable", STEPS, record(stage="failed"), "is failed"),
        ("items", ["batch 9"], record(args="[1]", result="-1"), "batch 9"),
        ("items", [], record(args="[1]", result="-2"), "-2 for"),
        ("doomed", [], record(failures="Restarted:" * 3), "restarted 3 times"),
    ],
)
def test_each_check_can_fail(kind, lines, stored, complaint):
    app = SimpleNamespace(BATCH=8, RATE=1)
    [found] = violations(app, Evidence(**{kind: {"t"}}), lines, [stored])
    assert complaint in found


def test_a_lost_or_doubled_tick_is_found():
    ticks = [record(extras=f'{{"tick": ["s", {at}]}}') for at in (1, 2, 2, 4)]
    assert len(list(uneven_ticks(ticks, 1))) == 2
