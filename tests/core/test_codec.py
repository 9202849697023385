import json
import math
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leveret.core.codec import MAX_BYTES, MAX_DEPTH, PLAIN, untagged
from leveret.core.errors import InvalidType, InvalidValue, TaskFailed
from tests.core.seeded import seeded

MADRID = ZoneInfo("Europe/Madrid")

zones = st.sampled_from([None, UTC, timezone(timedelta(hours=-3, minutes=-30))])
texts = st.text('a"\\\x00\n\u2028é\ud800\udc00😀$') | st.sampled_from(["$type", "value", "date"])
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    texts,
    st.binary(),
    st.dates(),
    st.datetimes(timezones=zones),
    st.times(timezones=zones),
    st.timedeltas(),
    st.decimals(allow_nan=False),
    st.uuids(),
)
hashables = scalars | st.tuples(scalars, scalars) | st.frozensets(scalars, max_size=2)
values = st.recursive(
    scalars | st.sets(hashables, max_size=3),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(tuple),
        st.dictionaries(texts, inner, max_size=3),
        st.dictionaries(hashables, inner, max_size=3),
    ),
    max_leaves=10,
)


def round_trip(value):
    text = PLAIN.dumps(value, "The value")
    assert "\x00" not in text
    return PLAIN.loads(text.encode().decode())


def typed(value):
    """The value in a form that is equal only if all the types are too."""
    if isinstance(value, dict):
        return dict, [(typed(key), typed(item)) for key, item in value.items()]
    if isinstance(value, set | frozenset):
        return type(value), frozenset(map(typed, value))
    if isinstance(value, list | tuple):
        return type(value), tuple(map(typed, value))
    return type(value), value


def nested(levels):
    value = 1
    for _ in range(levels):
        value = [value]
    return value


@seeded
@given(values)
def test_any_value_comes_back_equal_and_of_the_same_type(value):
    assert typed(round_trip(value)) == typed(value)


@pytest.mark.parametrize(
    "value",
    [
        datetime(2027, 10, 31, 2, 30, tzinfo=MADRID),
        datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=MADRID),
        datetime(2027, 3, 28, 2, 30, tzinfo=MADRID),
        time(9, 30, tzinfo=MADRID),
        Decimal("1.10"),
        Decimal("NaN"),
        -0.0,
        math.nan,
        -math.inf,
        10**4000,
        TaskFailed("ValueError: no", "expired", "Traceback", "an id"),
        {"$type": "date", "value": "2027-01-01"},
        {"b": 1, "a": 2},
    ],
    ids=lambda value: repr(value)[:40],
)
def test_details_that_equality_overlooks_are_kept(value):
    assert repr(round_trip(value)) == repr(value)


def test_json_is_stored_as_it_is():
    value = {"name": "Zoë", "sizes": [1, 2.5, None, True]}
    assert json.loads(PLAIN.dumps(value, "It")) == value


def test_equal_sets_are_stored_alike():
    assert list({0, 8}) != list({8, 0})
    assert PLAIN.dumps({0, 8}, "It") == PLAIN.dumps({8, 0}, "It")


@pytest.mark.parametrize("value", [object(), range(3), print, 1j, bytearray()])
def test_other_types_are_refused_by_name(value):
    with pytest.raises(InvalidType, match=f"Argument 'x' can't be stored.*{type(value).__name__}"):
        PLAIN.dumps({"inside": [value]}, "Argument 'x'")


def test_nesting_is_limited():
    assert round_trip(nested(MAX_DEPTH)) == nested(MAX_DEPTH)
    loop = []
    loop.append(loop)
    for value in (nested(MAX_DEPTH + 1), loop):
        with pytest.raises(InvalidValue, match="100 levels"):
            PLAIN.dumps(value, "It")


def test_size_is_limited_in_bytes():
    assert len(PLAIN.dumps("x" * (MAX_BYTES - 2), "It")) == MAX_BYTES
    for value in ("x" * (MAX_BYTES - 1), "😀" * (MAX_BYTES // 4)):
        with pytest.raises(InvalidValue, match="4 MiB"):
            PLAIN.dumps(value, "It")


@pytest.mark.parametrize("part", ["x" * 10**6, b"x" * 10**6, [0] * 10**6], ids=type)
def test_a_huge_value_is_refused_before_it_is_written_out(part):
    with pytest.raises(InvalidValue, match="4 MiB"):
        PLAIN.encode([part] * 20, "It")


def test_an_integer_that_python_could_not_read_back_is_refused():
    with pytest.raises(InvalidValue, match="digits"):
        PLAIN.dumps(10**5000, "It")


def test_stored_data_chooses_no_class():
    stored = '{"$type": "object", "class": "this.Anything", "value": {"a": 1}}'
    assert PLAIN.loads(stored) == {"a": 1}
    assert "this" not in sys.modules


def test_untagged_is_plain_json():
    value = {"on": date(2027, 1, 2), "ids": (UUID(int=1),), "by": {3: Decimal("1.5")}}
    assert untagged(PLAIN.encode(value, "It")) == {
        "on": "2027-01-02",
        "ids": [str(UUID(int=1))],
        "by": {"3": "1.5"},
    }


def test_untagged_accepts_json_that_only_looks_tagged():
    assert untagged({"$type": "dict", "value": 5}) == 5
