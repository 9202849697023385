import pytest

from leveret import TaskFailed, TaskNotFound, TaskQueue, chain, chord, group


@pytest.fixture
def t(tasks):
    class Tasks:
        echo = tasks.task("echo")(lambda value=None: value)
        collect = tasks.task("collect")(lambda *args, **kwargs: (args, kwargs))
        one = tasks.task("one")(lambda value: ("one", value))
        none = tasks.task("none")(lambda: "no room")
        add = tasks.task("add")(lambda a, b: a + b)
        fail = tasks.task("fail", max_attempts=2, retry_delay=0)(lambda *_: 1 / 0)

    return Tasks


def run(tasks, queue, flow):
    results = tasks.enqueue(flow)
    queue.drain(raise_errors=False)
    return results


@pytest.mark.parametrize(
    ("value", "step", "expected"),
    [
        (5, lambda t: t.collect.s("own"), (("own", 5), {})),
        ((1, 2), lambda t: t.collect.s(), ((1, 2), {})),
        ({"a": 1}, lambda t: t.collect.s(), ((), {"a": 1})),
        (None, lambda t: t.collect.s(), ((), {})),
        ((1, 2), lambda t: t.one.s(), ("one", (1, 2))),
        ({"a": 1}, lambda t: t.one.s(), ("one", {"a": 1})),
        (None, lambda t: t.one.s(), ("one", None)),
        (5, lambda t: t.none.s(), "no room"),
        (5, lambda t: t.collect.si(1), ((1,), {})),
    ],
)
def test_a_step_gets_its_parent_s_value_as_fits(tasks, queue, t, value, step, expected):
    assert run(tasks, queue, t.echo.s(value).then(step(t))).get() == [value, expected]


def test_everything_nests(tasks, queue, t):
    members = group(t.add.s(1).then(t.add, 10), group(t.add.s(n) for n in (2, 3)), group([]))
    flow = chain(t.echo.s(100), chord(members, t.echo), chain(t.one, t.none))
    assert run(tasks, queue, flow).get() == [
        *(100, [111, [102, 103], []]),
        *(("one", [111, [102, 103], []]), "no room"),
    ]
    assert run(tasks, queue, chord([], t.one)).get() == ("one", [])
    assert run(tasks, queue, group(t.echo.s(n) for n in range(3))).get() == [0, 1, 2]
    assert run(tasks, queue, t.echo.s(1)).get() == 1


def test_a_handler_runs_once_whichever_steps_fail(tasks, queue, t):
    heard = []

    @tasks.task
    def notify(label, failure: TaskFailed):
        heard.append((label, failure.status, failure.error, "1 / 0" in failure.traceback))

    members = [t.echo.s(1), t.fail.s(), t.fail.s()]
    callback = run(tasks, queue, chord(members, t.one).error(notify, "chord"))
    assert heard == [("chord", "failed", "ZeroDivisionError: division by zero", True)]
    with pytest.raises(TaskFailed, match=r"the step fail .* ended failed") as failure:
        callback.get()
    assert failure.value.status == "cancelled"
    run(tasks, queue, t.echo.s().error(notify, "unneeded").then(t.echo))
    run(tasks, queue, chain(t.echo.s().error(notify, "only its own"), t.fail))
    assert len(heard) == 1 and queue.enqueued() == []


def test_requeueing_the_failed_step_resumes_the_flow(tasks, queue, t):
    divisor = [0]
    divide = tasks.task("divide", max_attempts=1)(lambda n: n / divisor[0])
    results = run(tasks, queue, t.echo.s(6).then(divide).then(t.add, 1))
    assert [each.info().status for each in results] == ["completed", "failed", "cancelled"]
    queue._store.queries.delete([results[0].id])  # as pruning would
    divisor[0] = 2
    assert results[1].requeue()
    queue.drain()
    assert results[1:].get() == [3, 4]


def test_depends_on_orders_and_passes_nothing(tasks, queue, t):
    done = run(tasks, queue, t.echo.s(1))
    later = t.echo.options(delay=10).map([2, 3])
    child = t.collect.options(depends_on=[done.id, later])()
    assert queue.drain() == 0 and "2 parent tasks" in child.info().waiting_for
    queue.advance(10), queue.drain()
    assert child.get() == ((), {})


def test_an_invalid_workflow_is_refused_whole(tasks, queue, t):
    loop = t.echo.s()
    unknown = "00000000-0000-0000-0000-000000000000"
    for error, message, make in [
        (TypeError, "too many", lambda: t.echo.s().then(t.one, 1, 2)),
        (TypeError, "missing", lambda: t.add.s(1).then(t.echo)),
        (TypeError, "A step of a workflow", lambda: t.echo.s().then(print)),
        (ValueError, "contain itself", lambda: loop.then(loop)),
        (ValueError, "another TaskQueue", lambda: t.echo.s().then(TaskQueue().task(lambda: 1))),
        (ValueError, "first step", lambda: t.echo.s().then(t.one.options(unique=True))),
        (TaskNotFound, unknown, lambda: t.echo.s().then(t.one.options(depends_on=unknown))),
    ]:
        with pytest.raises(error, match=message):
            tasks.enqueue(make())
    assert queue.enqueued() == []


def test_five_thousand_nested_steps_need_no_deep_stack(tasks, queue, t):
    flow = t.echo.s()
    for _ in range(4999):
        flow = t.echo.s().then(flow)
    assert len(tasks.enqueue(flow)) == 5000


def test_a_debounced_task_cannot_have_parents(t, queue):
    debounced, parent = t.echo.options(unique=True, debounce=1), t.echo()
    with pytest.raises(ValueError, match="debounced, so it can't have depends_on"):
        debounced.options(depends_on=parent)
    with pytest.raises(ValueError, match="debounced, so it can't have depends_on"):
        t.echo.options(depends_on=parent).options(unique=True, debounce=1)
