"""The pytest plugin."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

from leveret.testing import isolated

if TYPE_CHECKING:
    from leveret.testing.isolation import Isolation


@pytest.fixture
def leveret_queue() -> Iterator[Isolation]:
    """Sends every TaskQueue's tasks to a private store. Use enqueued(), drain() and advance()."""
    with isolated() as isolation:
        yield isolation
