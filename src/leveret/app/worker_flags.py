"""What `tasks.worker()` takes and gives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, TypedDict

from leveret.core.times import Duration


class WorkerFlags(TypedDict, total=False):
    """Those of `leveret worker`."""

    app: str | None
    database_url: str | None
    concurrency: int
    processes: int | None
    queues: str | Iterable[str] | None
    task_timeout: Duration
    poll_interval: Duration
    shutdown_timeout: Duration
    grace: Duration
    preload: bool
    burst: bool
    max_tasks_per_process: int | None
    max_memory: str | int | None
    log_level: str | None


class WorkerBlock(Protocol):
    def __enter__(self) -> None: ...

    def __exit__(self, *exception: object) -> None: ...

    async def __aenter__(self) -> None: ...

    async def __aexit__(self, *exception: object) -> None: ...
