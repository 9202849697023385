"""However a function reaches the decorator, a call runs that function or is refused."""

import functools
import importlib

import pytest

from leveret import TaskQueue
from leveret.testing import isolated

SHOP = """
    import threading
    from shared import logged, make, tasks

    @tasks.task
    @logged
    def charge(n): return f"charged {n}"

    locked = make(threading.Lock())
"""
SHARED = """
    from leveret import TaskQueue
    tasks = TaskQueue()

    def logged(function):
        def inner(*args): return function(*args)
        return inner

    def make(lock):
        @tasks.task
        def locked(): return lock.locked()
        return locked
"""


def logged(function):
    def inner(*args):
        return function(*args)

    return inner


def charge(n):
    return f"charged {n}"


def refund(n):
    return f"refunded {n}"


def times(factor):
    return lambda n: n * factor


class Account:
    def owner(self):
        return id(self)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (logged(charge), logged(refund)),
        (logged(logged(charge)), logged(logged(refund))),
        (times(2), times(3)),
        [lambda n, factor=factor: n * factor for factor in (2, 3)],
        (lambda n: 1, lambda n: 2),
        [functools.wraps(charge)(times(factor)) for factor in (2, 3)],
        [functools.wraps(charge)(functools.partial(charge, n)) for n in (2, 3)],
    ],
)
def test_two_functions_that_look_alike_need_names(tasks, first, second):
    tasks.task(first)
    with pytest.raises(ValueError, match=r"Two tasks are named .* name="):
        tasks.task(second)


def test_named_tasks_may_share_a_decorator_that_hides_them(tasks, queue):
    results = [tasks.task(name=each.__name__)(logged(each))(1) for each in (charge, refund)]
    queue.drain()
    assert [each.get() for each in results] == ["charged 1", "refunded 1"]


def test_a_task_made_again_around_another_object_retires_the_first(tasks, queue):
    account = Account()
    first, second = tasks.task(Account().owner), tasks.task(account.owner)
    for call in (first, lambda: tasks.enqueue(first.s())):
        with pytest.raises(ValueError, match="name="):
            call()
    result = second()
    queue.drain()
    assert result.get() == id(account)


def test_the_same_function_may_be_defined_again(tasks, queue):
    first, _ = tasks.task(times(2)), tasks.task(times(2))
    result = first(4)
    queue.drain()
    assert result.get() == 8


def test_each_test_may_define_its_own_task_on_a_shared_app(tasks):
    for factor in (2, 3):
        with isolated(tasks) as queue:
            result = tasks.task(times(factor))(1)
            queue.drain()
            assert result.get() == factor


def test_a_module_may_be_imported_again_and_reloaded_after_an_edit(sqlite_project):
    shared = sqlite_project.app(SHARED, "shared")
    first = sqlite_project.app(SHOP, "shop")
    second = sqlite_project.load("shop")
    sqlite_project.write("shop.py", f"    # An edit.{SHOP.replace('charged', 'billed')}")
    importlib.reload(second)
    with isolated(shared.tasks) as queue:
        results = [first.charge(1), second.charge(2), first.locked()]
        queue.drain()
        assert [each.get() for each in results] == ["billed 1", "billed 2", False]


@pytest.mark.parametrize("periodic_is_above", [True, False])
def test_periodic_task_and_task_stack_in_either_order(tasks, queue, periodic_is_above):
    runs = []
    decorators = [tasks.task(queue_name="reports"), tasks.periodic_task(every=60, priority=4)]
    inner, outer = decorators if periodic_is_above else decorators[::-1]
    report = outer(inner(lambda: runs.append(1)))
    queue.advance(60)
    assert [(each.queue_name, each.priority) for each in queue.enqueued(report)] == [("reports", 4)]
    assert queue.drain() == 1 and runs == [1] and queue.enqueued() == []


def test_a_task_is_scheduled_under_its_own_name_and_a_second_schedule_needs_another(tasks, queue):
    report = tasks.task(name="report")(lambda: None)
    assert tasks.periodic_task(every=60)(report) is report
    with pytest.raises(ValueError, match="name="):
        tasks.periodic_task(every=30)(report)
    tasks.periodic_task(every=30, name="often")(report)
    queue.advance(60)
    assert sorted(each.task_name for each in queue.enqueued()) == ["often", "often", "report"]


def test_a_task_of_another_app_gives_its_function(tasks, queue):
    result = tasks.task(TaskQueue().task(charge))(1)
    assert queue.drain() == 1 and result.get() == "charged 1"


def test_a_wrapper_around_a_task_is_refused_since_it_would_enqueue_itself(tasks):
    task = tasks.task(lambda: None)
    with pytest.raises(TypeError, match="would enqueue itself"):
        tasks.periodic_task(every=60)(functools.wraps(task)(lambda: task()))
