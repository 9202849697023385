from dataclasses import InitVar, dataclass, field
from datetime import date
from enum import Enum, Flag, IntEnum
from pathlib import Path
from typing import Annotated, Generic, Literal, NamedTuple, NewType, TypeVar
from uuid import UUID, uuid4

import pytest
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, RootModel, field_validator

from leveret.core.classes import mentioned_in
from leveret.core.codec import PLAIN, Codec
from leveret.core.errors import InvalidType

T = TypeVar("T")


class Colour(Enum):
    RED = "red"


class Level(IntEnum):
    HIGH = 2


class Access(Flag):
    READ = 1
    WRITE = 2


class Point(NamedTuple):
    x: int
    on: date


@dataclass(frozen=True, slots=True)
class Line:
    colour: Colour
    ends: tuple[Point, ...] = ()


@dataclass
class Tree:
    children: list["Tree"]


@dataclass
class Price:
    cents: int
    label: str = field(init=False)

    def __post_init__(self):
        self.cents *= 100
        self.label = f"{self.cents} cents"


@dataclass
class Salted:
    salt: InitVar[str]
    digest: str = ""

    def __post_init__(self, salt):
        self.digest += salt


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: UUID = Field(default_factory=uuid4)
    first_line: Line | None = Field(None, alias="firstLine")
    total: int = 0

    @field_validator("total")
    @classmethod
    def add_tax(cls, total):
        return total + 1


class Link(BaseModel):
    url: HttpUrl
    file: Path


class Page(BaseModel, Generic[T]):
    items: list[T]


LINE = Line(Colour.RED, (Point(1, date(2027, 1, 1)),))


def round_trip(annotation, value):
    codec = Codec(mentioned_in(annotation))
    return codec.loads(codec.dumps(value, "It"))


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Level, Level.HIGH),
        (Access, Access.READ | Access.WRITE),
        (Literal[Colour.RED], Colour.RED),
        (dict[Colour, set[Line]] | None, {Colour.RED: {LINE}}),
        (Annotated[NewType("Edge", Line), "a note"], LINE),
        (TypeVar("Bound", bound=Line), LINE),
        (Tree, Tree([Tree([])])),
        (Price, Price(2)),
        (Salted, Salted("pepper")),
        (Order, Order(firstLine=LINE, total=5, note="extra")),
        (Link, Link(url="https://example.com/a", file="a/b")),
        (Page[Colour], Page[Colour](items=[Colour.RED])),
        (RootModel[list[int]], RootModel[list[int]]([1])),
    ],
)
def test_annotated_classes_come_back_as_they_were(annotation, value):
    restored = round_trip(annotation, value)
    assert (restored, repr(restored)) == (value, repr(value))


def test_a_model_remembers_which_fields_were_given():
    order = Order(total=5)
    restored = round_trip(Order, order)
    assert restored.id == order.id
    assert restored.model_dump(exclude_unset=True) == {"total": 6}


def test_a_class_needs_its_annotation():
    with pytest.raises(InvalidType, match="Line, which is stored only where an annotation"):
        PLAIN.dumps(LINE, "It")


def test_namesakes_stay_apart():
    other = Enum("Colour", {"RED": "red"}, module="elsewhere")
    assert round_trip(list[Colour | other], [Colour.RED, other.RED]) == [Colour.RED, other.RED]


def test_a_class_may_move_and_gain_a_field_while_tasks_wait():
    @dataclass
    class Moved:
        children: list
        depth: int = 0

    Moved.__name__ = "Tree"
    assert Codec([Moved]).loads(Codec([Tree]).dumps(Tree([]), "It")) == Moved([], 0)
