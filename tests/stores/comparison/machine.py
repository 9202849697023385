"""The operations that Hypothesis chooses among."""

from unittest.mock import patch

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.stores.comparison import calls
from tests.stores.comparison.calls import DAYS, HOURS, LATER, QUEUES, SOON, WORKERS, rarely
from tests.stores.comparison.lockstep import stores

STEPS = 30


def any_of(*values):
    return st.sampled_from(values)


def among(attribute):
    """One of those that the machine lists under this name, the latest being the simplest."""
    return st.runner().flatmap(lambda machine: st.sampled_from(getattr(machine, attribute)[::-1]))


def given_some(attribute):
    return precondition(lambda machine: getattr(machine, attribute))


def some(strategy):
    return st.lists(strategy, min_size=1, max_size=3)


workers = any_of("w1", "w1", "w1", "w2")
queues = any_of(None, None, None, *([name] for name in QUEUES))
holders = any_of("h1", "h2")
subjects = among("tasks") | among("next_tasks") | calls.names
ends = any_of(
    ("complete",),
    ("complete",),
    ("fail",),  # for good
    ("fail", 0.0),
    ("fail", SOON),
    ("snooze", 0.0, '"first"'),
    ("snooze", SOON),
    ("snooze until", 0.5, '"second"'),
    ("suspend", HOURS),
    ("crash",),
    ("hand back",),
    ("cancel",),
)
job_options = any_of({}, {"priority": 5}, {"job_id": 1}, {"delay": SOON}, {"channel": "other"})
job_uses = any_of(
    ("complete", ()),
    ("progress", (1,)),
    ("error", ("no",)),
    ("release", ()),
    ("release", (SOON, "state", False)),
)


