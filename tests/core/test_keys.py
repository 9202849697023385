from dataclasses import dataclass
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leveret.core.arguments import TaskSignature
from leveret.core.codec import PLAIN
from leveret.core.errors import InvalidValue
from leveret.core.keys import Parameters, check_template, make_key
from tests.core.seeded import seeded

PARAMETERS = Parameters(["a", "b"], {"b": 2})


def key(template, *args, **kwargs):
    bound = PARAMETERS.bind(PLAIN.dumps(list(args), "It"), PLAIN.dumps(kwargs, "It"))
    return make_key("unique", "task", template, bound)


def test_the_way_arguments_are_passed_does_not_matter():
    assert key(True, 1) == key(True, 1, 2) == key(True, b=2, a=1)
    assert key(True, {"x": 1, "y": 2}) == key(True, {"y": 2, "x": 1})


def test_every_argument_counts_without_a_template():
    assert len({key(True, 1), key(True, "1"), key(True, 1, 3), key(True, 1, 2, 3)}) == 4


def test_a_template_looks_only_at_what_it_names():
    assert key("{a}", 1, 2) == key("{ a }", 1, 3) != key("{a}", 2, 2)
    assert key(None, 1) == key(None, 2)


def test_a_call_and_plain_json_give_the_same_key():
    assert key("{a}", date(2027, 1, 2)) == key("{a}", "2027-01-02")


@dataclass
class Joined:
    user: int


@dataclass
class Left:
    user: int


def test_a_class_counts_only_where_its_fields_could_be_those_of_another():
    def either(event: Joined | Left): ...

    def only(event: Joined): ...

    def bound(function, event):
        contract = TaskSignature(function, "task")
        return contract.parameters.bind(*contract.dump([event], {}))

    assert bound(either, Joined(1)) == bound(either, Joined(1)) != bound(either, Left(1))
    assert bound(either, Left(1))["event"]["user"] == 1
    assert bound(only, Joined(1)) == {"event": {"user": 1}}


def test_a_template_reaches_into_values():
    order = {"customer": {"id": 7}, "lines": [8]}
    assert key("{a.customer.id}-{a[lines][0]:03d}", order) == key("{a}", "7-008")


@pytest.mark.parametrize("value", [{}, 5, [], None])
def test_a_missing_part_is_named(value):
    with pytest.raises(InvalidValue, match=r"needs \{a.id\}"):
        key("{a.id}", value)


@pytest.mark.parametrize(
    ("template", "problem"),
    [
        ("customer_id", "names no parameter"),
        ("{customer}", "not a parameter.*a, b"),
        ("{}", "not a parameter"),
        ("{a", "not a valid template"),
    ],
)
def test_a_bad_template_is_refused(template, problem):
    with pytest.raises(InvalidValue, match=f"rate_key=.*{problem}"):
        check_template(template, "rate_key", ["a", "b"])


@seeded
@given(st.sets(st.text('a\x00é"\ud800 '), min_size=2), st.sampled_from(["", "x" * 5000]))
def test_keys_are_short_storable_and_distinct(values, prefix):
    keys = {key("{a}", prefix + value) for value in values}
    assert len(keys) == len(values)
    assert all(len(each) <= 200 and each.isascii() and each.isprintable() for each in keys)
