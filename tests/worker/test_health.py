"""A worker is never up and useless in silence, and no stored task makes it useless."""

from leveret.core.specs import TaskBuilder
from tests.support import wait_until


def is_healthy(project):
    return project.run("health", "--worker", check=False).returncode == 0


def test_a_worker_that_cannot_claim_is_unhealthy_until_it_can(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    worker = sqlite_project.worker("--concurrency", 1, env={"BREAK": "claim"})
    (broken := sqlite_project.path / "broken").touch()
    result = zoo.echo(1)
    assert "The store says no." in worker.wait_for_line("can't claim tasks")
    wait_until(lambda: not is_healthy(sqlite_project))
    broken.unlink()
    assert result.get(timeout=30) == 1 and result.info().attempts == 1
    assert is_healthy(sqlite_project)


def test_others_take_over_from_a_worker_that_cannot_store_outcomes(sqlite_project):
    zoo = sqlite_project.copy_app("zoo")
    worker = sqlite_project.worker("--concurrency", 1, env={"BREAK": "settle"})
    (sqlite_project.path / "broken").touch()
    result = zoo.echo(1)
    assert "The store says no." in worker.wait_for_line("can't store outcomes")
    wait_until(lambda: not is_healthy(sqlite_project))
    sqlite_project.worker("--concurrency", 1)
    assert result.get(timeout=30) == 1


def test_unknown_options_are_ignored_and_malformed_ones_fail_their_task_alone(project, zoo):
    def stored_with(extras):
        task = TaskBuilder(zoo.busy._definition.spec).task('["",0.1]', "{}")._replace(extras=extras)
        zoo.tasks._engine.store.enqueue([task])
        return zoo.tasks.result(task.id)

    newer = stored_with('{"options":{"timeout":60,"from_the_future":1},"novel":2}')
    malformed = ["{", "[1]", '{"options":7}', '{"options":{"timeout":"soon"}}']
    malformed = [stored_with(extras) for extras in malformed]
    plain = zoo.echo(1)
    project.run("worker", "--burst", "--concurrency", 1)
    assert (newer.info().status, plain.get()) == ("completed", 1)
    for info in (each.info() for each in malformed):
        assert (info.status, info.attempts) == ("failed", 1) and "stored options" in info.error
