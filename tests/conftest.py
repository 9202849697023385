import os
from contextlib import ExitStack, contextmanager

import pytest

from leveret import TaskQueue
from leveret.testing import isolated
from tests.support import Journal, releases
from tests.support.mongod import Mongod
from tests.support.postgres import Postgres
from tests.support.programs import skip_if_missing
from tests.support.project import Project

STORES = ["sqlite", "postgres", "mongodb"]


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """Keep the developer's own settings, and above all their database, out of the tests."""
    for name in list(os.environ):
        ours = name == "DATABASE_URL" or name.startswith(("LEVERET_", "LAPINQ_"))
        if ours and not name.startswith("LEVERET_TEST_"):
            monkeypatch.delenv(name)


@contextmanager
def running(kind, **options):
    with skip_if_missing():
        server = kind(**options)
    with server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with running(Postgres) as server:
        yield server


@pytest.fixture(scope="session")
def mongod():
    with running(Mongod) as server:
        yield server


@pytest.fixture(scope="session")
def mongod_replica():
    with running(Mongod, replica_set=True) as server:
        yield server


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """An `env` for processes that run Leveret 1.0."""
    with skip_if_missing():
        return releases.install(releases.FIRST_RELEASE, tmp_path_factory.mktemp("release"))


@pytest.fixture
def start_server():
    """Start a server for this test alone: `start_server(Postgres, tls=True)`."""
    with ExitStack() as servers:
        yield lambda kind, **options: servers.enter_context(running(kind, **options))


@pytest.fixture
def own_postgres(start_server):
    return start_server(Postgres)


@pytest.fixture
def own_mongod(start_server):
    return start_server(Mongod)


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'store.db'}"


@pytest.fixture
def postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture
def mongodb_url(mongod):
    with mongod.database() as url:
        yield url


@pytest.fixture
def mongodb_replica_url(mongod_replica):
    with mongod_replica.database() as url:
        yield url


@pytest.fixture(params=STORES)
def store_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "journal.log")


@pytest.fixture
def make_project(request, tmp_path_factory, monkeypatch):
    """Make a project on any store: `make_project(own_postgres.url())`."""

    def make(url):
        project = Project(tmp_path_factory.mktemp("project"), url, monkeypatch)
        # On the test itself, so that its processes end before any server that they use.
        request.node.addfinalizer(project.close)
        return project

    return make


@pytest.fixture
def project(make_project, store_url):
    return make_project(store_url)


@pytest.fixture
def zoo(project):
    """The tasks of `tests/apps/zoo.py`, as the project's app."""
    return project.copy_app("zoo")


@pytest.fixture
def tasks(sqlite_url):
    """An app with no tasks yet. `queue` runs them."""
    return TaskQueue(sqlite_url)


@pytest.fixture
def queue(tasks):
    with isolated(tasks) as isolation:
        yield isolation


@pytest.fixture
def sqlite_project(make_project, sqlite_url):
    return make_project(sqlite_url)


@pytest.fixture
def postgres_project(make_project, postgres_url):
    return make_project(postgres_url)
