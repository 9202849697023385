"""The APP of a Django project: importing it sets Django up and finds every task."""

import django
from django.apps import apps

from leveret.contrib.django.project import find_tasks, tasks

__all__ = ["tasks"]

if not apps.ready:
    django.setup()
find_tasks()
