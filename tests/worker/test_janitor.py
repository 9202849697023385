from unittest.mock import Mock

from leveret.core.settings import Settings
from leveret.runtime.workers import alive
from leveret.stores import open_store
from leveret.worker.heartbeat import Heartbeat
from leveret.worker.janitor import Janitor
from leveret.worker.outages import Outages
from tests.stores.contract.rig import Rig, worker
from tests.support import wait_until

INTERVAL, LEASE = 0.2, 0.6


def test_a_sweep_that_waits_out_an_election_takes_nobody_for_dead(sqlite_url, monkeypatch):
    store = open_store(sqlite_url, Settings())
    rig, now = Rig(store), store.now
    heartbeat = Heartbeat(store, worker("w2", LEASE), INTERVAL, Outages(), bool, lambda: None)
    janitor = Janitor(store, Settings(), heartbeat, Mock())

    def observe_for_a_lease():
        wait_until(lambda: heartbeat.beat() is not None and heartbeat.observed() > LEASE)

    def answer_after_the_election():
        monkeypatch.undo()
        wait_until(lambda: not alive(store), what="every lease to lapse")
        return now()

    rig.add()
    observe_for_a_lease()
    rig.heartbeat("w1", LEASE)
    [claim] = rig.claim()
    monkeypatch.setattr(store, "now", answer_after_the_election)
    janitor.sweep()
    assert list(rig.held()) == [claim.key]

    observe_for_a_lease()
    wait_until(lambda: (heartbeat.beat(), janitor.sweep()) and not rig.held(), what="the rescue")
    store.close()
