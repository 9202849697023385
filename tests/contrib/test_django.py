"""A real project: on Django 5.2 with the backport under Python 3.11, and on Django 6 above."""

import sys
from urllib.parse import urlsplit

import django
import pytest

FRAMEWORK = "django.tasks" if django.VERSION >= (6, 0) else "django_tasks"
TASKS = f"""
    from {FRAMEWORK} import task
    from django.db import connection
    from leveret.contrib.django import tasks
    from shop.models import Order

    class Declined(Exception): pass

    @task
    def count(): return Order.objects.count()

    @task(priority=5)
    async def acount(): return await Order.objects.acount()

    @task(takes_context=True)
    def attempt(context, pair): return [context.attempt, context.task_result.id, pair]

    @task
    def decline(): raise Declined("no")

    @tasks.task
    def native(): return Order.objects.count()
"""
USE = f"""
    import asyncio, datetime, django
    django.setup()
    from django.db import connection, transaction
    from django.utils import timezone
    from {FRAMEWORK} import default_task_backend
    from leveret.contrib.django import tasks
    from leveret import TaskFailed
    from shop.models import Order
    from shop.tasks import *
    from extra import hidden

    def ended(result):
        try:
            tasks.result(result.id).get(timeout=30)
        except TaskFailed:
            pass
        result.refresh()
        return result

    try:
        with transaction.atomic():
            undone = count.enqueue()
            raise KeyError
    except KeyError:
        pass
    try:
        default_task_backend.get_result(undone.id)
    except Exception as error:
        assert type(error).__name__ == "TaskResultDoesNotExist"
    else:
        raise AssertionError
    with transaction.atomic():
        counted, natively = count.enqueue(), native()
        Order.objects.create()
    assert counted.status == "READY"
    assert ended(counted).return_value == natively.get(timeout=30) == 1
    waited = ended(asyncio.run(acount.aenqueue()))
    assert (waited.return_value, waited.task.priority, waited.attempts) == (1, 5, 1)
    result = ended(attempt.enqueue((1, 2)))
    assert result.return_value == [1, result.id, [1, 2]] and result.finished_at
    result = ended(decline.enqueue())
    assert result.status == "FAILED" and result.errors[0].exception_class is Declined
    later = count.using(run_after=timezone.now() + datetime.timedelta(hours=1)).enqueue()
    assert ended(hidden.enqueue()).return_value == "found"
    assert count.get_result(later.id).status == "READY"
    off_by = count.get_result(later.id).task.run_after - later.task.run_after
    assert abs(off_by.total_seconds()) < 0.001
    assert ended(decline.using(backend="patient").enqueue()).attempts == 2

    if connection.vendor == "postgresql":
        connection.cursor().execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE "
            "datname = current_database() AND pid <> pg_backend_pid() "
            "AND query LIKE '%%shop_order%%'"
        )
        assert ended(count.enqueue()).return_value == ended(acount.enqueue()).return_value == 1
"""


@pytest.mark.parametrize("store_url", ["sqlite", "postgres"], indirect=True)
def test_a_django_project_with_a_real_worker(project):
    url = urlsplit(project.url)
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(project.path / "site.db")}
    if url.scheme != "sqlite":
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": url.path[1:]}
        database |= {"HOST": url.hostname, "PORT": url.port, "USER": url.username}
    project.write(
        "settings.py",
        f"""
        SECRET_KEY, DEFAULT_AUTO_FIELD = "test", "django.db.models.AutoField"
        INSTALLED_APPS = ["leveret.contrib.django", "shop"]
        DATABASES = {{"default": {database | {"CONN_MAX_AGE": None}}}}
        OURS = {{"BACKEND": "leveret.contrib.django.LeveretBackend"}}
        PATIENT = {{"OPTIONS": {{"max_attempts": 2, "retry_delay": 0}}}}
        TASKS = {{"default": OURS, "patient": OURS | PATIENT}}
        LEVERET = {{"MODULES": ["extra"]}}
        """,
    )
    project.write("shop/__init__.py", "")
    project.write("shop/models.py", "from django.db import models\nclass Order(models.Model): ...")
    project.write("shop/tasks.py", TASKS)
    project.write("extra.py", f"from {FRAMEWORK} import task\n@task\ndef hidden(): return 'found'")
    project.write("use.py", USE)
    project.env |= {"DJANGO_SETTINGS_MODULE": "settings", "LEVERET_DATABASE_URL": None}
    project.python("-m", "django", "migrate", "--run-syncdb")
    command = ["-m", "django", "leveret"]
    worker = project.spawn(sys.executable, *command, "worker", "--concurrency", 1)
    worker.wait_for_line("Worker ready")
    project.python("use.py")
    assert "default" in project.python(*command, "status", "--settings", "settings").stdout
    assert worker.stop() == 0
