"""Log lines, as text or JSON. Those about a task carry its id, whoever logs them."""

from __future__ import annotations

import logging

from leveret.core.records import Claim, Held
from leveret.core.text import printable
from leveret.runtime.context import current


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
    """Call it after importing the app, whose own logging set-up is then left alone."""
    root = logging.getLogger()
    logging.getLogger("leveret").setLevel(level)
    ours = [handler for handler in root.handlers if handler.name == "leveret"]
    if len(ours) < len(root.handlers):
        for handler in ours:
            root.removeHandler(handler)
    elif not ours:
        handler = logging.StreamHandler()
        handler.name = "leveret"
        handler.setFormatter(_formatter(as_json))
        root.addHandler(handler)
        root.setLevel(level)
    for handler in root.handlers:
        handler.addFilter(_add_task)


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
