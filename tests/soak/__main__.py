import argparse
import io
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest

from tests.soak.chaos import Soak
from tests.stores.comparison.lockstep import Disagreement
from tests.stores.comparison.machine import compare
from tests.support.mongod import Mongod
from tests.support.postgres import Postgres
from tests.support.project import Project

SERVERS = {"sqlite": None, "postgres": lambda: Postgres(durable=True), "mongodb": Mongod}


def soak(store, options):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leveret-soak-")))
        server = SERVERS[store] and stack.enter_context(SERVERS[store]())
        url = server.url() if server else f"sqlite:///{folder / 'soak.db'}"
        project = Project(folder, url, stack.enter_context(pytest.MonkeyPatch.context()))
        began, logs, found = time.monotonic(), io.StringIO(), None
        try:
            run = Soak(project, server, options.seed)
            found = run.run(options.tasks, options.rounds)
        finally:
            with redirect_stdout(logs):
                project.close()
            if found != []:
                print(logs.getvalue()[-20_000:])
        runs = len(project.journal.lines("start"))
    for violation in found[:50]:
        print(violation)
    print(
        f"{store}: {len(run.evidence.acknowledged):,} tasks, {runs:,} runs, {5 * options.rounds} "
        f"faults, {time.monotonic() - began:.0f} s, {len(found)} violations (seed {options.seed})",
        flush=True,
    )
    return found


def comparison(options):
    began, found = time.monotonic(), []
    with Postgres() as postgres, Mongod() as mongod, tempfile.TemporaryDirectory() as folder:
        sqlite_url = f"sqlite:///{folder}/comparison.db"
        urls = {"sqlite": sqlite_url, "postgres": postgres.url(), "mongodb": mongod.url()}
        try:
            compare(urls, examples=options.examples, random_seed=options.seed, shrink=True)
        except Disagreement as disagreement:
            print(disagreement)
            found.append(disagreement)
    verdict = "the stores differ" if found else f"the stores agree on {options.examples:,} examples"
    print(f"comparison: {verdict}, {time.monotonic() - began:.0f} s (seed {options.seed})")
    return found


PARTS = [*SERVERS, "comparison"]

parser = argparse.ArgumentParser(prog="python -m tests.soak")
parser.add_argument(
    "--only", "--store", choices=PARTS, action="append", help="default: all, in this order"
)
parser.add_argument("--tasks", type=int, default=100_000)
parser.add_argument("--rounds", type=int, default=5, help="each has five kinds of fault")
parser.add_argument("--examples", type=int, default=500, help="for the comparison of the stores")
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()
results = [
    soak(part, arguments) if part in SERVERS else comparison(arguments)
    for part in arguments.only or PARTS
]
sys.exit(any(results))
