"""The measurements that are taken in the same way of every system."""

import operator
import random
import statistics
import time
from contextlib import suppress

import psutil


def drain_seconds(trial, count, verb="bulk", flags="", unfinished=None):
    """Enqueue a backlog, then start a worker. Its start-up is not on the clock."""
    trial.producer.send(verb, range(count))
    trial.settle_database()
    trial.start_worker(flags)
    return trial.wait_for_drain(range(count), unfinished)


def drain_rate(trial, count, verb="bulk", flags="", unfinished=None):
    return count / drain_seconds(trial, count, verb, flags, unfinished)


def processor_seconds(trial, worker):
    """So far, in each part. The machine's noise moves this far less than it does a rate."""
    backend = trial.value("SELECT pg_backend_pid()")
    server, supervisor = psutil.Process(backend).parent(), psutil.Process(worker.pid)
    return {
        "PostgreSQL": seconds_of(server, *server.children()),
        "the supervisor": seconds_of(supervisor),
        "the executors": seconds_of(*supervisor.children()),
    }


def seconds_of(*processes):
    """With those of their children that have ended."""
    seconds = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def processor_time(trial, count):
    """The microseconds that a task of a drain takes in each part."""
    trial.producer.send("bulk", range(count))
    trial.settle_database()
    worker = trial.start_worker()
    trial.wait_for_stamps(range(1))
    before = processor_seconds(trial, worker)
    trial.wait_for_drain(range(count))
    after = processor_seconds(trial, worker)
    return {part: 1e6 * (after[part] - before[part]) / count for part in after}


def enqueue_rate(trial, count, verb):
    """Tasks a second from one connected producer. A worker then shows that all were stored."""
    trial.producer.send(verb, range(1))
    trial.settle_database()
    seconds = trial.producer.time(verb, range(1, count + 1))
    trial.start_worker()
    trial.wait_for_stamps(range(count + 1))
    return count / seconds


def start_idle_worker(trial):
    """Start a worker, and let it run task 0 and come to rest."""
    trial.producer.send("each", range(1))
    worker = trial.start_worker()
    trial.wait_for_stamps(range(1))
    time.sleep(1)
    return worker


def pickup_ms(trial, count):
    """The median time from calling enqueue to the task's first line, on an idle worker."""
    start_idle_worker(trial)
    gaps = random.Random(0)  # uneven, so as not to fall in step with a worker that polls
    delays = []
    for number in range(1, count + 1):
        time.sleep(gaps.uniform(0.01, 0.03))
        task = range(number, number + 1)
        called, _ = trial.producer.send("each", task)
        delays.append(trial.wait_for_stamps(task)[0] - called)
    return 1000 * statistics.median(delays)


def paced_pickup_ms(trial, count, period=0.03):
    """The same with a task every 30 ms, whether or not the last has started."""
    start_idle_worker(trial)
    began, calls = time.monotonic(), []
    for number in range(1, count + 1):
        time.sleep(max(began + number * period - time.monotonic(), 0))
        calls.append(trial.producer.send("each", range(number, number + 1))[0])
    starts = trial.wait_for_stamps(range(1, count + 1))
    return 1000 * statistics.median(map(operator.sub, starts, calls))


def fill_history(trial, count, age=0):
    """Completed tasks from before, one in a hundred of them failed, written straight in."""
    trial.connection.execute(
        """
        INSERT INTO leveret_history (
            id, created_at, scheduled_at, started_at, completed_at, run_seconds, priority,
            attempts, max_attempts, status, queue_name, task_name, module_path, args, kwargs,
            result, error
        )
        SELECT
            lpad(to_hex(n), 32, '0')::uuid, at, at, at, at, 0.01, 0, 1, 3,
            CASE WHEN mod(n, 100) = 0 THEN 'failed' ELSE 'completed' END, 'default', 'old.task',
            'old', '[' || n || ']', '{}', 'null', CASE WHEN mod(n, 100) = 0 THEN 'OSError: no' END
        FROM generate_series(1, %(count)s) AS n,
            LATERAL (SELECT %(newest)s - (%(count)s - n) * 0.05 AS at) AS moment
        """,
        {"count": count, "newest": time.time() - age},
    )
    trial.connection.execute("VACUUM leveret_history")
