import pytest

from leveret.core.records import WorkerRecord
from tests.stores.contract.rig import HOUR, spec, together, worker


def test_a_heartbeat_adds_a_worker_and_then_renews_it(store, rig):
    store.heartbeat(WorkerRecord("w1", "host", 7, ["a,b", "c"], ["job"], 4, HOUR))
    (first,) = store.workers()
    assert (first[:3], list(first.queues), list(first.tasks), first[5:7]) == (
        ("w1", "host", 7),
        ["a,b", "c"],
        ["job"],
        (4, HOUR),
    )
    assert first.started_at == pytest.approx(store.now(), abs=60)
    rig.let_pass(0.002)
    store.heartbeat(first)
    (second,) = store.workers()
    assert second.started_at == first.started_at
    assert second.heartbeat_at > first.heartbeat_at
    store.heartbeat(first._replace(lease=0))
    store.heartbeat(worker("w2"))
    assert [(each.id, each.queues) for each in store.workers()] == [("w2", None)]
    assert store.uptime() > 0


def test_claims_are_abandoned_when_their_workers_lease_has_run_out(store, rig):
    rig.add_many(5)
    claims = {}
    for name, lease, count in [("alive", HOUR, 1), ("dead", 0.05, 3), ("left", 0, 1)]:
        store.heartbeat(worker(name, lease))
        claims[name] = [(name, claim) for claim in rig.claim(count, worker=name)]
    rig.let_pass(0.06)
    assert sorted(store.abandoned(2 * HOUR, 10)) == claims["dead"] + claims["left"]
    assert len(store.abandoned(2 * HOUR, 2)) == 2
    assert store.abandoned(0.01, 10) == claims["left"]
    store.heartbeat(worker("dead"))
    assert store.abandoned(2 * HOUR, 10) == claims["left"]


def test_publishing_replaces_a_spec_and_keeps_the_others(store):
    specs = [spec(f"job{n}", rate_limit="5/s", unique="{key}") for n in range(20)]
    together(lambda: store.publish(specs), lambda: store.publish(specs[::-1]))
    specs[0] = spec("job0", priority=1)
    store.publish(specs[:1])
    assert {each.name: each for each in store.specs()} == {each.name: each for each in specs}
