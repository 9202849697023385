"""What workers tell the store of themselves, and what others conclude from it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from leveret.core.errors import LeveretError
from leveret.core.records import Held, Lease, PublishedSpec, WorkerProblem, WorkerRecord
from leveret.core.specs import TaskSpec
from leveret.core.state import is_job
from leveret.core.text import storable

if TYPE_CHECKING:
    from leveret.stores.protocol import Store


class Presence:
    """One worker's record."""

    def __init__(self, store: Store, worker: WorkerRecord) -> None:
        self._store = store
        self._worker = worker
        self._lease: Lease | None = None
        self._problem: WorkerProblem | None = None

    def renew(self, seconds: float) -> None:
        """A lease of 0 says that it has left."""
        now, records = self._store.now(), self._store.records
        lease = Lease(self._worker.id, seconds, now)
        if not (self._lease and records.swap(self._lease, lease)):
            self._worker = self._worker._replace(started_at=self._worker.started_at or now)
            records.write([self._worker._replace(lease=seconds, heartbeat_at=now)])
        self._lease = lease

    def report(self, problem: str | None) -> None:
        """Say why it can't do its job, or that it can again."""
        record = WorkerProblem(self._worker.id, storable(problem)) if problem else None
        if record and record != self._problem:
            self._store.records.write([record])
        elif self._problem and not record:
            self._store.records.remove([self._problem])
        self._problem = record


def problems(store: Store) -> dict[str, str]:
    """By worker."""
    return dict(store.records.read(WorkerProblem))


def has_lapsed(worker: WorkerRecord | Lease, now: float) -> bool:
    return not worker.lease or worker.heartbeat_at + worker.lease <= now


def alive(store: Store) -> list[WorkerRecord]:
    """The oldest first."""
    now = store.now()
    ids = [each.id for each in store.records.read(Lease) if not has_lapsed(each, now)]
    found = store.records.read(WorkerRecord, ids) if ids else []
    return sorted(found, key=lambda worker: worker.started_at)


def lost(store: Store) -> list[WorkerRecord]:
    """Those that fell silent without having left."""
    now = store.now()
    ids = [each.id for each in store.records.read(Lease) if each.lease and has_lapsed(each, now)]
    return store.records.read(WorkerRecord, ids) if ids else []


def forget(store: Store, dead: Sequence[Lease]) -> int:
    """Remove those that hold no task. Returns how many."""
    held = store.held("worker_id", [each.id for each in dead]) if dead else []
    holders = {claim.worker_id for claim in held}
    if not (idle := [each for each in dead if each.id not in holders]):
        return 0
    store.records.remove(store.records.read(WorkerProblem, [each.id for each in idle]))
    return store.records.remove(idle)


def abandoned(store: Store, observed: float) -> list[Held]:
    """The claims of workers whose lease has run out.

    Only leases no longer than `observed` count: the seconds for which the caller knows the store
    to have been reachable.
    """
    now = store.now()  # First, so that a heartbeat that lands meanwhile is seen.
    leases = store.records.read(Lease)
    lapsed = [each.id for each in leases if has_lapsed(each, now) and each.lease <= observed]
    return _of_workers(store.held("worker_id", lapsed)) if lapsed else []


def orphaned(store: Store) -> list[Held]:
    """Claims whose worker has no record. On MongoDB, Leveret 1.0 could leave those."""
    claims = _of_workers(store.held())
    known = {each.id for each in store.records.read(Lease)}
    return [claim for claim in claims if claim.worker_id not in known]


def publish(store: Store, specs: Sequence[TaskSpec]) -> None:
    store.records.write([PublishedSpec(spec.name, spec.dumps()) for spec in specs])


def published(store: Store) -> list[TaskSpec]:
    """A name whose spec can't be read counts as unknown, so a worker that has it resolves it."""
    specs = []
    for record in store.records.read(PublishedSpec):
        with suppress(LeveretError, LookupError, ValueError):
            specs.append(TaskSpec.loads(record.spec))
    return specs


def _of_workers(claims: Sequence[Held]) -> list[Held]:
    return [claim for claim in claims if not is_job(claim.task_name)]
