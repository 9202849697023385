"""How long a server may stay silent before its connection counts as dead.

A proxy can keep a connection open and forward nothing, which TCP's keepalives never notice.
The deadline is for each answer, so work that takes many round trips has as long as it needs.
"""

import logging

from leveret.core.errors import StoreUnavailable
from leveret.core.settings import Settings

logger = logging.getLogger("leveret")

FOR_MAINTENANCE = 3600.0  # one statement builds an index, or vacuums


def for_an_answer(settings: Settings) -> float:
    """A little over the longest wait for a lock, so that the server can report that itself."""
    return settings.db_timeout + 1


def missed(description: str) -> StoreUnavailable:
    """Log it here, since the caller may retry without a word."""
    message = f"{description} did not answer in time, so Leveret will connect anew."
    logger.warning("%s", message)
    return StoreUnavailable(f"{message} If it is only slow, raise LEVERET_DB_TIMEOUT.")
