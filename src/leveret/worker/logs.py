"""Log lines, as text or JSON. Those about a task carry its id, whoever logs them."""

from __future__ import annotations

import logging

from leveret.core.records import Claim, Held
from leveret.core.text import printable
from leveret.runtime.context import current

_LOGGERS = ("leveret", "leveret.task", "leveret.worker", "leveret.server")


def about(claim: Claim | Held) -> dict[str, str]:
    """The `extra` of a line about a task that is not the current one."""
    return {"task_id": claim.id, "task_name": claim.task_name}


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        task_id = getattr(record, "task_id", None)
        record.task = f"{getattr(record, 'task_name', '')}[{task_id}] " if task_id else ""
        # Users' text can't pass for a line of its own, or steer a terminal.
        return printable(super().format(record)).replace("\n", "\n    ")


def configure(level: str, as_json: bool) -> None:
    """Call it after the app's code has had a chance to set logging up, which is then left alone."""
    root = logging.getLogger()
    logging.getLogger("leveret").setLevel(level)
    for name in _LOGGERS:  # dictConfig() switches off every logger that it does not name.
        logging.getLogger(name).disabled = False
    if not root.handlers:
        root.setLevel(level)
    if all(handler.name != "leveret" for handler in root.handlers):
        handler = logging.StreamHandler()
        handler.name = "leveret"
        handler.setFormatter(_formatter(as_json))
        handler.addFilter(_is_left_over)
        root.addHandler(handler)
    for name in ("", *_LOGGERS):
        for each in logging.getLogger(name).handlers:
            each.addFilter(_add_task)


def _prints(handler: logging.Handler) -> bool:
    return handler.name != "leveret" and not isinstance(handler, logging.NullHandler)


def _is_left_over(record: logging.LogRecord) -> bool:
    """Whether no handler of the app's takes it. The app may add one at any time."""
    names = ("", "leveret", record.name) if record.name in _LOGGERS else ("",)
    return not any(_prints(each) for name in names for each in logging.getLogger(name).handlers)


def _formatter(as_json: bool) -> logging.Formatter:
    if not as_json:
        return _Text("%(asctime)s %(levelname)-7s %(task)s%(message)s")
    from pythonjsonlogger.json import JsonFormatter

    renamed = {"levelname": "level", "name": "logger"}
    return JsonFormatter(
        "%(levelname)s %(name)s %(message)s", rename_fields=renamed, timestamp=True
    )


def _add_task(record: logging.LogRecord) -> bool:
    if task := current.get():
        for name, value in about(task._claim).items():
            vars(record).setdefault(name, value)
    return True
