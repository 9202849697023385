"""An action's answer."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Report(NamedTuple):
    message: str
    # The colour of a status: all was done, some is still to happen or was left, or nothing was.
    tone: Literal["completed", "pending", "failed"] = "completed"
    leads_to: tuple[str, dict[str, str]] | None = None  # a page and its query
