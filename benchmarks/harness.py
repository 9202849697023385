"""The servers of one benchmark run, and a fresh trial on them for each measurement."""

import tempfile
import traceback
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from benchmarks.trial import Trial
from tests.support import releases
from tests.support.mongod import Mongod
from tests.support.postgres import Postgres
from tests.support.programs import find_program
from tests.support.servers import Server


class Redis(Server):
    def __init__(self):
        self.program = find_program("redis-server")
        super().__init__()

    def command(self):
        return [self.program, "--bind", self.host, "--port", str(self.port)]

    def url(self):
        return f"redis://{self.host}:{self.port}/0"


class Bench(ExitStack):
    def __init__(self, quick):
        super().__init__()
        self.quick = quick
        self.problems = []

    def size(self, full, quick=None):
        """`full` tasks or seconds, or far fewer in a quick run."""
        return (quick or max(full // 50, 5)) if self.quick else full

    @cached_property
    def postgres(self):
        # The one change to its defaults: room for a hundred producers.
        return self.enter_context(Postgres(durable=True, settings={"max_connections": 150}))

    @cached_property
    def first_release(self):
        """The folder that has Leveret 1.0, and the environment in which a process imports it."""
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="leveret-bench-")))
        return folder, releases.install(releases.FIRST_RELEASE, folder, "benchmarks/apps/floor.py")

    @contextmanager
    def trial(self, system):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leveret-bench-")))
            if system.store == "sqlite":
                server, url = None, f"sqlite:///{folder / 'queue.db'}"
            elif system.store == "postgres":
                server, url = self.postgres, stack.enter_context(self.postgres.database())
            else:
                server = Redis() if system.store == "redis" else Mongod(cache_gb=2)
                url = stack.enter_context(server).url()
            yield stack.enter_context(Trial(system, server, url, folder))

    def measure(self, system, procedure, *arguments, **options):
        """What `procedure` finds in a trial of its own."""
        with self.trial(system) as trial:
            return procedure(trial, *arguments, **options)

    @contextmanager
    def surviving(self, what):
        """Record a failure and go on, so that one broken peer does not cost the whole run."""
        try:
            yield
        except Exception as error:
            self.problems.append(f"{what}: {type(error).__name__}: {error}")
            traceback.print_exc()
