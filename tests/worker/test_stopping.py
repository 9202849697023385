"""Ask, wait, then kill."""

import signal

import pytest

from leveret import TaskFailed
from leveret.core import outcomes
from tests.support import wait_until
from tests.support.processes import is_alive

OWN, SHARED = ["--concurrency", 1], ["--concurrency", 16, "--processes", 1]
each_kind_of_process = pytest.mark.parametrize("slots", [OWN, SHARED], ids=["own", "shared"])


@pytest.fixture
def project(sqlite_project):
    return sqlite_project


@pytest.fixture
def tidy(project):
    return project.copy_app("tidy")


def ending(result):
    with pytest.raises(TaskFailed) as caught:
        result.get(timeout=30)
    return caught.value


def started(project, result, count=1):
    project.journal.wait_for("start", count)
    return result


@each_kind_of_process
def test_a_timeout_and_a_cancel_let_each_kind_of_task_clean_up(project, tidy, slots):
    worker = project.worker(*slots, "--grace", 60)
    assert "timed out" in ending(tidy.awaits.options(timeout=0.2)("a")).error
    assert "timed out" in ending(tidy.waits.options(timeout=0.2)("b")).error
    for count, result in enumerate([tidy.awaits, tidy.waits], 3):
        result = started(project, result("c"), count)
        assert result.cancel() and ending(result).status == "cancelled"
    assert project.journal.lines("cleaned") == [
        "cleaned a CancelledError -",
        "cleaned b TaskInterrupted timeout",
        "cleaned c CancelledError -",
        "cleaned c TaskInterrupted cancel",
    ]
    first, second, third, fourth = (line.split()[2] for line in project.journal.lines("start"))
    assert first == second != third == fourth  # Only a def costs its process.
    for pid in (second, fourth):
        project.journal.wait_for(f"shutdown {pid}")
        project.journal.wait_for(f"exit {pid}")
    assert not project.journal.lines("post_execute") + project.journal.lines("error")
    assert "ERROR" in worker.wait_for_line("timed out")


@each_kind_of_process
@pytest.mark.parametrize(
    "name", ["returns_a_coroutine", "waits_for_a_result", "enqueues_without_end"]
)
def test_a_def_is_interrupted_wherever_it_waits(project, tidy, slots, name):
    project.worker(*slots, "--grace", 60)
    result = started(project, getattr(tidy, name)())
    assert result.cancel() and ending(result).status == "cancelled"
    assert project.journal.lines("cleaned")
    for line in project.journal.lines("enqueued"):  # Its clean-up could still use Leveret.
        assert tidy.tasks.result(line.split()[1]).get(timeout=30)


def test_a_blocking_call_is_cut_short_and_swallowing_changes_nothing(project, tidy):
    project.worker(*OWN, "--grace", 60)
    assert "timed out" in ending(tidy.swallows.options(timeout=0.2)()).error
    assert project.journal.lines("cleaned") == ["cleaned a TaskInterrupted timeout"]
    assert tidy.uses_an_alarm().get(timeout=30) == "rang"


def test_no_grace_kills_at_once(project, tidy):
    project.worker(*OWN, "--grace", 60)
    assert "timed out" in ending(tidy.waits.options(timeout=0.2, grace=0)()).error
    assert not project.journal.lines("cleaned")


def test_a_permit_is_held_until_the_clean_up_is_over(project, tidy):
    project.worker()
    first, second = started(project, tidy.cleans_slowly("a")), tidy.cleans_slowly("b")
    first.cancel()
    project.journal.wait_for("cleaned a")
    wait_until(lambda: "limit" in second.info().waiting_for)
    assert first.info().status == "running"
    (project.path / "cleaned").touch()
    project.journal.wait_for("start b")
    assert project.journal.lines("gone") == ["gone a"]


