"""The store's own claims and settles, side by side on two threads, with no task run between."""

import os
import queue
import threading

from benchmarks.apps.plain import tasks
from benchmarks.stamps import stamp
from leveret.core.admission import ClaimRequest
from leveret.core.outcomes import completed
from leveret.runtime.engine import Engine

BATCH = 1000


def main():
    engine = Engine.of(tasks)
    store, claimed = engine.store, queue.Queue(2)

    def settle():
        while claims := claimed.get():
            store.settle([completed(c.key, "null", 0.0) for c in claims])

    threading.Thread(target=settle).start()
    while claims := store.claim(
        ClaimRequest(str(os.getpid()), engine.catalog, None, BATCH, BATCH)
    ).claims:
        for claim in claims:
            stamp(int(claim.args[1:-1]))
        claimed.put(claims)


if __name__ == "__main__":
    main()
