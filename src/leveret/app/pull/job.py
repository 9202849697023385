"""One job of a pull queue."""

from __future__ import annotations

import json
import traceback
from datetime import datetime
from functools import cached_property, partial
from types import TracebackType
from typing import TYPE_CHECKING, Any

from leveret.app.pull.payloads import codec
from leveret.core import outcomes, transitions
from leveret.core.codec import to_json
from leveret.core.errors import InvalidType, LockLost
from leveret.core.jobs import NEVER, channel_of
from leveret.core.outcomes import Outcome
from leveret.core.records import PENDING, RUNNING, Key, TaskRecord
from leveret.core.times import Duration, to_seconds

if TYPE_CHECKING:
    from leveret.app.pull.queue import Queue

_FIELDS = "payload priority attempts locked_by locked_at queued_at depends_on last_error state"


class Job:
    """Times are naive and local, as in mongo-queue-service.

    A consumer that has lost the lock gets `LockLost` from every change, which then has no effect.
    """

    def __init__(self, queue: Queue, record: TaskRecord, token: int | None) -> None:
        self._queue = queue
        self._record = record
        self._token = token
        self._details: dict[str, Any] = codec().loads(record.kwargs)
        self._imported: dict[str, Any] = self._details.get("imported", {})

    def __repr__(self) -> str:
        return f"<Job {self.job_id} in {self._record.queue_name}>"

    @property
    def job_id(self) -> str:
        """The id that `put` returned."""
        return self._record.id

    @cached_property
    def payload(self) -> Any:
        return codec().loads(self._record.args)[0]

    @property
    def priority(self) -> int:
        return self._record.priority

    @property
    def attempts(self) -> int:
        """0 on first delivery."""
        spent = self._record.attempts - (self._record.stage == RUNNING)
        return spent + int(self._imported.get("attempts", 0))

    @property
    def locked_by(self) -> str | None:
        return self._record.worker_id if self._record.stage == RUNNING else None

    @property
    def locked_at(self) -> datetime | None:
        return _local(self._record.started_at) if self._record.stage == RUNNING else None

    @property
    def queued_at(self) -> datetime:
        return self._imported.get("queued_at") or _local(self._record.created_at)

    @property
    def run_after(self) -> datetime | None:
        due = self._record.scheduled_at
        return _local(due) if self._record.created_at < due < NEVER else None

    @property
    def depends_on(self) -> list[str]:
        """The jobs that it still waits for."""
        ids = self._details.get("depends_on", [])
        return self._queue._live_among(ids) if ids else []

    @property
    def last_error(self) -> str | None:
        return self._record.error or self._imported.get("last_error")

    @property
    def state(self) -> Any:
        state = self._record.state
        return self._imported.get("state") if state is None else codec().loads(state)

    @property
    def progress_count(self) -> Any:
        progress = self._record.progress
        return json.loads(progress)["count"] if progress else self._imported.get("progress", 0)

    def progress(self, count: float = 0) -> None:
        """Note progress, and renew the lock."""
        if not isinstance(count, int | float):
            raise InvalidType(f"count must be a number, not {count!r}.")
        text = to_json({"count": count, "total": None, "message": None})
        store, (job_id, token) = self._queue._store, self._key()
        if not store.apply({job_id: partial(transitions.renew, token=token, progress=text)}):
            store.settle([outcomes.released(self._key())])  # If it was cancelled, this lets it end.
            raise self._lost()
        self._reload()

    def release(self, sleep: Duration = 0, state: Any = None, inc_attempt: bool = True) -> None:
        """Put it back, to be taken again after `sleep` with this `state`."""
        delay, text = to_seconds(sleep, "sleep"), codec().dumps(state, "The state")
        outcome = outcomes.snoozed(self._key(), 0.0, delay=delay or None, state=text)
        self._put_back(outcomes.retried(outcome) if inc_attempt else outcome)

    def error(self, message: object = None) -> None:
        """Put it back as a failed attempt."""
        said = "Failed, with no message." if message is None else str(message)
        failure = outcomes.failed(self._key(), self.attempts + 1, said, None, 0.0)
        self._put_back(outcomes.retried(failure))

    def complete(self) -> None:
        """The job leaves the queue, and those that depend on it can be taken."""
        self._finish(outcomes.completed(self._key(), "null", 0.0))

    def __enter__(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in _FIELDS.split()}
        record |= {"_id": self.job_id, "job_id": self._details.get("job_id", self.job_id)}
        record |= {"channel": channel_of(self._record.queue_name), "progress": self.progress_count}
        return record | {"run_after": self.run_after}

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._token is None and self._record.stage != RUNNING:
            return  # The block has dealt with it.
        if error is None:
            self.complete()
        elif not isinstance(error, LockLost):
            self.error("".join(traceback.format_exception(error)))

    def _put_back(self, outcome: Outcome) -> None:
        if self.attempts + (outcome.transition == outcomes.RETRY) >= self._queue.max_attempts:
            outcome = outcome._replace(scheduled_at=NEVER)
        elif self._record.scheduled_at == NEVER:  # This queue allows it more attempts than it had.
            outcome = outcome._replace(delay=outcome.delay or 0.0)
        self._finish(outcome)
        self._reload()

    def _finish(self, outcome: Outcome) -> None:
        # The record of an imported job keeps a second import from bringing it back.
        keep = bool(self._imported) or outcome.status == PENDING
        if not self._queue._store.settle([outcome], keep=keep):
            raise self._lost()
        self._token = None
        self._record = self._record._replace(stage=outcome.status)

    def _reload(self) -> None:
        for record in self._queue._store.fetch([self.job_id]):
            if self._token is not None or record.stage != RUNNING:
                self._record = record

    def _key(self) -> Key:
        if self._token is None:
            raise LockLost(
                f"Job {self.job_id} is not locked by this consumer. Take it with next(), or with "
                "find_job_by_id(id, lock=True)."
            )
        return self.job_id, self._token

    def _lost(self) -> LockLost:
        return LockLost(
            f"The lock on job {self.job_id} was lost, so nothing was changed: it went stale, or "
            "the job was cancelled or removed. Call progress() to keep a lock for longer."
        )


def _local(timestamp: float | None) -> datetime:
    return datetime.fromtimestamp(timestamp or 0)  # noqa: DTZ006
