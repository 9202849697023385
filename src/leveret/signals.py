"""The signals that `TaskQueue.signal` can listen to."""

from typing import Final

SIGNAL_ENQUEUED: Final = "enqueued"
SIGNAL_SCHEDULED: Final = "scheduled"
SIGNAL_EXECUTING: Final = "executing"
SIGNAL_COMPLETE: Final = "complete"
SIGNAL_ERROR: Final = "error"
SIGNAL_RETRYING: Final = "retrying"
SIGNAL_CANCELED: Final = "canceled"
SIGNAL_LOCKED: Final = "locked"
SIGNAL_REVOKED: Final = "revoked"
SIGNAL_EXPIRED: Final = "expired"
SIGNAL_INTERRUPTED: Final = "interrupted"
SIGNAL_TIMEOUT: Final = "timeout"
