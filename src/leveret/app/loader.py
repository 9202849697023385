"""Finding the app that a command is given."""

from __future__ import annotations

import importlib
import os
import sys
import tomllib
from pathlib import Path
from types import ModuleType

from leveret.app.task_queue import TaskQueue
from leveret.core.errors import InvalidValue
from leveret.core.settings import Settings
from leveret.runtime.definition import module_of_file
from leveret.runtime.import_guard import importing

DEFAULT_APP = "tasks"
_FORMS = "APP is `module`, `module:attribute` or `file.py`, found from the current folder."


def configured_app(app: str | None) -> str | None:
    """The APP given, else the environment's, else the project's."""
    if app := (app or "").strip() or Settings.from_environment().app:
        return app
    project = Path("pyproject.toml")
    try:
        tool = tomllib.loads(project.read_text("utf-8-sig")).get("tool", {})
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise InvalidValue(f"{project} can't be read: {error}.") from None
    named = tool.get("leveret", {}).get("app")
    if named is not None and not isinstance(named, str):
        raise InvalidValue(f"`app` under [tool.leveret] in {project} must be text. {_FORMS}")
    return named and named.strip()


def load_app(app: str) -> TaskQueue:
    """What the app's own code raises passes through."""
    location, colon, attribute = app.rpartition(":")
    if not colon or not attribute.strip().isidentifier():
        location, attribute = app, ""
    with importing():
        module = _import(location.strip())
    if attribute := attribute.strip():
        found = getattr(module, attribute, None)
        if not isinstance(found, TaskQueue):
            raise InvalidValue(f"{module.__name__} has no TaskQueue named {attribute!r}.")
        return found
    # Not isinstance(), which would wake lazy objects.
    queues = {
        each: name for name, each in vars(module).items() if issubclass(type(each), TaskQueue)
    }
    if len(queues) > 1:
        choices = " or ".join(f"{location}:{name}" for name in queues.values())
        raise InvalidValue(f"{module.__name__} has several TaskQueues. Name one: {choices}.")
    if not queues:
        raise InvalidValue(f"{module.__name__} has no TaskQueue. Add `tasks = TaskQueue()` to it.")
    only: TaskQueue = next(iter(queues))
    return only


def _import(location: str) -> ModuleType:
    folders, name = [Path.cwd()], location
    if location.endswith(".py") or "/" in location or os.sep in location:
        file = Path(location)
        file = file / "__init__.py" if file.is_dir() else file.with_suffix(".py")
        if not file.is_file():
            raise InvalidValue(f"There is no file {file.resolve()}. {_FORMS}")
        name, folder = module_of_file(file)
        folders.append(folder)
    for folder in folders:
        if sys.path[:1] != [str(folder)]:
            sys.path.insert(0, str(folder))
    if all(name.split(".")):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
    raise InvalidValue(f"There is no module {name!r} in {Path.cwd()}. {_FORMS}")
