from functools import partial

from leveret.core.outcomes import after_crash
from leveret.core.records import LockHolder
from tests.stores.contract.rig import HOUR, together


def test_a_lock_has_one_holder_who_alone_releases_it(store):
    first, second = LockHolder("first", lease=HOUR), LockHolder("second", lease=HOUR)
    assert not store.is_locked("a")
    assert [store.acquire_lock("a", each) for each in (first, first, second)] == [True, True, False]
    assert store.acquire_lock("b", second)
    assert (store.release_lock("a", "second"), store.is_locked("a")) == (False, True)
    assert (store.release_lock("a", "first"), store.is_locked("a")) == (True, False)
    assert [store.release_lock("b", None), store.release_lock("b", None)] == [True, False]


def test_a_lease_runs_out_unless_it_is_renewed(store, rig):
    for name in ("lapsed", "renewed"):
        store.acquire_lock(name, LockHolder("first", lease=0.02))
    store.acquire_lock("renewed", LockHolder("first", lease=HOUR))
    rig.let_pass(0.03)
    assert (store.is_locked("lapsed"), store.is_locked("renewed")) == (False, True)
    assert store.acquire_lock("lapsed", LockHolder("second", lease=HOUR))
    assert not store.release_lock("lapsed", "first")


def test_a_tasks_lock_ends_with_its_claim(store, rig):
    task = rig.add()
    claim = rig.start(task)
    assert store.acquire_lock("a", LockHolder("first", claim.id, claim.token))
    assert not store.acquire_lock("a", LockHolder("second", claim.id, claim.token))
    store.settle([after_crash(claim, "SIGSEGV.")])
    again = rig.start(task)
    assert not store.is_locked("a")
    assert store.acquire_lock("a", LockHolder("second", again.id, again.token))
    rig.finish(again)
    assert not store.is_locked("a")


def test_one_of_many_wins_a_free_lock_or_a_lapsed_one(store, rig):
    for name in "abc":
        store.acquire_lock(name, LockHolder("gone", lease=0.001))
    rig.let_pass(0.002)
    holders = [LockHolder(f"h{n}", lease=HOUR) for n in range(5)]
    for name in "abcdef":
        assert sum(together(*(partial(store.acquire_lock, name, each) for each in holders))) == 1
