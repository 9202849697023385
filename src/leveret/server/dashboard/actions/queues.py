"""Acting on queues and their workers."""

from __future__ import annotations

from starlette.datastructures import QueryParams

from leveret.admin.service import Admin
from leveret.core.records import Lease
from leveret.core.text import storable
from leveret.runtime import workers
from leveret.server.dashboard.actions.report import Report


def pause(admin: Admin, given: QueryParams) -> Report:
    admin.set_paused(given.get("queue", ""), True)
    return Report(f"Paused {given['queue']}.")


def resume(admin: Admin, given: QueryParams) -> Report:
    admin.set_paused(given.get("queue", ""), False)
    return Report(f"Resumed {given['queue']}.")


def dismiss_worker(admin: Admin, given: QueryParams) -> Report:
    store = admin.store
    leases, now = store.records.read(Lease, [storable(given.get("worker", ""))]), store.now()
    if not all(workers.has_lapsed(each, now) for each in leases):
        return Report("Not dismissed: the worker is back.", "failed")
    if workers.forget(store, leases) < len(leases):
        return Report("Not dismissed: it still holds tasks.", "failed")
    return Report("Dismissed.")
