from enum import StrEnum
from types import SimpleNamespace
from uuid import UUID

import pytest

from leveret.core.errors import InvalidValue
from leveret.core.text import new_id, to_id, to_name


def test_ids_sort_in_the_order_of_their_making():
    ids = [new_id() for _ in range(5000)]
    assert ids == sorted(set(ids))


def test_every_spelling_of_an_id():
    stored = new_id()
    spellings = [f" {stored.upper()}\n", UUID(stored), UUID(stored).hex, SimpleNamespace(id=stored)]
    assert set(map(to_id, spellings)) == {stored}
    with pytest.raises(InvalidValue, match="not a task id"):
        to_id("42")


def test_a_name_from_an_enum_is_plain_text():
    name = to_name(StrEnum("Queues", ["video"]).video, "queue_name")
    assert (name, type(name)) == ("video", str)


@pytest.mark.parametrize("name", ["", "x" * 501, "\ud800"], ids=len)
def test_a_name_that_no_store_could_index_is_refused(name):
    with pytest.raises(InvalidValue, match=r"^name"):
        to_name(name, "name")
