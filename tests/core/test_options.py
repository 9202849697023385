import json
import math
from datetime import timedelta

import pytest

from leveret.core.errors import InvalidType, InvalidValue
from leveret.core.options import Options, Rate


def parse(**given):
    return Options.parse(given)


@pytest.mark.parametrize(
    ("given", "attempts"),
    [
        ({"max_attempts": 5}, 5),
        ({"max_retries": 5}, 5),
        ({"max_retries": 0}, 1),
        ({"retries": 2}, 3),
    ],
)
def test_every_spelling_of_attempts(given, attempts):
    assert parse(**given).max_attempts == attempts


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("5/s", 1),
        ("5/second", 1),
        (" 5 / S ", 1),
        ("5 per minute", 60),
        ("5/h", 3600),
        ("5/Day", 86400),
    ],
)
def test_every_spelling_of_a_rate(text, window):
    assert parse(rate_limit=text).rate_limit == Rate(5, window)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("rate_limit", "5", InvalidValue),
        ("rate_limit", 5, InvalidValue),
        ("rate_limit", "0/s", InvalidValue),
        ("rate_limit", "1.5/s", InvalidValue),
        ("rate_limit", "5/week", InvalidValue),
        ("concurrency", 0, InvalidValue),
        ("concurrency", True, InvalidType),
        ("max_attempts", 0, InvalidValue),
        ("priority", 2**31, InvalidValue),
        ("priority", "high", InvalidType),
        ("timeout", 0, InvalidValue),
        ("delay", -1, InvalidValue),
        ("delay", math.nan, InvalidValue),
        ("debounce", "5", InvalidType),
        ("retry_delay", [], InvalidValue),
        ("retry_delay", "10", InvalidType),
        ("scheduled_at", "tomorrow", InvalidValue),
        ("queue_name", " ", InvalidValue),
        ("queue_name", "a\x00", InvalidValue),
        ("queue_name", "pull:jobs", InvalidValue),
        ("unique", 1, InvalidType),
    ],
)
def test_a_bad_value_names_its_option(name, value, error):
    with pytest.raises(error, match=name):
        Options.parse({name: value})


@pytest.mark.parametrize(("name", "meant"), [("prioirty", "priority"), ("eta", "scheduled_at")])
def test_an_unknown_option_suggests_one(name, meant):
    with pytest.raises(InvalidType, match=f"Did you mean {meant}"):
        Options.parse({name: 1})


@pytest.mark.parametrize(
    "given", [{"retries": 1, "max_attempts": 2}, {"delay": 1, "scheduled_at": "2027-01-01"}]
)
def test_two_spellings_of_one_thing_are_refused(given):
    with pytest.raises(InvalidValue, match="not both"):
        parse(**given)


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"debounce": 5}, "without unique"),
        ({"concurrency_key": "{a}"}, "without concurrency"),
        ({"rate_key": "{a}"}, "without rate_limit"),
        ({"limit_group": "partner"}, "without concurrency or rate_limit"),
        ({"unique": "{b}"}, "not a parameter"),
    ],
)
def test_options_that_make_no_sense_together(given, problem):
    with pytest.raises(InvalidValue, match=problem):
        parse(**given).check(["a"])


def test_a_call_overrides_only_what_it_gives():
    base = parse(priority=5, queue_name="video", scheduled_at="2027-01-01", unique=True, debounce=1)
    assert parse(priority=0, delay=0, unique=False).over(base) == Options(
        queue_name="video", priority=0, delay=0, unique=False
    )


@pytest.mark.parametrize(
    ("retry_delay", "expected"),
    [
        (None, [10, 30, 60, 300, 600, 600]),
        (0, [0] * 6),
        ([1, timedelta(minutes=1)], [1, 60, 60, 60, 60, 60]),
        (lambda attempt: 2**attempt, [2, 4, 8, 16, 32, 64]),
    ],
)
def test_retry_delays(retry_delay, expected):
    assert [parse(retry_delay=retry_delay).delay_after(n) for n in range(1, 7)] == expected


def test_options_survive_json():
    options = parse(
        retries=1, retry_delay=[1, 2], scheduled_at="2027-01-01T10:00:00.25Z", rate_limit="9/h"
    )
    assert Options.parse(json.loads(json.dumps(options.as_json()))) == options


def test_a_retry_function_travels_as_its_values():
    options = parse(max_attempts=4, retry_delay=lambda attempt: attempt * 10)
    assert options.as_json()["retry_delay"] == [10, 20, 30]
