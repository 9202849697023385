"""Leveret in a Django project. Add this package to `INSTALLED_APPS`.

`tasks` is the project's `TaskQueue`, on the database in `DATABASES`. `LeveretBackend` runs the
tasks of Django's own Tasks framework on it.
"""

from __future__ import annotations

from typing import Any

from leveret.core.errors import missing_extra

try:
    import django  # noqa: F401
except ImportError:
    raise missing_extra("The Django integration", "django") from None

from leveret.contrib.django.project import tasks

__all__ = ["tasks"]


def __getattr__(name: str) -> Any:
    if name != "LeveretBackend":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Late, since a project on Django 5.2 that uses only `tasks` needs no backport.
    from leveret.contrib.django.backend import LeveretBackend

    return LeveretBackend
