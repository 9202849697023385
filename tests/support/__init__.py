"""Real servers and real processes for the tests.

Tasks under test import this package, so it loads nothing beyond the standard library.
"""

from tests.support.journal import Journal
from tests.support.waiting import wait_until

__all__ = ["Journal", "wait_until"]
