import functools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal, Protocol, TypedDict

import pytest
from pydantic import BaseModel, Field

from leveret.core.arguments import TaskSignature
from leveret.core.errors import InvalidType, InvalidValue


class Size(Enum):
    SMALL = "s"


@dataclass
class Box:
    size: Size
    packed: date


class User(BaseModel):
    name: str


class Movie(TypedDict):
    box: Box


class Named(Protocol):
    name: str


BOX = Box(Size.SMALL, date(2027, 1, 2))


def resize(image_id: int, width: int = 800, *, box: Box | None = None) -> Box: ...


def taking(annotation):
    def function(x): ...

    function.__annotations__["x"] = annotation
    return TaskSignature(function, "function")


def test_arguments_and_results_come_back():
    contract = TaskSignature(resize, "resize")
    assert contract.load(*contract.dump((7,), {"box": BOX})) == ([7], {"box": BOX})
    assert contract.result_codec.loads(contract.result_codec.dumps(BOX, "It")) == BOX


@pytest.mark.parametrize(
    ("args", "kwargs", "problem"),
    [
        ((), {}, "missing a required argument: 'image_id'"),
        ((1, 2, 3), {}, "too many positional"),
        ((1,), {"image_id": 1}, "multiple values"),
        ((1,), {"hieght": 1}, "'hieght'"),
        (("7",), {}, "Argument 'image_id' of resize does not fit"),
        ((True,), {}, "Argument 'image_id'"),
        ((1,), {"box": object()}, "Argument 'box' of resize can't be stored"),
    ],
)
def test_a_call_that_does_not_fit_is_a_type_error(args, kwargs, problem):
    with pytest.raises(InvalidType, match=problem):
        TaskSignature(resize, "resize").dump(args, kwargs)


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (float, 3),
        (Sequence[int], (1, 2)),
        (list[Box], [BOX]),
        (User, User(name="Ada")),
        (Movie, {"box": BOX}),
        ("list[Box]", [BOX]),
        (Named, "anything"),
        ("OnlyForTypeCheckers", 1),
        ("functools.no_such_class", 1),
        ("the width in pixels", 1),
    ],
)
def test_a_value_that_fits_is_not_converted(annotation, value):
    contract = taking(annotation)
    (restored,), _ = contract.load(*contract.dump((value,), {}))
    assert (restored, type(restored)) == (value, type(value))


@pytest.mark.parametrize(
    ("annotation", "value", "error"),
    [
        (list[int], [1, "2"], InvalidType),
        (User, {"name": "Ada"}, InvalidType),
        (Box, {"size": "s"}, InvalidType),
        (Size, "s", InvalidType),
        (int, None, InvalidType),
        (Literal["a"], "b", InvalidValue),
        (Annotated[int, Field(gt=0)], 0, InvalidValue),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_name(annotation, value, error):
    with pytest.raises(error, match="Argument 'x'"):
        taking(annotation).dump((value,), {})


def test_none_fits_where_it_is_the_default():
    def loose(size: int = None): ...  # noqa: RUF013

    assert TaskSignature(loose, "loose").dump((None,), {}) == ("[null]", "{}")


def test_variadic_annotations_apply_to_each_value():
    def total(*prices: Decimal, **labels: str): ...

    contract = TaskSignature(total, "total")
    call = [Decimal(1), Decimal(2)], {"prices": "a keyword"}
    assert contract.load(*contract.dump(*call)) == call
    with pytest.raises(InvalidType, match="'colour'"):
        contract.dump((), {"colour": 1})


@pytest.mark.parametrize("keyword", ["$type", "\ud800"], ids=ascii)
def test_a_keyword_that_could_not_be_read_back_is_refused(keyword):
    with pytest.raises(InvalidValue, match="keyword"):
        TaskSignature(lambda **anything: None, "f").dump((), {keyword: "date", "value": "x"})


def test_the_size_limit_covers_all_arguments_together():
    with pytest.raises(InvalidValue, match=r"arguments of f.*4 MiB"):
        TaskSignature(lambda a, b: None, "f").dump(("x" * 3_000_000,), {"b": "x" * 3_000_000})


def test_a_decorated_function_keeps_its_contract():
    contract = TaskSignature(functools.wraps(resize)(lambda *args, **kwargs: None), "resize")
    assert contract.names == ["image_id", "width", "box"]
    assert contract.parameters.defaults == {"width": 800, "box": None}


def test_a_partial_call_may_leave_parameters_open():
    assert TaskSignature(resize, "resize").dump((), {"width": 1}, partial=True) == (
        "[]",
        '{"width":1}',
    )


@pytest.mark.parametrize(
    ("annotation", "plain", "expected"),
    [
        (Box, {"size": "s", "packed": "2027-01-02"}, BOX),
        (list[User], [{"name": "Ada"}], [User(name="Ada")]),
        (datetime, "2027-01-02T03:00:00Z", datetime(2027, 1, 2, 3, tzinfo=UTC)),
        (tuple[int, Decimal], [1, "2.5"], (1, Decimal("2.5"))),
    ],
)
def test_plain_json_gets_its_annotated_type(annotation, plain, expected):
    assert taking(annotation).convert([plain], {}) == ([expected], {})


def test_plain_json_that_does_not_fit_is_refused():
    with pytest.raises(InvalidValue, match=r"'x'\['packed'\]"):
        taking(Box).convert([{"size": "s", "packed": "soon"}], {})


def wants_pair(pair: tuple[int, int], scale: int = 1): ...


@pytest.mark.parametrize(
    ("function", "own", "value", "expected"),
    [
        (lambda a, b: 0, ([1], {}), 2, ([1, 2], {})),
        (lambda a, b, c: 0, ([1], {}), (2, 3), ([1, 2, 3], {})),
        (lambda a, b: 0, ([1], {}), (2, 3), ([1, (2, 3)], {})),
        (lambda a, b: 0, ([], {}), {"a": 1, "b": 2}, ([], {"a": 1, "b": 2})),
        (lambda row: 0, ([], {}), {"a": 1}, ([{"a": 1}], {})),
        (lambda a=5: 0, ([], {}), None, ([], {})),
        (lambda a: 0, ([], {}), None, ([None], {})),
        (lambda a: 0, ([1], {}), 2, ([1], {})),
        (lambda a, b: 0, ([], {"a": 1}), 2, ([], {"a": 1, "b": 2})),
        (lambda a, b=0: 0, ([], {}), [1, 2], ([[1, 2]], {})),
        (wants_pair, ([], {}), (1, 2), ([(1, 2)], {})),
    ],
)
def test_a_parents_value_is_spread_or_passed_whole_or_left_out(function, own, value, expected):
    assert TaskSignature(function, "step").with_parent_value(*own, value) == expected


def test_a_parents_value_of_the_wrong_type_is_an_error():
    with pytest.raises(InvalidType, match="'width'"):
        TaskSignature(resize, "resize").with_parent_value([1], {}, "wide")
