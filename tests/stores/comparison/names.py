"""Short names for tasks, so that a disagreement is easy to read. Ids sort as the numbers do."""

import re

_PREFIX = "00000000-0000-7000-8000-"
_ID = re.compile(_PREFIX + r"0*(\d+)")


def stored_id(task):
    return _PREFIX + task.removeprefix("t").zfill(12)


def readable(value):
    """The value as plain dicts and lists, with each id replaced by its task's name."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {readable(key): readable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [readable(each) for each in value]
    return _ID.sub(r"t\1", value) if isinstance(value, str) else value
