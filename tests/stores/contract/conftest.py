"""The contract of `leveret.stores.protocol`. Every store passes all of it."""

from contextlib import ExitStack, closing

import pytest

from leveret.core.settings import Settings
from leveret.stores import open_store
from tests.stores.contract.rig import Rig


@pytest.fixture(params=["sqlite", "postgres", "mongodb", "mongodb_replica"])
def store_url(request):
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
