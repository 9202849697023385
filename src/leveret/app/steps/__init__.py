"""The work behind `leveret.step`. Each kind is one coroutine, which for a `def` never suspends."""
