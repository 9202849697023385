"""Steps side by side."""

import asyncio
from collections import Counter

import pytest

from leveret import TaskFailed, step


def test_gather_fixes_identity_at_the_call(tasks, queue):
    async def square(n):
        await asyncio.sleep(0.002 * (5 - n))
        return n * n

    @tasks.task
    async def job():
        values = await asyncio.gather(*(step.arun("square", square, n) for n in range(5)))
        await step.asleep("nap", 1)
        return values

    result = job()
    queue.drain(), queue.advance(1), queue.drain()
    assert result.get() == [0, 1, 4, 9, 16]


async def in_a_group(*coroutines):
    async with asyncio.TaskGroup() as group:
        return [group.create_task(each) for each in coroutines]


@pytest.mark.parametrize(
    "together",
    [asyncio.gather, lambda *all: asyncio.gather(*all, return_exceptions=True), in_a_group],
)
def test_running_steps_finish_first_and_the_first_wait_to_end_wakes(tasks, queue, together):
    events = []

    async def work(name):
        await asyncio.sleep(0.02)
        events.append(name)

    async def worker():
        await step.arun("one", work, "one")
        await asyncio.sleep(0.02)
        await step.arun("two", work, "two")

    async def listener():
        await step.areceive("go")
        await step.arun("heard", work, "heard")

    @tasks.task
    async def job():
        await together(step.asleep("nap", 100), worker(), listener())
        events.append("end")

    result = job()
    queue.drain()
    assert (
        events == ["one", "two"] and "'nap'" in (why := result.info().waiting_for) and "'go'" in why
    )
    result.send("go")
    queue.drain()
    assert events == ["one", "two", "heard"]
    queue.advance(100), queue.drain()
    assert events[3:] == ["end"] and result.info().status == "completed"


def test_a_race_between_an_event_and_a_sleep(tasks, queue):
    @tasks.task
    async def job():
        racers = [
            asyncio.create_task(each) for each in (step.areceive("go"), step.asleep("nap", 9))
        ]
        [winner], [loser] = await asyncio.wait(racers, return_when=asyncio.FIRST_COMPLETED)
        loser.cancel()
        return winner.result()

    result = job()
    queue.drain(), result.send("go", "won"), queue.drain()
    assert result.get() == "won"


@pytest.mark.parametrize("is_caught", [False, True])
def test_a_siblings_step_does_not_keep_a_failure(tasks, queue, is_caught):
    calls = Counter()

    async def fail():
        calls["fail"] += 1
        raise KeyError

    async def sibling():
        await asyncio.sleep(0.01)
        await step.arun("beside", int)

    @tasks.task(retry_delay=0, max_attempts=2)
    async def job():
        error, _ = await asyncio.gather(step.arun("fail", fail), sibling(), return_exceptions=True)
        if is_caught:
            await step.arun("after", int)
        raise error

    job()
    queue.drain(raise_errors=False)
    assert calls["fail"] == (1 if is_caught else 2)


def test_one_name_in_two_branches_and_a_blocking_step_on_a_loop_are_refused(tasks, queue):
    async def branch():
        await step.arun("same", asyncio.sleep, 0.01)

    @tasks.task
    async def job(blocks):
        step.run("a", int) if blocks else await asyncio.gather(branch(), branch())

    results = job(False), job(True)
    queue.drain(raise_errors=False)
    for result, message in zip(results, ["two concurrent branches", "step.arun"], strict=True):
        with pytest.raises(TaskFailed, match=message):
            result.get()
