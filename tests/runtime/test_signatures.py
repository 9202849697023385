"""Whatever is made a task either works, or is refused with the cure."""

import enum
import sys
from collections import Counter, OrderedDict, defaultdict
from datetime import UTC, datetime
from functools import partial, wraps

import pytest
import pytz
from django.db.models import IntegerChoices, TextChoices
from django.utils.safestring import mark_safe

from leveret.core.cron import Schedule


def pay(session, order: int, note: str = ""):
    return [session, order, note]


def test_a_wrappers_own_parameters_count(tasks, queue):
    @tasks.task(unique="{order}")
    @wraps(pay)
    def with_session(order, **kwargs):
        return pay("session", order, **kwargs)

    result = with_session(7, note="n")
    assert with_session(7).duplicate
    with pytest.raises(TypeError, match="'order'"):
        with_session("7")
    queue.drain()
    assert result.get() == ["session", 7, "n"]


def test_a_wrapper_that_passes_everything_on_needs_check_arguments(tasks, queue):
    @wraps(pay)
    def with_session(*args, dry_run=False, **kwargs):
        return pay(f"dry: {dry_run}", *args, **kwargs)

    with pytest.raises(TypeError, match="check_arguments=False"):
        tasks.task("checked")(with_session)(7, dry_run=True)
    result = tasks.task("trusted", check_arguments=False)(with_session)(7, dry_run=True)
    queue.drain()
    assert result.get() == ["dry: True", 7, ""]


def test_partials_callables_and_methods(tasks, queue):
    class Mailer:
        async def __call__(self, to):
            return to

        @tasks.task
        def send(self, to, copies=1): ...

    with pytest.raises(TypeError, match="name="):
        tasks.task(partial(pay, "a"))
    with pytest.raises(TypeError, match="is a method"):
        Mailer().send("ann", 2)
    results = [tasks.task(name)(partial(pay, name))(1) for name in "ab"]
    results.append(tasks.task("mail")(Mailer())("ann"))
    queue.drain()
    assert [each.get() for each in results] == [["a", 1, ""], ["b", 1, ""], "ann"]


class Colour(TextChoices):
    RED = "red"


class Size(IntegerChoices):
    BIG = 9


class Mixed(str, enum.Enum):  # noqa: UP042
    ONE = "one"


def test_a_subclass_is_stored_as_its_plain_type(tasks, queue):
    @tasks.task
    def typed(text: str, number: int, counts: dict[str, int], colour: Colour):
        return mark_safe(text), [type(each).__name__ for each in (text, number, counts, colour)]

    @tasks.task
    def expects_a_counter(counts: Counter): ...

    result = typed(Mixed.ONE, Size.BIG, Counter([Mixed.ONE]), Colour.RED)
    anything = tasks.task("echo")(lambda value: value)(
        [OrderedDict(a=1), defaultdict(int), Mixed.ONE]
    )
    queue.drain()
    assert result.get() == ("one", ["str", "int", "dict", "Colour"])
    assert repr(anything.get()) == "[{'a': 1}, {}, 'one']"
    with pytest.raises(TypeError, match="come back as a plain one"):
        expects_a_counter(Counter())


def test_every_member_of_a_union_is_named(tasks, queue):
    @tasks.task
    def job(values: list[int | datetime | bytes]): ...

    with pytest.raises(TypeError, match=r"'values'\[1\].*int.*datetime.*bytes"):
        job([1, "x"])


def test_a_pytz_zone_ticks_as_its_name_does():
    by_name, by_pytz = (
        Schedule.parse("0 9 * * *", timezone=zone)
        for zone in ("America/Chicago", pytz.timezone("America/Chicago"))
    )
    before_the_change = datetime(2027, 3, 13, 20, tzinfo=UTC).timestamp()
    assert by_pytz.next_after(before_the_change) == by_name.next_after(before_the_change)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are lazy from 3.14 on.")
def test_annotations_that_are_not_there_yet_or_ever(sqlite_project, leveret_queue):
    app = sqlite_project.app("""
        import dataclasses
        from leveret import TaskQueue

        tasks = TaskQueue()

        @tasks.task
        def move(point: Point, how: OnlyForTypeCheckers = None) -> Point:
            return Point(point.x + 1)

        @dataclasses.dataclass
        class Point:
            x: int
            owner: OnlyForTypeCheckers = None
    """)
    result = app.move(app.Point(1))
    leveret_queue.drain()
    assert result.get() == app.Point(2)
