"""The async API is the blocking one, on a thread."""

from __future__ import annotations

import contextvars
import os
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")

# Far more than asyncio's own pool: enqueues may all be waiting for one caller's transaction,
# which can't commit until its next enqueue has had a thread.
_MOST_THREADS = 128


@cache
def _pool(process_id: int) -> Executor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_MOST_THREADS, "leveret-async")


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    import asyncio

    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(
        _pool(os.getpid()), lambda: context.run(function, *arguments)
    )


async def to_thread(function: Callable[[], T]) -> T:
    """For a task's own code. The loop's pool knows whose it is, and so a stop waits for it."""
    import asyncio

    return await asyncio.to_thread(function)


async def iterate_in_thread(items: Iterator[T]) -> AsyncIterator[T]:
    while some := await in_thread(lambda: list(islice(items, 50))):
        for each in some:
            yield each
