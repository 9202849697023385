"""What a claim costs, in round trips and in the server's reading."""

from contextlib import closing

import pymongo
import pytest

from leveret.core.settings import Settings
from leveret.stores import open_store
from tests.stores.contract.rig import HOUR, Rig, new, request


@pytest.fixture
def rig(mongodb_url):
    with closing(open_store(mongodb_url, Settings())) as store:
        yield Rig(store)


@pytest.fixture
def profiled_claim(rig, mongodb_url):
    """Returns the claims, and the server's account of each command."""

    def claim():
        with pymongo.MongoClient(mongodb_url) as client:
            database = client.get_default_database()
            database.command("profile", 2)
            claimed = rig.store.claim(request(1))
            database.command("profile", 0)
            on_ours = {"ns": {"$regex": "leveret_"}, "op": {"$in": ["query", "command", "update"]}}
            found = database.system.profile.find(on_ours)
            return claimed.claims, [each for each in found if "$cmd" not in each["ns"]]

    return claim


def test_a_claim_that_finds_nothing_reads_once(rig, profiled_claim):
    rig.add(), rig.claim()
    rig.add(delay=HOUR)
    claims, commands = profiled_claim()
    assert (claims, len(commands)) == ([], 1)


def test_a_poll_reads_no_backlog(rig, profiled_claim):
    rig.claim(), rig.claim(), rig.claim()  # The server keeps the plans that suit an empty queue.
    rig.add_many(500, delay=HOUR)
    rig.add_many(500, "key", concurrency=1, priority=1)
    rig.store.enqueue([new(n) for n in range(500)])
    rig.claim(2)
    claims, (poll, *_) = profiled_claim()
    assert len(claims) == 1
    assert 0 < poll["keysExamined"] + poll["docsExamined"] < 10
