"""Holding a request until a task ends."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from starlette.concurrency import run_in_threadpool

from leveret.core.errors import TaskNotFound
from leveret.server.context import Context

LONGEST_WAIT = 60


async def wait_for_any(context: Context, ids: Sequence[str], seconds: float) -> bool:
    """Whether one of them has ended, or does not exist, within the time."""
    watch = await run_in_threadpool(context.result_waiter.watch, ids)
    try:
        await asyncio.wait_for(asyncio.wrap_future(watch), seconds)
    except TimeoutError:
        return False
    except TaskNotFound:
        pass
    return True
