"""How one worker is set up."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

_PROCESS_A_SLOT_UP_TO = 8


@dataclass(frozen=True)
class WorkerOptions:
    app: str
    database_url: str | None = None
    concurrency: int = 4
    processes: int | None = None
    queues: Sequence[str] | None = None
    task_timeout: float = 300.0
    poll_interval: float = 1.0
    shutdown_timeout: float = 25.0
    cleanup_interval: float = 10.0
    burst: bool = False
    max_tasks_per_process: int | None = None
    max_memory_mb: float | None = None
    log_level: str = "INFO"

    @property
    def slots(self) -> list[int]:
        """Of each executor. They add up to `concurrency`."""
        cores = os.cpu_count() or 1
        one_each = self.concurrency <= max(_PROCESS_A_SLOT_UP_TO, cores)
        count = min(self.processes or (self.concurrency if one_each else cores), self.concurrency)
        each, extra = divmod(self.concurrency, count)
        return [each + (n < extra) for n in range(count)]
