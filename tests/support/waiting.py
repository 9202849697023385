import time

# Generous, since only a failing test waits this long.
PATIENCE = 30


def wait_until(predicate, timeout=PATIENCE, *, what=None, interval=0.02):
    """Return the predicate's first true value, or fail after `timeout` seconds."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s in vain for {what or predicate}")
        time.sleep(interval)
    return value
