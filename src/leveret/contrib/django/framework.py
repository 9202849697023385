"""Django's Tasks framework: built in from Django 6.0, and the `django-tasks` package before."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import django

from leveret.core.errors import missing_extra

_PACKAGE = "django.tasks" if django.VERSION >= (6, 0) else "django_tasks"


def _module(name: str) -> Any:
    try:
        return import_module(f"{_PACKAGE}.{name}")
    except ModuleNotFoundError:
        raise missing_extra("Django 5.2's Tasks framework (django-tasks)", "django") from None


base, exceptions, signals = map(_module, ["base", "exceptions", "signals"])
task_backends = import_module(_PACKAGE).task_backends
BaseTaskBackend = _module("backends.base").BaseTaskBackend
normalize_json = (
    import_module("django.utils.json") if django.VERSION >= (6, 0) else _module("utils")
).normalize_json