def test_neighbours_finish_where_they_started(project, tidy):
    project.worker(*SHARED)
    healthy = tidy.waits.map([("x", "gate"), ("y", "gate")])
    project.journal.wait_for("start", 2)
    for _ in range(3):
        assert "timed out" in ending(tidy.waits.options(timeout=0.1)("late")).error
    (project.path / "gate").touch()
    assert len(set(healthy.get(timeout=30))) == 1
    assert len(project.journal.lines("start")) == 5
    assert not any(each.info().failures for each in healthy)


@each_kind_of_process
def test_what_a_coroutine_leaves_behind_is_stopped_too(project, tidy, slots):
    project.worker(*slots, "--grace", 0.3)
    ending(tidy.leaves_a_child.options(timeout=0.5)())
    child = int(project.journal.wait_for("child")[0].split()[1])
    wait_until(lambda: not is_alive(child))
    ending(tidy.leaves_a_thread.options(timeout=0.5)())
    assert not is_alive(int(project.journal.wait_for("start")[0].split()[2]))


@pytest.mark.parametrize("signals", [1, 2])
def test_a_shutdown_interrupts_and_a_second_signal_kills(project, tidy, signals):
    worker = project.worker(*OWN, "--shutdown-timeout", 0, "--grace", 0.3 if signals == 1 else 60)
    result = started(project, tidy.cleans_slowly("a"))  # Its own grace does not count here.
    worker.signal(signal.SIGTERM)
    project.journal.wait_for("cleaned a TaskInterrupted shutdown")
    if signals == 2:
        worker.signal(signal.SIGTERM)
    assert worker.wait() == 0
    assert (result.info().status, result.info().attempts) == ("pending", 0)


def test_a_lost_claim_interrupts(project, tidy):
    project.worker(*OWN)
    started(project, tidy.waits())
    store = tidy.tasks._engine.store
    store.settle([outcomes.snoozed(store.held()[0].key, 0.0, delay=3600)])
    project.journal.wait_for("cleaned a TaskInterrupted lost")


@pytest.mark.parametrize("slots", [["--concurrency", 2], SHARED], ids=["own", "shared"])
def test_an_interruption_never_lands_in_another_task(project, tidy, slots):
    project.worker(*slots, "--preload")
    pairs = [(tidy.races(0.02 + n / 1500), tidy.process_id()) for n in range(60)]
    for racer, bystander in pairs:
        assert bystander.get(timeout=60) and not bystander.info().failures
        info = wait_until(lambda r=racer: (info := r.info()).completed_at and info)
        assert not info.crashes and (info.status == "completed" or "timed out" in info.error)


def test_spans_of_an_interrupted_process_arrive(project):
    app = project.app("""
        import time
        from journal import journal
        from leveret import TaskQueue
        from leveret.contrib.otel import instrument
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter

        class ToJournal(SpanExporter):
            def export(self, spans):
                for span in spans:
                    journal.write(span.name)

        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(ToJournal(), schedule_delay_millis=10**7))
        tasks = TaskQueue()
        instrument(tasks, provider)

        @tasks.task(timeout=0.2, max_attempts=1)
        def nap(seconds):
            time.sleep(seconds)
    """)
    app.nap.map([0, 3600])
    project.worker(*OWN)
    project.journal.wait_for("process default", 2)
    app.provider.shutdown()


def test_a_slow_retry_delay_holds_up_no_other_task(project):
    app = project.app("""
        import pathlib, time
        from journal import journal
        from leveret import TaskQueue

        tasks = TaskQueue()

        def slow(attempt):
            journal.write("deciding")
            while not pathlib.Path("gate").exists():
                time.sleep(0.01)
            return 3600

        @tasks.task(timeout=0.1, retry_delay=slow)
        async def overrun():
            await __import__("asyncio").sleep(3600)

        @tasks.task
        def quick():
            return 1
    """)
    project.worker()
    late = app.overrun()
    project.journal.wait_for("deciding")
    assert app.quick.map([()] * 5).get(timeout=30) == [1] * 5
    (project.path / "gate").touch()
    wait_until(lambda: late.info().status == "pending" and late.info().attempts == 1)
