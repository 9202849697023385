"""The contract of `leveret.stores.protocol`. Every store passes all of it."""

import os
from contextlib import ExitStack, closing

import pytest

from leveret.core.settings import Settings
from leveret.stores import open_store
from tests.stores.contract.rig import Rig
from tests.support.pgbouncer import PgBouncer

SUPABASE = {"extra_float_digits": "0", "statement_timeout": "2min", "jit": "off"}


@pytest.fixture(params=["sqlite", "postgres", "mongodb", "mongodb_replica"])
def store_url(request):
    if request.param == "postgres" and os.environ.get("LEVERET_TEST_HOSTED"):
        return request.getfixturevalue("hosted_url")
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def another_store(store_url):
    """Open the same database again, as another process would: `another_store(pool_size=1)`."""
    with ExitStack() as stores:
        yield lambda **settings: stores.enter_context(
            closing(open_store(store_url, Settings(**settings)))
        )


@pytest.fixture
def store(another_store):
    return another_store()


@pytest.fixture
def rig(store):
    return Rig(store)


@pytest.fixture(scope="session")
def pooler(postgres):
    postgres.execute("CREATE ROLE ordinary LOGIN")
    for name, value in SUPABASE.items():
        postgres.execute(f"ALTER ROLE ordinary SET {name} = '{value}'")
    with PgBouncer(postgres, user="ordinary", size=8) as server:
        yield server


@pytest.fixture
def hosted_url(pooler, postgres, postgres_url):
    name = postgres_url.rpartition("/")[2]
    postgres.execute("GRANT ALL ON SCHEMA public TO ordinary", database=name)
    return pooler.url(name)
