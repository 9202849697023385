from functools import partial

from leveret.core.records import ScheduleRecord
from tests.stores.contract.rig import ids, new, together

# Not a whole number of microseconds: a watermark must come back exactly as it was.
FIRST = ScheduleRecord("job", "every 10 s", 1_800_000_000.1234567, 1_800_000_010.0)


def test_a_schedule_advances_only_from_the_watermark_expected(store, rig):
    assert not store.records.swap(FIRST, FIRST, [new()])
    assert store.records.swap(None, FIRST, [])
    assert not store.records.swap(None, FIRST, [new()])
    assert store.records.read(ScheduleRecord) == [FIRST]
    ticks = [new(), new()]
    second = ScheduleRecord("job", "every 5 s", 1.9e9, 1.9e9 + 5, 1.9e9, ticks[1].id)
    assert store.records.swap(FIRST, second, ticks)
    assert not store.records.swap(FIRST, second, [new()])
    assert (store.records.read(ScheduleRecord), ids(rig.claim())) == ([second], ids(ticks))


def test_a_tick_that_is_a_duplicate_still_advances_the_schedule(store, rig):
    holder = rig.add(unique=True)
    assert store.records.swap(None, FIRST, [new(unique=True)])
    assert (store.records.read(ScheduleRecord), ids(rig.claim())) == ([FIRST], [holder.id])


def test_racing_workers_enqueue_each_tick_once(store, rig):
    expected = None
    for tick in range(6):
        record = FIRST._replace(watermark=float(tick))
        racers = [partial(store.records.swap, expected, record, [new(tick)]) for _ in range(4)]
        assert sum(together(*racers)) == 1
        expected = record
    assert [claim.args for claim in rig.claim()] == [f"[{tick}]" for tick in range(6)]
