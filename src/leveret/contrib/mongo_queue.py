"""Copies the jobs that mongo-queue-service wrote to a collection."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from leveret.app.pull import Queue
from leveret.app.pull.queue import OLD_JOBS
from leveret.core.errors import InvalidValue, LeveretError, StoreUnavailable, missing_extra
from leveret.core.jobs import NEVER, to_job_id
from leveret.core.settings import Settings
from leveret.stores import clean_url

try:
    from pymongo.errors import PyMongoError
except ImportError:
    raise missing_extra("Importing from MongoDB", "mongodb") from None

from leveret.stores.mongodb.connection import Address
from leveret.stores.mongodb.database import chunks

_KEPT = ("attempts", "state", "last_error", "progress", "queued_at")
_BATCH = 200


class MongoQueueImport:
    """A job that was locked comes over unlocked."""

    def __init__(
        self, url: str, name: str, destination: str | None, max_attempts: int | None
    ) -> None:
        if not (url := clean_url(url)).startswith("mongodb"):
            raise InvalidValue("The source's URL must be a mongodb:// one.")
        self._address = Address(url)
        self._is_limit_known = max_attempts is not None
        self._queue = Queue(destination or url, "import", name=name)
        self._queue.max_attempts = max_attempts or self._queue.max_attempts
        self.destination = self._queue._store.description

    def __enter__(self) -> Self:
        database = self._address.connect(Settings.from_environment())
        self._collection = database[self._queue.name]
        try:
            if self._queue.name not in database.list_collection_names():
                where = self._address.description
                raise InvalidValue(f"{where} has no collection {self._queue.name!r}.")
            self._check_limit()
            jobs = self._collection.find(OLD_JOBS, ["depends_on"], sort=[("_id", 1)])
            self._parents = {job["_id"]: job.get("depends_on") or [] for job in jobs}
        except BaseException as error:
            self.__exit__(None, error)
            raise
        self.total = len(self._parents)
        return self

    def __exit__(self, kind: object, error: BaseException | None, *rest: object) -> None:
        self._collection.database.client.close()
        self._queue.close()
        if isinstance(error, PyMongoError):
            cause = str(error).partition(" (configured")[0]
            raise StoreUnavailable(f"Can't read {self._address.description}: {cause}") from None

    def copy(self) -> Iterator[int]:
        """Yields how many each batch added. A job comes after those that it depends on."""
        try:
            order = list(TopologicalSorter(self._parents).static_order())
        except CycleError as error:
            raise InvalidValue(f"These jobs depend on each other: {error.args[1]}.") from None
        for ids in chunks(order, _BATCH):
            found = {job["_id"]: job for job in self._collection.find({"_id": {"$in": ids}})}
            new_ids = {to_job_id(self._queue._task_name, old): old for old in ids if old in found}
            for ending in self._queue._store.endings(list(new_ids)):
                del new_ids[ending.id]
            yield sum(self._copy(new, found[old]) for new, old in new_ids.items())

    def _check_limit(self) -> None:
        limit = self._queue.max_attempts
        if not self._is_limit_known and self._collection.find_one({"attempts": {"$gte": limit}}):
            raise InvalidValue(
                f"Some jobs have had {limit} attempts or more, and may have none left. "
                "Give your Queue's max_attempts as --max-attempts."
            )

    def _copy(self, task_id: str, job: dict[str, Any]) -> bool:
        queue = self._queue
        # Its times are naive and local, which is how `timestamp` reads them.
        due: datetime = job.get("run_after") or job.get("queued_at") or job["_id"].generation_time
        is_exhausted = job["attempts"] >= queue.max_attempts
        details = {"imported": {name: job[name] for name in _KEPT if name in job}}
        try:
            options = queue._insert_options(
                job.get("channel", "default"), int(job.get("priority") or 0)
            )
            options = options._replace(scheduled_at=NEVER if is_exhausted else due.timestamp())
            given = (job["payload"], job.get("job_id"), job.get("depends_on"))
            return bool(queue._put(task_id, options, *given, details))
        except LeveretError as error:
            raise type(error)(f"Job {job['_id']} was not imported. {error}") from None
