"""A proxy keeps its connections open but stops forwarding. New ones work."""

import asyncio
from contextlib import closing

import psycopg
import pytest

from leveret import StoreUnavailable
from leveret.core.settings import Settings
from leveret.stores import open_store
from tests.stores.contract.rig import new, together
from tests.support import wait_until
from tests.support.proxy import Proxy

APP = """
    from leveret import TaskQueue

    tasks = TaskQueue()

    @tasks.task
    def shout(words):
        return words.upper()
"""
HASTY = Settings(db_timeout=0.5)


@pytest.fixture(params=["postgres", "mongod"])
def proxy(request):
    server = request.getfixturevalue(request.param)
    with server.database() as url, Proxy(server) as proxy:
        proxy.store_url = proxy.url(url)
        with closing(open_store(url, Settings())) as store:
            store.migrate()
        yield proxy


def test_one_call_gives_up_and_the_next_finds_no_dead_connection(proxy, caplog):
    with closing(open_store(proxy.store_url, HASTY)) as store:

        def has_filled_its_pool():
            together(*[lambda: store.enqueue([new()])] * 8)
            return len(proxy.links) >= 6

        wait_until(has_filled_its_pool)
        proxy.silence()
        with pytest.raises(StoreUnavailable, match="LEVERET_DB_TIMEOUT"):
            store.enqueue([new()])
        assert "did not answer" in caplog.text
        task = new()
        store.enqueue([task])
        assert store.fetch([task.id])


def test_a_listener_notices_and_listens_again(proxy):
    with closing(open_store(proxy.store_url, HASTY)) as store, closing(store.listen()) as listener:
        listener.wait(0)
        proxy.silence()
        with pytest.raises(StoreUnavailable):
            wait_until(lambda: listener.wait(0.1) and False)
        listener.wait(0)
        store.enqueue([new()])
        wait_until(lambda: "work" in listener.wait(0.1))


def test_an_outcome_is_stored_when_only_its_connection_goes_silent(proxy, make_project):
    project = make_project(proxy.store_url)
    app = project.app(APP)
    worker = project.worker(env={"LEVERET_DB_TIMEOUT": "1"})
    proxy.silence_at(b"ANYBODY THERE")
    result = app.shout("anybody there")
    assert result.get(timeout=30) == "ANYBODY THERE"
    worker.wait_for_line("did not answer")
    assert (result.info().attempts, result.info().crashes) == (1, 0)


def test_get_keeps_to_its_own_timeout(proxy, make_project, monkeypatch):
    monkeypatch.setenv("LEVERET_DB_TIMEOUT", "3600")
    result = make_project(proxy.store_url).app(APP).shout("hello")
    for get in (result.get, lambda timeout: asyncio.run(result.aget(timeout=timeout))):
        proxy.silence_at(result.id.encode())
        with pytest.raises(TimeoutError, match="store has not answered"):
            get(timeout=0.1)


def test_a_bulk_enqueue_may_take_longer_than_the_deadline(postgres_url):
    with closing(open_store(postgres_url, HASTY)) as store:
        store.migrate()
        with psycopg.connect(postgres_url) as connection:
            connection.execute("""
                CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_sleep(0.3); RETURN NULL; END';
                CREATE TRIGGER slow AFTER INSERT ON leveret_live EXECUTE FUNCTION dawdle()
            """)
        tasks = [new("x" * 1_100_000, priority=n) for n in range(6)]  # a round trip each
        store.enqueue(tasks)
        assert store.fetch([tasks[-1].id])
