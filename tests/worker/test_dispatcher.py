from leveret.worker import stops, wire
from tests.worker.fakes import Bench


def stopping(task_id, grace=3):
    rule = stops.for_shutdown(grace)
    return lambda job, *rest: rule(job, *rest) if job.claim.id == task_id else None


def warmed_up(**options):
    """It has seen quick tasks, so it sends them in batches."""
    bench = Bench(**options)
    for n in range(20):
        bench.add(f"warm{n}")
        busy = next(each for each in bench.processes if each.queued)
        busy.complete(busy.start_next())
    bench.outcomes.clear()
    return bench


def test_a_new_worker_asks_for_no_more_than_its_slots_and_gives_each_one_task():
    bench = Bench(concurrency=2)
    assert bench.dispatcher.demand() == (2, 2)
    bench.add("a", "b", "c")
    assert sorted(each.queued for each in bench.processes) == [["a"], ["b"]]
    assert bench.dispatcher.demand() == (0, 0)
    first = bench.processes[0]
    first.complete(first.start_next(), 1.0)
    assert first.queued == ["c"]


def test_a_slow_task_keeps_none_waiting_behind_it():
    bench = warmed_up(concurrency=1)
    bench.add("slow", "b", "c")
    [process] = bench.processes
    assert process.start_next() == "slow" and process.queued == ["b", "c"]
    bench.advance(0.04)
    assert (process.tickets, bench.settled()) == (2, [])
    bench.advance(0.1)
    assert (process.tickets, bench.settled()) == (0, [("b", "release"), ("c", "release")])
    assert bench.dispatcher.keys() == {("slow", 1)}


def test_a_recall_hands_back_exactly_what_has_not_started():
    bench = warmed_up(concurrency=1)
    bench.add("a", "b", "c")
    bench.processes[0].start_next()
    bench.dispatcher.recall()
    assert bench.settled() == [("b", "release"), ("c", "release")]


def test_a_death_is_blamed_on_the_task_that_ran_and_the_process_is_replaced():
    bench = warmed_up(concurrency=1)
    bench.add("a", "b")
    bench.processes[0].start_next()
    bench.processes[0].exit(-11)
    assert {each.id: each.crashed for each in bench.outcomes} == {"a": True, "b": False}
    bench.advance(0)
    assert len(bench.processes) == 2


def test_a_task_that_has_crashed_gets_a_process_to_itself():
    bench = Bench(concurrency=16, processes=1)
    bench.add("suspect", crashes=1)
    bench.add("a")
    shared, isolated = bench.processes
    isolated.say(wire.IDLE)
    assert (shared.queued, isolated.queued) == (["a"], ["suspect"])
    isolated.complete(isolated.start_next())
    bench.advance(1)
    assert not isolated.orders_ended  # The next claim of such a task finds it ready.
    bench.advance(5)
    assert isolated.orders_ended


def test_a_coroutine_that_ignores_its_stop_takes_its_process_along():
    bench = Bench(concurrency=16, processes=1)
    bench.add("a", "b", "c", name="async")
    [process] = bench.processes
    bench.dispatcher.stop(stopping("a"))
    process.say(wire.STOPPED, ("a", 1), True)
    bench.advance(60)
    assert (process.stops, process.was_killed) == (["a"], False)
    bench.dispatcher.stop(stopping("b"))
    bench.advance(60)
    assert process.was_killed
    process.exit(-9)
    assert {each.id: each.crashed for each in bench.outcomes} == {"a": False, "b": False, "c": True}


def test_nothing_starts_while_outcomes_pile_up():
    bench = Bench(concurrency=1)
    bench.settler.is_full = True
    bench.add("a")
    assert bench.processes[0].queued == []
    bench.settler.is_full = False
    bench.dispatcher.resume()
    assert bench.processes[0].queued == ["a"]


def test_a_process_whose_def_is_stopped_is_replaced_at_once_and_exits_after_its_others():
    bench = Bench(concurrency=16, processes=1)
    bench.add("a", "b")
    bench.dispatcher.stop(stopping("a"))
    bench.advance(0)
    old, new = bench.processes
    new.say(wire.IDLE)
    bench.add("c")
    assert new.queued == ["c"] and bench.settled() == []
    old.say(wire.STOPPED, ("a", 1), False)
    bench.advance(60)
    assert not (old.was_killed or old.orders_ended)
    old.complete("b")
    assert old.orders_ended and bench.settled() == [("a", "release"), ("b", "complete")]


def test_a_later_stop_only_brings_the_kill_forward():
    bench = Bench(concurrency=1)
    bench.add("a")
    [process] = bench.processes
    process.start_next()
    for grace in (2, 3, 1):
        bench.dispatcher.stop(stopping("a", grace))
    bench.advance(0.9)
    assert (process.stops, process.was_killed) == (["a"], False)
    bench.advance(0.2)
    assert process.was_killed


def test_a_process_that_cannot_be_started_is_a_problem_until_one_can():
    bench = Bench(concurrency=1)
    bench.spawn_error = OSError(12, "Cannot allocate memory")
    bench.processes[0].exit(-9)
    for _ in range(10):
        bench.advance(11)
    assert "Cannot allocate memory" in bench.dispatcher.pool.problem
    assert bench.dispatcher.demand() == (0, 0)
    bench.spawn_error = None
    bench.advance(11)
    bench.processes[1].say(wire.IDLE)
    assert bench.dispatcher.pool.problem is None and bench.dispatcher.demand() == (1, 1)


def test_no_more_is_claimed_than_the_processes_may_still_run():
    bench = Bench(concurrency=16, processes=2, max_tasks_per_process=1)
    assert bench.dispatcher.demand() == (2, 2)
