"""Holds the tasks' own log and the store's records against what Leveret promises."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from leveret.core.outcomes import MAX_CRASHES

# Between a task's last line and the storing of its outcome, a fault still causes a rerun.
UNSETTLED_FOR = 3.0
# After one, a task has a process to itself unless eight others do. After two, always.
MOST_RESTARTS = 2


class Fault(NamedTuple):
    kind: str
    worker: int | None  # None for the database
    began: float
    ended: float


@dataclass
class Run:
    claim: tuple[int, ...]
    worker: int
    kind: str
    key: str
    began: float
    ended: float | None = None
    has_failed: bool = False


@dataclass
class Evidence:
    acknowledged: set[str] = field(default_factory=set)
    durable: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)
    doomed: set[str] = field(default_factory=set)  # these fail every attempt
    edges: list[tuple[str, str]] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


def parse(lines):
    runs, open_runs = defaultdict(list), {}
    for line in lines:
        event, moment, task_id, claim, worker, process, kind, key = line.split()
        if event == "start":
            run = Run(tuple(map(int, claim.split("."))), int(worker), kind, key, float(moment))
            runs[task_id].append(open_runs.setdefault((task_id, process), run))
        else:
            run = open_runs.pop((task_id, process))
            run.ended, run.has_failed = float(moment), event == "fail"
    return runs


def violations(app, evidence, lines, records):
    runs = parse(line for line in lines if not line.startswith(("step", "batch")))
    return [
        *_steps(evidence, [line.split() for line in lines if line.startswith("step")], records),
        *_batches(app, evidence, lines, records),
        *_final_states(evidence, runs, records),
        *_reruns(evidence, runs, records),
        *_order(evidence, runs),
        *_limits(app, evidence, runs),
    ]


def _final_states(evidence, runs, records):
    found = defaultdict(list)
    for record in records:
        found[record.id].append(record)
    stopped = {record.id for record in records if record.status != "completed"}
    skipped = {child for parent, child in evidence.edges if parent in stopped}
    for task_id in evidence.acknowledged:
        if len(found[task_id]) != 1:
            yield f"{task_id} has {len(found[task_id])} records"
            continue
        [record] = found[task_id]
        fails = task_id in evidence.doomed or record.crashes == MAX_CRASHES
        expected = "cancelled" if task_id in skipped else "failed" if fails else "completed"
        if record.status != expected:
            yield f"{task_id} is {record.status}, not {expected}: {record.error}"
        elif expected == "completed":
            stored = tuple(map(int, json.loads(record.result).split(".")))
            finished = {run.claim for run in runs[task_id] if run.ended and not run.has_failed}
            if stored not in finished or stored != max(run.claim for run in runs[task_id]):
                yield f"{task_id} kept the result of run {stored}, which was not its last"


def _reruns(evidence, runs, records):
    restarts = Counter({r.id: (r.failures or "").count("Restarted:") for r in records})
    for task_id, count in restarts.items():
        if count > MOST_RESTARTS:
            yield f"{task_id} was restarted {count} times to stop other tasks"
    for task_id, its_runs in runs.items():
        for first, second in pairwise(sorted(its_runs, key=lambda run: run.began)):
            if first.has_failed and second.claim > first.claim:
                continue
            if restarts[task_id] or first.kind == "overrunning":
                restarts[task_id] = max(restarts[task_id] - 1, 0)
                continue
            # Any outage may cost a worker its lease, and with that its permits.
            if not any(
                (fault.worker in (first.worker, second.worker) or first.kind == "keyed")
                and fault.began <= second.began
                and first.began <= fault.ended + UNSETTLED_FOR
                for fault in evidence.faults
            ):
                yield f"{task_id} ran again with no fault or failure: {first}, then {second}"


def _steps(evidence, lines, records):
    seen = defaultdict(lambda: defaultdict(list))
    for _, moment, task_id, kind, key in lines:
        seen[task_id][kind].append((float(moment), key))
    for record in (each for each in records if each.id in evidence.durable):
        if record.status != "completed":
            yield f"the durable {record.id} is {record.status}: {record.error}"
            continue
        first, event, children, _ = json.loads(record.result)
        its = seen[record.id]
        if event != record.id or sorted(children) != sorted({key for _, key in its["child"]}):
            yield f"{record.id} got the event {event}, and {children} of {its['child']}"
        # A frozen worker may repeat a step when it wakes, but a run that goes on may not.
        frozen = [f for f in evidence.faults if f.kind == "freeze worker"]
        again = [at for at, _ in its["first"] if at > first]
        if [at for at in again if not any(f.began < at < f.ended + 1 for f in frozen)]:
            yield f"{record.id} ran a finished step again"
        if len({key for _, key in its["first"]}) != 1:
            yield f"{record.id} had several keys for one step"


def _batches(app, evidence, lines, records):
    if larger := [line for line in lines if line.startswith("batch") and int(line[6:]) > app.BATCH]:
        yield f"there was a {larger[0]}"
    for record in (each for each in records if each.id in evidence.items):
        if record.result != str(-json.loads(record.args)[0]):
            yield f"the item {record.id} is {record.status}, with {record.result} for {record.args}"


def uneven_ticks(records, every):
    times = sorted(json.loads(record.extras)["tick"][1] for record in records)
    for earlier, later in pairwise(times):
        if abs(later - earlier - every) > 0.001:
            yield f"an edited schedule ticked at {earlier}, and then at {later}"


def _order(evidence, runs):
    for parent, child in evidence.edges:
        ends = [run.ended for run in runs[parent] if run.ended and not run.has_failed]
        if runs[child] and not (ends and min(ends) < min(run.began for run in runs[child])):
            yield f"{child} started before its parent {parent} had finished"


def _limits(app, evidence, runs):
    def was_live(run):
        return not any(
            fault.kind == "freeze worker"
            and fault.worker == run.worker
            and fault.began <= (run.ended or run.began)
            and run.began <= fault.ended + 1
            for fault in evidence.faults
        )

    live = [run for its_runs in runs.values() for run in its_runs if run.kind != "plain"]
    live = sorted(filter(was_live, live), key=lambda run: run.began)
    running = defaultdict(list)
    for run in (run for run in live if run.kind == "keyed"):
        running[run.key] = [each for each in running[run.key] if (each.ended or 0) > run.began]
        running[run.key].append(run)
        if len(running[run.key]) > app.CONCURRENCY:
            yield f"key {run.key} had {len(running[run.key])} runs at once: {running[run.key]}"
    starts = [run.began for run in live if run.kind == "rated"]
    for first, last in zip(starts, starts[app.RATE :], strict=False):
        if last - first < 1:
            yield f"{app.RATE + 1} starts came within {last - first:.3f} s"
