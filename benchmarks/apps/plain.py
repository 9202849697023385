from benchmarks.stamps import stamp
from leveret import TaskQueue

tasks = TaskQueue()


@tasks.task
def noop(number: int) -> None:
    stamp(number)


enqueue = noop
enqueue_many = noop.map
