"""A user's project in a temporary folder, with real workers and servers."""

import importlib
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import leveret
from tests.support.journal import Journal
from tests.support.processes import Process
from tests.support.programs import ROOT
from tests.support.servers import free_port, is_listening
from tests.support.waiting import PATIENCE, wait_until

JOURNAL_MODULE = """
    from pathlib import Path

    from tests.support import Journal

    journal = Journal(Path(__file__).with_name("journal.log"))
"""


class Project:
    """The folder is the current one and importable, here and in every process started.

    `env` is added to those processes' environment; a value of None removes a variable.
    """

    def __init__(self, path, url, monkeypatch):
        self.path = path
        self.url = url
        self.env = {
            "LEVERET_DATABASE_URL": url,
            "LEVERET_HEARTBEAT_INTERVAL": "0.5",
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
            "COLUMNS": "200",
        }
        self.processes = []
        self.journal = Journal(path / "journal.log")
        self._modules = []
        self.write("journal.py", JOURNAL_MODULE)
        monkeypatch.chdir(path)
        monkeypatch.syspath_prepend(path)
        monkeypatch.setenv("LEVERET_DATABASE_URL", url)

    def write(self, name, source):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        # Bytecode of a version written within the same second could pass for this one's.
        shutil.rmtree(file.parent / "__pycache__", ignore_errors=True)
        return file

    def load(self, module="tasks"):
        """Import one of the project's modules afresh, in the test's own process."""
        sys.modules.pop(module, None)
        importlib.invalidate_caches()
        self._modules.append(importlib.import_module(module))
        return self._modules[-1]

    def app(self, source, module="tasks"):
        """Write a module and import it. Commands find `tasks` without being given an APP."""
        self.write(f"{module.replace('.', '/')}.py", source)
        return self.load(module)

    def copy_app(self, name):
        """Make one of the modules in tests/apps the project's `tasks`."""
        return self.app((ROOT / "tests" / "apps" / f"{name}.py").read_text())

    def environment(self, env=None):
        merged = {**os.environ, **self.env, **(env or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def python(self, *arguments, env=None, check=True, input="", timeout=2 * PATIENCE):
        """Run Python to its end. `check` fails the test unless it exits with 0."""
        __tracebackhide__ = True
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=self.path,
            env=self.environment(env),
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            timeout=timeout,
        )
        print(f"$ {shlex.join(command)}\n{done.stdout}{done.stderr}")
        assert not (check and done.returncode), f"Exit code {done.returncode}:\n{done.stderr}"
        return done

    def run(self, *arguments, **options):
        """Run a `leveret` command to its end."""
        __tracebackhide__ = True
        return self.python("-m", "leveret", *arguments, **options)

    def spawn(self, *command, env=None):
        """Start any command in the background."""
        self.processes.append(Process(command, cwd=self.path, env=self.environment(env)))
        return self.processes[-1]

    def start(self, *arguments, env=None):
        """Start a `leveret` command in the background."""
        return self.spawn(sys.executable, "-m", "leveret", *arguments, env=env)

    def worker(self, *arguments, env=None, wait=True):
        # Two slots unless told otherwise, since each costs a process.
        worker = self.start("worker", "--concurrency", 2, *arguments, env=env)
        if wait:
            worker.wait_for_line("Worker ready")
        return worker

    def server(self, *arguments, env=None, port=None):
        """Start `leveret server`, and return it, with `url` and `port`, once it listens."""
        port = port or free_port()
        server = self.start("server", *arguments, "--port", port, env=env)
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        wait_until(lambda: is_listening(port) or not server.alive, what="the server to listen")
        assert server.alive, f"The server exited:\n{server}"
        return server

    def freeze_outside_a_write(self, process):
        """A process frozen with SQLite's write lock would stop everyone, which no lease mends."""
        if not self.url.startswith("sqlite"):
            return process.freeze()
        path = self.url.removeprefix("sqlite:///")
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            return process.freeze()

    def close(self):
        for process in self.processes:
            process.close()
            print(process)  # pytest shows it if the test failed
        for name, module in list(sys.modules.items()):
            if self._holds(module):
                self._modules.append(sys.modules.pop(name))
        for module in self._modules:
            for value in list(vars(module).values()):
                if issubclass(type(value), leveret.TaskQueue):
                    leveret.TaskQueue.close(value)

    def _holds(self, module):
        # Not getattr(), which would wake lazy modules.
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if spec is None:
            return False
        if spec.origin is None:  # a package without __init__.py
            return Path(self.path, *spec.name.split(".")).is_dir()
        return spec.origin.startswith(f"{self.path}{os.sep}")
