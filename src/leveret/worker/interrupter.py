"""Raises an exception in a task that must stop: in its own code, and never in Leveret's."""

from __future__ import annotations

import signal
import sys
import threading
import time
from functools import partial, partialmethod
from types import FrameType

from leveret.core.errors import TaskInterrupted
from leveret.core.records import Key
from leveret.runtime.context import RunningTask
from leveret.runtime.interruption import Stop, may_interrupt
from leveret.worker.threads import start_vital

# Ignored by default, and hardly any program uses it. Windows has none.
_SIGNAL: int | None = getattr(signal, "SIGURG", None)
_TRY_EVERY = 0.01


class Interrupter:
    def __init__(self) -> None:
        self._main_thread = threading.get_ident()
        self._tasks: dict[Key, RunningTask] = {}
        self._stops: dict[Key, Stop] = {}  # A stop may arrive before its task has started.
        self._has_stops = threading.Event()
        start_vital(self._keep_trying, "interrupter")

    def claim_signal(self) -> None:
        if _SIGNAL:
            signal.signal(_SIGNAL, self._on_signal)

    def add(self, key: Key, task: RunningTask) -> None:
        self._tasks[key] = task
        if self._stops and key in self._stops:
            task._stop = self._stops[key]

    def remove(self, key: Key) -> None:
        del self._tasks[key]
        if self._stops:
            self._stops.pop(key, None)

    def stop(self, key: Key, reason: str) -> None:
        self._stops[key] = stop = Stop(reason)
        if task := self._tasks.get(key):
            task._stop = task._stop or stop
            self._has_stops.set()

    def _keep_trying(self) -> None:
        while self._has_stops.wait():
            self._has_stops.clear()
            while stopping := self._uninterrupted():
                for task, stop in stopping:
                    self._try(task, stop)
                time.sleep(_TRY_EVERY)

    def _uninterrupted(self) -> list[tuple[RunningTask, Stop]]:
        tasks = self._tasks.copy().values()
        return [(task, task._stop) for task in tasks if task._stop and not task._stop.is_raised]

    def _try(self, task: RunningTask, stop: Stop) -> None:
        if coroutine := task._coroutine:
            coroutine.get_loop().call_soon_threadsafe(partial(_cancel, task, stop))
        elif task._definition.is_async or task._thread is None:
            return
        elif _SIGNAL and task._thread == self._main_thread:  # This also ends a blocking call.
            signal.pthread_kill(task._thread, _SIGNAL)
        else:
            self._raise_in_thread(task, task._thread, stop)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        for task, stop in self._uninterrupted() if may_interrupt(frame) else ():
            if task._thread == self._main_thread and not task._definition.is_async:
                stop.raise_once()

    def _raise_in_thread(self, task: RunningTask, thread: int, stop: Stop) -> None:
        import ctypes

        # Only a class can be raised in another thread, so this one has the reason built in.
        init = partialmethod(TaskInterrupted.__init__, stop.reason)
        error = ctypes.py_object(type("TaskInterrupted", (TaskInterrupted,), {"__init__": init}))
        set_exception, target = ctypes.pythonapi.PyThreadState_SetAsyncExc, ctypes.c_ulong(thread)
        frame = sys._current_frames().get(thread)
        if frame is None:
            return
        position = frame.f_lasti
        if may_interrupt(frame) and task._claim.key in self._tasks and stop.take():
            # Python switches threads only at calls and loops, so it can't move on between these.
            if sys._current_frames().get(thread) is frame and frame.f_lasti == position:
                set_exception(target, error)
            else:
                stop.put_back()


def _cancel(task: RunningTask, stop: Stop) -> None:
    if task._coroutine and stop.take():
        task._coroutine.cancel()
