import json

import pytest

from leveret.core.records import Lease, PublishedSpec, WorkerRecord
from leveret.runtime.workers import Presence, abandoned, alive, orphaned, publish, published
from tests.stores.contract.rig import HOUR, spec, together


def test_a_heartbeat_adds_a_worker_and_then_renews_it(store, rig):
    presence = Presence(store, WorkerRecord("w1", "host", 7, ["a,b", "c"], ["job"], 4, HOUR))
    presence.renew(HOUR)
    (first,) = alive(store)
    assert (first[:3], list(first.queues), list(first.tasks), first[5:7]) == (
        ("w1", "host", 7),
        ["a,b", "c"],
        ["job"],
        (4, HOUR),
    )
    assert first.started_at == pytest.approx(store.now(), abs=60)
    rig.let_pass(0.002)
    presence.renew(HOUR)
    (second,) = alive(store)
    assert second.started_at == first.started_at
    assert second.heartbeat_at > first.heartbeat_at
    presence.renew(0)
    rig.heartbeat("w2")
    assert [(each.id, each.queues) for each in alive(store)] == [("w2", None)]
    assert store.uptime() > 0


def test_claims_are_abandoned_when_their_workers_lease_has_run_out(store, rig):
    rig.add_many(5)
    claims = {}
    for name, lease, count in [("alive", HOUR, 1), ("dead", 0.05, 3), ("left", 0, 1)]:
        rig.heartbeat(name, lease)
        claims[name] = [claim.key for claim in rig.claim(count, worker=name)]

    def lost(observed):
        return sorted(claim.key for claim in abandoned(store, observed))

    rig.let_pass(0.06)
    assert lost(2 * HOUR) == claims["dead"] + claims["left"]
    assert lost(0.01) == claims["left"]
    rig.heartbeat("dead")
    assert (lost(2 * HOUR), orphaned(store)) == (claims["left"], [])
    store.records.remove(store.records.read(Lease, ["left"]))
    assert [claim.key for claim in orphaned(store)] == claims["left"]


def test_a_spec_from_a_later_release_is_read_as_far_as_it_is_understood(store):
    later = json.loads(spec(priority=1).dumps())
    later["options"]["telepathy"] = later["parameters"]["more"] = later["novelty"] = True
    store.records.write([PublishedSpec("job", json.dumps(later)), PublishedSpec("odd", "{}")])
    assert published(store) == [spec(priority=1)]


def test_publishing_replaces_a_spec_and_keeps_the_others(store):
    specs = [spec(f"job{n}", rate_limit="5/s", unique="{key}") for n in range(20)]
    together(lambda: publish(store, specs), lambda: publish(store, specs[::-1]))
    specs[0] = spec("job0", priority=1)
    publish(store, specs[:1])
    assert {each.name: each for each in published(store)} == {each.name: each for each in specs}
