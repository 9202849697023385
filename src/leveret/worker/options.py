"""How one worker is set up."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from leveret.core.errors import InvalidValue
from leveret.core.options import to_queue_name
from leveret.core.settings import LOG_LEVELS, Settings, to_log_level

MOST_SLOTS = 100_000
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
    grace: float = 3.0
    preload: bool = False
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


def log_level_of(given: str | None) -> str:
    try:
        return to_log_level(given) if given else Settings.from_environment().log_level
    except ValueError as error:
        if isinstance(error, InvalidValue):
            raise
        levels = ", ".join(LOG_LEVELS)
        raise InvalidValue(f"--log-level must be one of {levels}, not {given!r}.") from None


def to_queues(given: str | Iterable[str]) -> list[str]:
    listed = filter(str.strip, given.split(",")) if isinstance(given, str) else given
    names = [to_queue_name(name, "--queues") for name in listed]
    if not names:
        raise InvalidValue("--queues names no queue. Leave it out to serve all of them.")
    return list(dict.fromkeys(names))


def to_megabytes(text: str) -> float:
    from pydantic import ByteSize, TypeAdapter

    try:
        size = TypeAdapter(ByteSize).validate_python(f"{text}MiB" if text.isdigit() else text)
    except ValueError:
        size = ByteSize(0)
    if size < 1_000_000:
        raise InvalidValue(f"--max-memory must be a size such as 500MB or 2GB, not {text!r}.")
    return size / 2**20
