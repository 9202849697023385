"""No setting of the server, the role or the caller's connection changes a result."""

from contextlib import closing

import psycopg
import pytest

from leveret.core.records import ScheduleRecord
from leveret.core.settings import Settings
from leveret.stores import open_store
from leveret.stores.queries import Position, TaskFilter
from tests.stores.contract.rig import Rig, ids, new, outcome

UNUSUAL = {
    "extra_float_digits": "0",
    "array_nulls": "off",
    "standard_conforming_strings": "off",
    "transform_null_equals": "on",
    "default_transaction_isolation": "serializable",
    "DateStyle": "German",
    "TimeZone": "Asia/Kathmandu",
}


@pytest.fixture
def store(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        for name, value in UNUSUAL.items():
            connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {name} = '{value}'")
    with closing(open_store(postgres_url, Settings())) as store:
        yield store


def test_pages_of_ended_tasks_hold_each_once(store):
    rig = Rig(store)
    tasks = rig.add_many(60)
    while claims := rig.claim(6):
        store.settle([outcome(claim) for claim in claims])
    listed, position = [], Position()
    while position and len(listed) <= len(tasks):
        page, position = store.queries.scan(TaskFilter("completed"), 4, position)
        listed += page
    assert sorted(listed) == ids(tasks)


def test_a_schedule_advances_from_a_time_with_many_digits(store):
    first = ScheduleRecord("job", "every 1/3 s", 1_800_000_000 + 1 / 3, 1_800_000_001.0)
    store.records.swap(None, first, [])
    assert store.records.read(ScheduleRecord) == [first]


def test_what_only_some_tasks_have_stays_missing_in_the_others(store, postgres_url):
    def pair():
        return [new()._replace(extras='{"a":"\\\\"}'), new()]

    ours, theirs = pair(), pair()
    store.enqueue(ours)
    with psycopg.connect(postgres_url) as connection:
        store.enqueue(theirs, connection=connection)
    assert [claim.extras for claim in Rig(store).claim()] == [task.extras for task in ours + theirs]
