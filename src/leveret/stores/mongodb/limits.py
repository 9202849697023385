"""Limits that hold across workers.

A running task carries one of its concurrency key's numbered permits, and a unique index refuses a
second holder. Starts are written to their rate key's log before the claim, if the log is as it was
read; a worker that dies between the two has wasted those starts, but broken no limit.

A task at a full key is parked in a line, out of the ready index. Every claim looks at the
concurrency lines, which are about as many as the running tasks. Rate lines can be any number, so
each has an alarm that says when to look.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bson import ObjectId
from pymongo import UpdateMany, UpdateOne
from pymongo.errors import DuplicateKeyError

from leveret.core.admission import Admission, Candidate
from leveret.core.limits import LimitState
from leveret.core.records import AT_CONCURRENCY_LIMIT, AT_RATE_LIMIT
from leveret.stores.mongodb.database import Collections, Document, among, distinct
from leveret.stores.mongodb.documents import DUE, IS_SET, NOT_SET, SEPARATOR

_LAST_LOOK_AFTER = 60.0


class Line(NamedTuple):
    """Parked tasks that any worker either may all take, or may not."""

    stage: str
    queue_name: str
    task_name: str
    capacity: int
    key: str

    @classmethod
    def parse(cls, text: str) -> Line:
        stage, queue_name, task_name, capacity, key = text.split(SEPARATOR, 4)
        return cls(stage, queue_name, task_name, int(capacity), key)

    def __str__(self) -> str:
        return SEPARATOR.join(map(str, self))


def parked_at(stage: str) -> Document:
    return {"parked": {"$gt": stage, "$lt": f"{stage}\1"}}


def lines(db: Collections, stage: str) -> list[Line]:
    return [Line.parse(text) for text in distinct(db.tasks, "parked", parked_at(stage), "parked")]


class LimitStates:
    """The keys that one round of a claim has read."""

    def __init__(self, db: Collections, now: float, holds: Mapping[str, float]) -> None:
        self._holds = holds
        self._db = db
        self._now = now
        self.by_key: dict[str, LimitState] = {}
        self._permits: dict[str, set[int]] = {}
        self._versions: dict[str, ObjectId] = {}

    def load(self, limits: Iterable[tuple[str, str, int]]) -> None:
        """Takes the stage, key and capacity of each."""
        new: dict[str, list[str]] = {}
        for stage, key, capacity in limits:
            if key not in self.by_key:
                self.by_key[key] = LimitState(key, capacity, held_until=self._holds.get(key))
                new.setdefault(stage, []).append(key)
        if keys := new.get(AT_CONCURRENCY_LIMIT):
            where = {"concurrency_key": among(keys), "permit": IS_SET}
            for task in self._db.tasks.find(where, ["concurrency_key", "permit"], hint="permit"):
                self.by_key[task["concurrency_key"]].running += 1
                self._permits.setdefault(task["concurrency_key"], set()).add(task["permit"])
        if keys := new.get(AT_RATE_LIMIT):
            for stored in self._db.limits.find({"_id": among(keys)}):
                self._versions[stored["_id"]] = stored["version"]
                self.by_key[stored["_id"]].starts = stored["starts"]
                self.by_key[stored["_id"]].forget_before(self._now)

    def room(self, line: Line) -> int:
        return self._state_of(line).room()

    def opens_at(self, line: Line) -> float:
        return self._state_of(line).opens_at(self._now) or self._now

    def next_permit(self, key: str) -> int:
        """The lowest, so that workers who count the same free places collide."""
        taken = self._permits.setdefault(key, set())
        permit = next(number for number in itertools.count() if number not in taken)
        taken.add(permit)
        return permit

    def reserve(self, starting: Sequence[Candidate]) -> list[Candidate]:
        """Log their starts. Leaves out those whose log another worker has written since."""
        keys = {task.rate_key for task in starting if task.rate_key}
        saved = {key for key in keys if self._save(self.by_key[key], self._versions.get(key))}
        return [task for task in starting if not task.rate_key or task.rate_key in saved]

    def refund(self, not_started: Sequence[Candidate]) -> None:
        """Take back the starts of tasks that another worker got first."""
        for key, count in Counter(task.rate_key for task in not_started if task.rate_key).items():
            leaves_at = self.by_key[key].starts[-1][0]
            while stored := self._db.limits.find_one({"_id": key}):
                starts = [[at, n - count * (at == leaves_at)] for at, n in stored["starts"]]
                rest = [entry for entry in starts if entry[1] > 0]
                if self._save(LimitState(key, 0, starts=rest), stored["version"]):
                    break
            self._ring([key])

    def refund_oldest(self, counts: Mapping[str, int]) -> None:
        """Take back the starts of tasks that were handed back unrun."""
        for key, count in counts.items():
            while stored := self._db.limits.find_one({"_id": key}):
                limit = LimitState(key, 0, starts=stored["starts"])
                for _ in range(count):
                    limit.refund_start(self._now)
                if self._save(limit, stored["version"]):
                    break
        self._ring(list(counts))

    def park(self, admission: Admission, documents: Mapping[str, Document]) -> list[float]:
        """Returns when the rate lines that it added to open."""
        joining: dict[Line, list[str]] = {}
        for stage, ids in admission.parked.items():
            key, capacity = _LIMIT_FIELDS[stage]
            for task in (documents[task_id] for task_id in ids):
                queue_name, task_name = task["lane"].split(SEPARATOR)
                line = Line(stage, queue_name, task_name, task[capacity], task[key])
                joining.setdefault(line, []).append(task["_id"])
        requests = [
            UpdateMany(
                {"_id": among(ids), "stage": among(DUE), _LIMIT_FIELDS[line.stage][0]: line.key},
                {"$set": {"stage": line.stage, "parked": str(line)}},
                hint="_id_",
            )
            for line, ids in joining.items()
        ]
        rated = [line for line in joining if line.stage == AT_RATE_LIMIT]
        if requests:
            self.set_alarms(rated)  # in case this process dies after the next write
            self._db.unflushed(self._db.tasks).bulk_write(requests, ordered=False)
            self.set_alarms(rated)  # in case another found the line empty before it
        return [self.opens_at(line) for line in rated]

    def set_alarms(self, rated: Sequence[Line]) -> None:
        fresh = {"stamp": ObjectId(), "was_empty": False}
        requests = [
            UpdateOne(
                {"_id": str(line)},
                {"$set": line._asdict() | fresh | {"wake_at": self.opens_at(line)}},
                upsert=True,
            )
            for line in rated
        ]
        if not requests:
            return
        self._db.unflushed(self._db.alarms).bulk_write(requests, ordered=False)
        # A refund since the log was read rang its alarms before these were set.
        logs = self._db.limits.find({"_id": among({line.key for line in rated})}, ["version"])
        if moved := [
            log["_id"] for log in logs if log["version"] != self._versions.get(log["_id"])
        ]:
            self._ring(moved)

    def silence(self, alarm: Document) -> None:
        """An alarm whose line is empty rings once more, in case a task was on its way in."""
        as_read = {"_id": alarm["_id"], "stamp": alarm["stamp"]}
        alarms = self._db.unflushed(self._db.alarms)
        if alarm["was_empty"]:
            alarms.delete_one(as_read)
        else:
            later = {"was_empty": True, "wake_at": self._now + _LAST_LOOK_AFTER}
            alarms.update_one(as_read, {"$set": later})

    def _state_of(self, line: Line) -> LimitState:
        limit = self.by_key[line.key]
        limit.capacity = line.capacity
        return limit

    def _ring(self, keys: Sequence[str]) -> None:
        self._db.alarms.update_many({"key": among(keys)}, {"$set": {"wake_at": self._now}})

    def _save(self, limit: LimitState, version: ObjectId | None) -> bool:
        saved_as = ObjectId()
        fields = {"starts": limit.starts, "idle_at": limit.idle_at(self._now), "version": saved_as}
        as_read = {"_id": limit.key, "version": version or NOT_SET}
        try:
            self._db.unflushed(self._db.limits).update_one(as_read, {"$set": fields}, upsert=True)
        except DuplicateKeyError:
            return False
        self._versions[limit.key] = saved_as
        return True


_LIMIT_FIELDS = {
    AT_CONCURRENCY_LIMIT: ("concurrency_key", "concurrency"),
    AT_RATE_LIMIT: ("rate_key", "rate_starts"),
}
