"""Random workflows, with failures, cancels and crashes, on real workers."""

import random

from leveret import chain, chord, group
from leveret.app.workflow_plan import Plan
from leveret.core.graph import ERROR
from tests.support import wait_until

APP = """
    import os, time
    from journal import journal
    from leveret import TaskQueue, current_task
    tasks = TaskQueue()

    @tasks.task(max_attempts=2, retry_delay=0)
    def step(fate, *values):
        me = current_task().id
        is_first_run = not journal.lines(f"start {me}")
        journal.write("start", me)
        if fate == "fail" or fate == "flaky" and is_first_run:
            raise ValueError
        journal.write("end", me)
        if fate == "crash" and is_first_run:
            os._exit(1)
"""
FATES = {"fine": 80, "flaky": 10, "fail": 6, "crash": 4}


def random_flow(dice, step, depth):
    kind = dice.choice([chain, group, chord, None]) if depth else None
    parts = [random_flow(dice, step, depth - 1) for _ in range(dice.randint(2, 3) if kind else 0)]
    if kind is None:
        flow = step.s(*dice.choices(list(FATES), FATES.values()))
    else:
        flow = chord(parts[1:], parts[0]) if kind is chord else kind(*parts)
    return flow.error(step, "fine") if dice.random() < 0.15 else flow


def test_every_step_ends_and_none_runs_before_its_parents(project):
    dice, app = random.Random(7), project.app(APP)
    engine = app.tasks._engine
    requests = [Plan(engine, random_flow(dice, app.step, 3), None).request for _ in range(25)]
    ids = [task.id for request in requests for task in request.tasks]
    project.worker(), project.worker()
    for request in requests:
        engine.store.enqueue(request.tasks, request.edges)
        if dice.random() < 0.3:
            engine.gateway.cancel([dice.choice(request.tasks).id])
    wait_until(lambda: all(each.status for each in engine.store.endings(ids)), 90, interval=0.2)

    status = {each.id: each.status for each in engine.store.endings(ids)}
    lines = project.journal.lines()
    last_line = {line: n for n, line in enumerate(lines)}
    assert set(status.values()) == {"completed", "failed", "cancelled"}
    handlers = {}
    for parent, child, kind, _ in (edge for request in requests for edge in request.edges):
        if kind == ERROR:
            handlers.setdefault(child, []).append(status[parent])
        elif f"start {child}" in last_line:
            assert status[parent] == "completed"
            assert last_line[f"end {parent}"] < lines.index(f"start {child}")
    for handler, endings in handlers.items():
        assert lines.count(f"start {handler}") <= ("failed" in endings)
