import math
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from leveret.core.errors import InvalidType, InvalidValue
from leveret.core.times import to_datetime, to_seconds, to_timestamp

NINE = datetime(2027, 1, 31, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    "given",
    [
        datetime(2027, 1, 31, 9),
        datetime(2027, 1, 31, 10, tzinfo=ZoneInfo("Europe/Madrid")),
        "2027-01-31T09:00:00Z",
        " 2027-01-31t09:00z ",
        "2027-01-31 09:00 UTC",
        "2027-01-31 10:00:00.000000000+01",
        "20270131T090000",
    ],
)
def test_every_spelling_of_a_moment(given):
    assert to_datetime(to_timestamp(given, "at")) == NINE


@pytest.mark.parametrize("extreme", [datetime.min, datetime.max, "9999-12-31T23:00-12:00"])
def test_the_ends_of_time_can_be_read_back(extreme):
    assert to_datetime(to_timestamp(extreme, "at")).year in (1970, 9999)


@pytest.mark.parametrize(
    ("given", "error"), [("31/01/2027", InvalidValue), (5, InvalidType), (date.max, InvalidType)]
)
def test_what_is_no_moment(given, error):
    with pytest.raises(error, match=r"^scheduled_at must be"):
        to_timestamp(given, "scheduled_at")


def test_durations():
    assert [to_seconds(each, "delay") for each in (0, 1.5, timedelta(minutes=1))] == [0, 1.5, 60]


@pytest.mark.parametrize(
    "given", [-1, math.inf, math.nan, 10**400, timedelta.max, True, "5"], ids=type
)
def test_what_is_no_duration(given):
    with pytest.raises((InvalidType, InvalidValue), match=r"^delay must be"):
        to_seconds(given, "delay")
