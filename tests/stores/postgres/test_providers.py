"""Servers, roles and URLs as hosting providers hand them out."""

import secrets
from contextlib import closing

import psycopg
import pytest

from leveret.core.errors import StoreError
from leveret.core.settings import Settings
from leveret.stores import clean_url, open_store
from leveret.stores.postgres import urls
from tests.stores.contract.rig import Rig, ids, new
from tests.support.pgbouncer import PgBouncer
from tests.support.postgres import Postgres


def opened(url):
    return closing(open_store(url, Settings()))


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgis://h/d", {"host": "h"}),
        ("postgres:///d?host=a:1&host=b:2", {"host": "a,b", "port": "1,2"}),
        ("postgres:///d?host=/run/pg&port=7", {"host": "/run/pg", "port": "7"}),
        ("postgres:///d?host=::1", {"host": "::1"}),
        ("postgres:///d?host=[::1]:7", {"host": "::1", "port": "7"}),
        ("postgres:///d?schema=public", {}),
        ("postgres:///d?options=-c+a%3D1", {"options": "-c a=1"}),
    ],
)
def test_urls_of_other_tools(url, expected):
    assert urls.parse(clean_url(url)) == {"dbname": "d", **expected}


@pytest.mark.parametrize(
    ("query", "schema"), [("options=-csearch_path=jobs", "jobs"), ("schema=My%20Jobs", "My Jobs")]
)
def test_a_schema_of_ones_own(postgres_url, query, schema):
    with opened(f"{postgres_url}?{query}") as store, psycopg.connect(postgres_url) as caller:
        store.enqueue([task := new()], connection=caller)
        assert caller.execute("SELECT current_schema()").fetchone() == ("public",)
        caller.commit()
        Rig(store).run(task)
        where = "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'leveret%'"
        assert caller.execute(where).fetchall() == [(schema,)]


def test_a_statement_that_fails_logs_no_arguments(postgres, postgres_url):
    secret = secrets.token_hex()
    with opened(postgres_url) as store, psycopg.connect(postgres_url) as caller:
        store.enqueue([task := new(secret)])
        with pytest.raises(StoreError, match="duplicate key"):
            store.enqueue([task])
        with pytest.raises(psycopg.errors.UniqueViolation):
            store.enqueue([task], connection=caller)
    log = postgres.log.read_text()
    assert log.count(task.id) >= 2 and secret not in log


def test_an_enqueue_is_durable_though_the_server_commits_lazily(start_server):
    server = start_server(
        Postgres, settings={"synchronous_commit": "off", "wal_writer_delay": "10s"}
    )
    with opened(server.url()) as store:
        store.migrate()
        server.execute("CHECKPOINT")
        tasks = [Rig(store).add() for _ in range(5)]
        server.crash()
        assert len(store.fetch(ids(tasks))) == 5
        assert any("synchronous_commit" in each for each in store.caveats())


def test_a_standby_is_not_healthy(start_server, own_postgres, make_project):
    project = make_project(own_postgres.url())
    project.run("migrate")
    standby = start_server(Postgres, copy_of=own_postgres)
    for command in ("health", "doctor"):
        done = project.run(command, "--database-url", standby.url(), check=False)
        assert done.returncode == 1 and "read-only" in done.stdout + done.stderr


def test_a_role_with_only_data_privileges_outlives_an_upgrade(postgres_project, first_release):
    project, role = postgres_project, f"app_{secrets.token_hex(4)}"
    project.run("migrate", env=first_release)
    with psycopg.connect(project.url) as owner:
        owner.execute(f"CREATE ROLE {role} LOGIN")
        owner.execute(
            f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
        )
    as_app = ["--database-url", project.url.replace("postgres@", f"{role}@")]
    assert "tables' owner" in project.run("migrate", *as_app, check=False).stderr
    project.run("migrate")
    assert "up to date" in project.run("migrate", *as_app).stdout
    assert "can't see other roles' sessions" in project.run("doctor", *as_app).stdout


def test_nothing_is_left_on_a_poolers_connections(start_server, postgres, postgres_url):
    url = start_server(PgBouncer, postgres=postgres).url(postgres_url.rpartition("/")[2])
    with opened(url) as store, closing(store.listen(as_worker=True)) as listener:
        listener.wait(0)
        Rig(store).run(Rig(store).add(concurrency=1))
        with psycopg.connect(url) as first, psycopg.connect(url) as second:
            for each in (first, second):
                assert each.execute("SELECT pg_listening_channels()").fetchall() == []
                assert each.execute("SELECT name FROM pg_prepared_statements").fetchall() == []
                assert each.execute("SHOW enable_sort").fetchone() == ("on",)
