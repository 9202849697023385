from contextlib import closing

import pytest

from tests.stores.comparison.calls import DAYS, SOON, Call
from tests.stores.comparison.lockstep import differences, stores
from tests.stores.comparison.machine import compare

PLAIN = Call("plain", (1, "a"), {})


@pytest.fixture
def urls(sqlite_url, postgres_url, mongodb_url):
    return {"sqlite": sqlite_url, "postgres": postgres_url, "mongodb": mongodb_url}


@pytest.fixture
def lockstep(urls):
    with stores(urls) as start, closing(start()) as started:
        yield started


def claim(lockstep, number):
    return lockstep.play("claim", number, "w1", 1, 1, None)["claims"]


def look(lockstep, task):
    return lockstep.ask("look", [task])["tasks"][task]


@pytest.mark.timeout(300)
def test_the_stores_agree(urls):
    compare(urls, examples=25, random_seed=1, shrink=False)


def test_state_after_a_failure_and_a_requeue(lockstep):
    lockstep.play("enqueue", {"t1": PLAIN})
    claim(lockstep, 1)
    lockstep.play("settle", [("t1", 1, ("snooze", 0.0, '"saved"'))])
    assert claim(lockstep, 2)[0]["state"] == '"saved"'
    lockstep.play("settle", [("t1", 2, ("fail",))])
    assert lockstep.play("requeue", ["t1"]) == ["t1"]
    assert claim(lockstep, 3)[0]["state"] is None


def test_an_id_stays_revoked_through_a_pruning_before_its_enqueue(lockstep):
    lockstep.play("revoke", "t1", None, False)
    lockstep.play("prune", DAYS, DAYS)
    lockstep.play("enqueue", {"t1": PLAIN})
    assert claim(lockstep, 1) == []
    assert look(lockstep, "t1")["stage"] == "cancelled"


def test_a_debounced_call_meets_a_holder_that_is_only_unique(lockstep):
    lockstep.play("enqueue", {"t1": Call("unique", (1, "a"), {})})
    lockstep.play("enqueue", {"t2": Call("unique", (1, "b"), {"debounce": SOON})})
    assert look(lockstep, "t1")["stage"] == "queued"


def test_the_start_time_between_attempts(lockstep):
    lockstep.play("enqueue", {"t1": PLAIN})
    claim(lockstep, 1)
    lockstep.play("settle", [("t1", 1, ("fail", SOON))])
    assert look(lockstep, "t1")["stage"] == "queued"


def test_a_difference_is_reported_where_it_lies():
    answers = {"a": {"t1": [1, 2], "t2": 0}, "b": {"t1": [1, 3], "t2": 0, "t3": 0}}
    assert list(differences("look", answers)) == ["look.t1.1: a 2, b 3", "look.t3: a None, b 0"]
