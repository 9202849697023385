"""Every change of a stored task, other than its claim, as a pure function of the task and the time.

Each returns None if it does not apply, and else a `Change`. A store makes that atomic, and sees to
what `Update` says must follow. Further arguments are bound with `functools.partial`.
"""

from leveret.core.transitions.after_a_run import settle, settling
from leveret.core.transitions.during_a_run import (
    become_durable,
    check_claim,
    checkpoint,
    renew,
    report,
    seize,
    start_children,
)
from leveret.core.transitions.from_outside import (
    cancel,
    debounce,
    drop,
    dropping,
    enter,
    expire,
    lead,
    refill,
    requeue,
    resolve,
    resume,
    revive_caller,
    wake,
)

__all__ = [
    "become_durable",
    "cancel",
    "check_claim",
    "checkpoint",
    "debounce",
    "drop",
    "dropping",
    "enter",
    "expire",
    "lead",
    "refill",
    "renew",
    "report",
    "requeue",
    "resolve",
    "resume",
    "revive_caller",
    "seize",
    "settle",
    "settling",
    "start_children",
    "wake",
]