class Machine(RuleBasedStateMachine):
    def __init__(self, lockstep):
        super().__init__()
        self.lockstep = lockstep
        self.tasks = []  # every id given out, even if its task is gone or was a duplicate
        self.jobs = []
        self.claims = []  # each a task and a number, as in `taken_jobs`; some have gone stale
        self.taken_jobs = []
        self.records = {}

    def teardown(self):
        self.lockstep.close()

    def play(self, operation, *args):
        answer = self.lockstep.play(operation, *args)
        self.records = self.lockstep.ask("look", self.tasks)["tasks"]
        return answer

    @property
    def next_tasks(self):
        return [f"t{len(self.tasks) + 1}"]

    @property
    def ended(self):
        return [task for task in self.tasks if self.records.get(task, {}).get("completed_at")]

    @property
    def held(self):
        """The claims that still hold."""
        latest = dict(self.claims).items()
        return [(t, n) for t, n in latest if self.records.get(t, {}).get("stage") == "running"]

    def new_task(self):
        self.tasks += self.next_tasks
        return self.tasks[-1]

    def new_number(self):
        return len(self.lockstep.history) + 1

    @initialize(data=st.data(), batch=some(calls.calls))
    def begin(self, data, batch):
        self.draw = data.draw
        self.enqueue(batch)

    @invariant()
    def tasks_keep_running(self):
        """Hypothesis leaves most rules out of each example, and all of them need this one."""
        stages = {record["stage"] for record in self.records.values()}
        if not self.draw(st.booleans()):
            return
        if stages & {"queued", "unresolved"}:
            self.work(self.draw(some(ends)))
        else:
            self.enqueue([self.draw(calls.calls)])

    # Producers

    @rule(batch=some(calls.calls))
    def enqueue(self, batch):
        self.play("enqueue", {self.new_task(): call for call in batch})

    @rule(earlier=among("tasks"), args=calls.arguments, options=calls.options)
    def enqueue_another(self, earlier, args, options):
        name = self.records.get(earlier, {}).get("task_name")
        self.enqueue([calls.Call(name if name in calls.TASKS else "plain", args, options)])

    @rule(call=calls.calls_by_name)
    def enqueue_by_name(self, call):
        self.enqueue([call])

    @rule(call=calls.calls | calls.calls_by_name, parents=some(among("tasks")))
    def enqueue_dependent(self, call, parents):
        task = self.new_task()
        edges = [(parent, task, "order") for parent in dict.fromkeys(parents)]
        self.play("enqueue", {task: call}, [] if call.has("debounce") else edges)

    @rule(steps=calls.workflows())
    def enqueue_workflow(self, steps):
        batch = {self.new_task(): call for call, _ in steps}
        tasks = list(batch)
        edges = [
            (tasks[parent], task, kind)
            for task, (_, parents) in zip(tasks, steps, strict=True)
            for kind, parent in parents
        ]
        self.play("enqueue", batch, edges)

    # Workers

    @rule(worker=workers, limit=any_of(1, 2, 10), free=any_of(10, 10, 1), queues=queues)
    def claim(self, worker, limit, free, queues):
        number = self.new_number()
        answer = self.play("claim", number, worker, limit, min(free, limit), queues)
        self.claims += [(claim["id"], number) for claim in answer["claims"]]

    @given_some("held")
    @rule(runs=some(st.tuples(among("held"), ends)))
    def settle(self, runs):
        one_a_task = {task: (task, number, end) for (task, number), end in runs}
        self.play("settle", list(one_a_task.values()))

    def work(self, runs):
        before = len(self.claims)
        self.claim("w1", len(runs), len(runs), None)
        if taken := self.claims[before:]:
            self.settle(zip(taken, runs, strict=False))

    @given_some("claims")
    @rule(claim=among("claims"), end=ends)
    def settle_late(self, claim, end):
        self.settle([(claim, end)])

    @given_some("claims")
    @rule(claim=among("claims"), count=any_of(1, 2))
    def progress(self, claim, count):
        self.play("progress", *claim, count)

    @rule(worker=workers, lease=any_of(0.5, 0, HOURS), observed=any_of(DAYS, 0.25))
    def lose_worker(self, worker, lease, observed):
        self.play("heartbeat", worker, lease)
        self.play("rescue", observed)

    @rule(name=calls.names)
    def publish(self, name):
        self.play("publish", name)

    # Steps

    @given_some("claims")
    @rule(claim=among("claims"), name=any_of("a", "bb"))
    def checkpoint(self, claim, name):
        self.play("checkpoint", *claim, name)

    @rule(task=among("tasks"), key=any_of(None, "k"))
    def send(self, task, key):
        self.play("send", task, self.new_number(), key)

    @given_some("ended")
    @rule(task=among("ended"))
    def requeue_from_a_step(self, task):
        self.play("requeue", [task], "a")

    # Batches and schedules

    @rule(count=any_of(1, 2, 4), options=any_of({}, {"concurrency": 1}), runs=some(ends))
    def batch(self, count, options, runs):
        self.enqueue([calls.Call("batched", (n,), options) for n in range(count)])
        number = self.new_number()
        taken = [(claim["id"], number) for claim in self.play("claim_a_batch", number)]
        self.claims += taken
        self.settle(zip(taken, runs, strict=False))

    @rule(name=any_of("s1", "s2"), how=any_of(5, 5, 60, "pause", "resume", "remove"))
    def schedule(self, name, how):
        self.play("change_schedule", name, how)
        self.play("tick", [self.new_task(), self.new_task()])

    # Operators

    @rule(tasks=some(among("tasks")), running=any_of(True, True, False))
    def cancel(self, tasks, running):
        self.play("cancel", tasks, running)

    @given_some("ended")
    @rule(tasks=some(rarely(among("tasks"), among("ended"))))
    def requeue(self, tasks):
        self.play("requeue", tasks)

    @given_some("ended")
    @rule(tasks=some(rarely(among("tasks"), among("ended"))))
    def delete(self, tasks):
        self.play("delete", tasks)

    @rule(subject=subjects, seconds=any_of(None, None, SOON, HOURS), once=st.booleans())
    def revoke(self, subject, seconds, once):
        self.play("revoke", subject, seconds, once)

    @rule(subject=subjects)
    def restore(self, subject):
        self.play("restore", subject)

    @rule(queue_name=any_of(*QUEUES, "pull:default/default"), paused=st.booleans())
    def pause(self, queue_name, paused):
        self.play("pause", queue_name, paused)

    @rule(worker=any_of(*WORKERS), queues=queues)
    def survey(self, worker, queues):
        self.play("survey", list(self.tasks))
        self.play("has_work", worker, queues)

    # Time and maintenance

    @rule(seconds=any_of(60, 60, 7200, 200_000))
    def wait(self, seconds):
        self.lockstep.wait(seconds)

    @rule()
    def expire(self):
        self.play("expire")

    @rule(age=any_of(0.5, LATER, DAYS), failed_age=any_of(0.5, DAYS))
    def prune(self, age, failed_age):
        self.play("prune", age, failed_age)

    # Locks

    @rule(holder=holders, lease=any_of(SOON, HOURS, None), release=any_of("h1", "h2", None, False))
    def lock(self, holder, lease, release):
        if release is not False:
            self.play("release_lock", release)
        if lease:
            self.play("acquire_lock", holder, lease)
        elif self.claims:
            self.play("acquire_lock_in_task", holder, *self.claims[-1])
        self.play("is_locked")

    # Pull queues

    @rule(depends_on=st.lists(among("tasks"), max_size=1), options=job_options)
    def put_job(self, depends_on, options):
        self.jobs.append(self.new_task())
        self.play("put_job", self.jobs[-1], depends_on, options)

    @given_some("jobs")
    @rule(job=rarely(among("jobs"), st.none()), uses=st.lists(job_uses, max_size=1))
    def take_job(self, job, uses):
        number = self.new_number()
        if taken := self.play("take_job", number, job):
            self.taken_jobs.append((taken["_id"], number))
            for use in uses:
                self.use_job(self.taken_jobs[-1], use)

    @given_some("taken_jobs")
    @rule(job=among("taken_jobs"), use=job_uses)
    def use_job(self, job, use):
        self.play("use_job", *job, *use)

    @given_some("jobs")
    @rule(method=any_of("repair", "drop_max_attempts", "clear"))
    def tend_jobs(self, method):
        self.play("tend_jobs", method)


def compare(urls, *, examples, random_seed, shrink):
    """Raises `Disagreement`. Finding the shortest example of it can take minutes."""
    chosen = settings(
        max_examples=examples,
        stateful_step_count=STEPS,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    # Hypothesis mixes in the constants of whatever is imported, and a seed would then mean nothing.
    no_constants = patch.object(providers, "_get_local_constants", providers.Constants)
    with stores(urls) as start, no_constants:
        providers.CONSTANTS_CACHE.cache.clear()
        run_state_machine_as_test(seed(random_seed)(lambda: Machine(start())), settings=chosen)
