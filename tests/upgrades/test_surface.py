import pytest

from tests.upgrades.surface import recorded

LIST = "from tests.upgrades.surface import surface; print(*surface(), sep='\\n')"


@pytest.fixture
def surface_under(sqlite_project):
    return lambda env: set(sqlite_project.python("-c", LIST, env=env).stdout.splitlines())


def test_nothing_public_has_gone_and_all_that_is_new_is_recorded(surface_under):
    today = surface_under({})
    assert sorted(recorded() - today) == [], "Programs rely on these."
    assert sorted(today - recorded()) == [], "Run: python -m tests.upgrades.surface"


def test_the_snapshot_holds_all_of_the_first_release(surface_under, first_release):
    released = surface_under(first_release)
    assert {"leveret.TaskQueue.task", "leveret worker --burst", "GET /health"} <= released
    assert sorted(released - recorded()) == []
