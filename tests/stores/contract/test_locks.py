from functools import partial

from leveret.core.outcomes import after_crash
from leveret.core.records import LockRecord
from leveret.runtime.locks import acquire, is_locked, release
from tests.stores.contract.rig import HOUR, together


def take(store, name, holder, seconds=HOUR):
    return acquire(store, LockRecord(name, holder, expires_at=store.now() + seconds))


def test_a_lock_has_one_holder_who_alone_releases_it(store):
    assert not is_locked(store, "a")
    assert [take(store, "a", each) for each in ("first", "first", "second")] == [True, True, False]
    assert take(store, "b", "second")
    assert (release(store, "a", "second"), is_locked(store, "a")) == (False, True)
    assert (release(store, "a", "first"), is_locked(store, "a")) == (True, False)
    assert [release(store, "b", None), release(store, "b", None)] == [True, False]


def test_a_lease_runs_out_unless_it_is_renewed(store, rig):
    for name in ("lapsed", "renewed"):
        take(store, name, "first", 0.02)
    take(store, "renewed", "first")
    rig.let_pass(0.03)
    assert (is_locked(store, "lapsed"), is_locked(store, "renewed")) == (False, True)
    assert take(store, "lapsed", "second")
    assert not release(store, "lapsed", "first")


def test_a_tasks_lock_ends_with_its_claim(store, rig):
    task = rig.add()
    claim = rig.start(task)
    assert acquire(store, LockRecord("a", "first", *claim.key))
    assert not acquire(store, LockRecord("a", "second", *claim.key))
    store.settle([after_crash(claim, "SIGSEGV.")])
    again = rig.start(task)
    assert not is_locked(store, "a")
    assert acquire(store, LockRecord("a", "second", *again.key))
    rig.finish(again)
    assert not is_locked(store, "a")


def test_one_of_many_wins_a_free_lock_or_a_lapsed_one(store, rig):
    for name in "abc":
        take(store, name, "gone", 0.001)
    rig.let_pass(0.002)
    for name in "abcdef":
        assert sum(together(*(partial(take, store, name, f"h{n}") for n in range(5)))) == 1
