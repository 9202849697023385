"""Tells waiters when their tasks end: one thread and one listener, however many wait."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress

from leveret.core.errors import StoreError, StoreUnavailable, TaskNotFound
from leveret.core.records import DONE, Ending
from leveret.runtime.gateway import Gateway
from leveret.stores.protocol import Listener

Watch = Future[dict[str, Ending]]

_IDS_A_QUERY = 2000
_FIRST_POLL, _LONGEST_POLL = 0.02, 0.25
_LINGER = 5.0
# With more waiters than this, it asks what has ended lately, and after each one only now and then.
_FEW = 100
_LATE_COMMIT = 0.1
_FULL_CHECK_FACTOR = 50
_LEAST_FOR_A_LOOK = 1.0  # so that a timeout of 0 still finds what has ended


class ResultWaiter:
    def __init__(self, gateway: Gateway, patience: float) -> None:
        self._gateway = gateway
        self._patience = patience  # with an outage
        self._outage: StoreUnavailable | None = None
        self._reset()

    def _reset(self) -> None:
        self._process_id = os.getpid()
        self._lock = threading.Lock()
        self._watches: dict[Watch, Sequence[str]] = {}
        self._by_id: dict[str, set[Watch]] = {}
        self._checked_until: float | None = None  # on the store's clock
        self._full_check_at = 0.0
        self._thread: threading.Thread | None = None
        self._needed_until = 0.0
        self._asked_at: dict[int, float] = {}  # the looks under way, by thread

    @property
    def trouble(self) -> str | None:
        """Why an ending may have gone unseen."""
        waited = time.monotonic() - min(self._asked_at.copy().values(), default=math.inf)
        if self._outage:
            return str(self._outage)
        if waited >= _LEAST_FOR_A_LOOK / 2:
            return f"The store has not answered for {waited:.1f} s."
        return None

    def look(self, ids: Sequence[str]) -> dict[str, Ending]:
        """Those that have ended."""
        return _ended(ids, {ending.id: ending for ending in self._gateway.endings(ids)})

    def watch(self, ids: Sequence[str], timeout: float | None = None) -> Watch:
        """Done once any of them has ended. Cancel it to stop watching.

        This takes a first look, but waits for its answer no longer than about `timeout`.
        """
        if self._process_id != os.getpid():
            self._reset()
        watch: Watch = Future()
        # Listed before the first look, so that no ending falls between the two.
        with self._lock:
            self._watches[watch] = ids
            for task_id in ids:
                self._by_id.setdefault(task_id, set()).add(watch)
        watch.add_done_callback(self._forget)
        if timeout is None:
            self._check({watch: ids})
        else:
            look = threading.Thread(target=self._check, args=({watch: ids},), daemon=True)
            look.start()
            look.join(max(timeout, _LEAST_FOR_A_LOOK))
        with self._lock:
            self._needed_until = time.monotonic() + _LINGER
            if self._thread is None and not watch.done():
                self._thread = threading.Thread(target=self._run, name="leveret-results")
                self._thread.daemon = True
                self._thread.start()
        return watch

    def close(self) -> None:
        thread, self._needed_until = self._thread, 0.0
        if thread and not self._watches and self._process_id == os.getpid():
            thread.join(self._patience)

    def _forget(self, watch: Watch) -> None:
        with self._lock:
            for task_id in set(self._watches.pop(watch, ())):
                self._by_id[task_id].discard(watch)
                if not self._by_id[task_id]:
                    del self._by_id[task_id]

    def _run(self) -> None:
        poll, reached_at = _FIRST_POLL, time.monotonic()
        with closing(self._gateway.listen()) as listener:
            while True:
                # Hints may be merged or lost, so each is followed by polls that slow down.
                poll = _FIRST_POLL if _heard(listener, poll) else min(2 * poll, _LONGEST_POLL)
                began = time.monotonic()
                with self._lock:
                    if not self._watches and began > self._needed_until:
                        self._thread = None
                        return
                watches = self._check_those_concerned()
                if not (watches and self._outage):
                    reached_at = began
                elif began - reached_at > self._patience:
                    _fail(watches, self._outage)
                if len(watches) > 1:  # A busy queue hints without a pause.
                    time.sleep(min(time.monotonic() - began, _LONGEST_POLL))

    def _check_those_concerned(self) -> dict[Watch, Sequence[str]]:
        began, ended = time.monotonic(), None
        if len(self._by_id) > _FEW:
            is_recent = self._checked_until and began < self._full_check_at
            since = (self._checked_until or 0) - _LATE_COMMIT if is_recent else None
            with suppress(StoreError):  # The full check meets the same trouble, and reports it.
                self._checked_until, ended = self._gateway.ended_since(since, len(self._by_id))
        with self._lock:
            if ended is None:
                watches = dict(self._watches)
            else:
                concerned = (watch for each in ended for watch in self._by_id.get(each, ()))
                watches = {watch: self._watches[watch] for watch in concerned}
        self._check(watches)
        if ended is None:
            self._full_check_at = began + _FULL_CHECK_FACTOR * (time.monotonic() - began)
        return watches

    def _check(self, watches: dict[Watch, Sequence[str]]) -> None:
        wanted = list({task_id for ids in watches.values() for task_id in ids})
        found: dict[str, Ending] = {}
        self._asked_at[threading.get_ident()] = time.monotonic()
        try:
            for start in range(0, len(wanted), _IDS_A_QUERY):
                found |= {e.id: e for e in self._gateway.endings(wanted[start:][:_IDS_A_QUERY])}
        except StoreUnavailable as error:
            self._outage = error
            return
        except Exception as error:
            _fail(watches, error)
            return
        finally:
            del self._asked_at[threading.get_ident()]
        self._outage = None
        for watch, ids in watches.items():
            with suppress(InvalidStateError):
                try:
                    if ended := _ended(ids, found):
                        watch.set_result(ended)
                except TaskNotFound as error:
                    watch.set_exception(error)


def _heard(listener: Listener, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    try:
        while (left := deadline - time.monotonic()) > 0:
            if DONE in listener.wait(left):
                return True
    except Exception:  # The poll that follows meets the same trouble, and reports it.
        time.sleep(seconds)
    return False


def _ended(ids: Sequence[str], found: dict[str, Ending]) -> dict[str, Ending]:
    for task_id in ids:
        if task_id not in found:
            raise TaskNotFound.for_id(task_id)
    return {task_id: found[task_id] for task_id in ids if found[task_id].status}


def _fail(watches: dict[Watch, Sequence[str]], error: Exception) -> None:
    for watch in watches:
        with suppress(InvalidStateError):
            watch.set_exception(error)
