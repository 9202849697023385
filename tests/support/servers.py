"""What the throwaway database servers have in common."""

import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import psutil

from tests.support.processes import kill_trees
from tests.support.waiting import PATIENCE, wait_until


def free_port():
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    while True:
        port = 10_000 + secrets.randbelow(22_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


class Server:
    """A server with a port and a folder of its own. `with` starts it, and removes it after.

    A subclass gives `command()`; one that has databases also `create_database()`,
    `drop_database(name)` and `url(name)`.
    """

    stop_signal = signal.SIGTERM
    run_as: ClassVar = {}

    def __init__(self, host="127.0.0.1"):
        self.host = host
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"leveret-{type(self).__name__.lower()}-"))
        self.log = self.folder / "server.log"
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception):
        self.close()

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def is_ready(self):
        return is_listening(self.port, self.host)

    def start(self):
        """Start on the same port and data as before, and wait until it answers."""
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, stdout=log, stderr=log, **self.run_as
            )

        def ready():
            assert self.running, f"The server exited:\n{self.log.read_text()[-3000:]}"
            return self.is_ready()

        wait_until(ready, 2 * PATIENCE, what=f"{type(self).__name__} to start", interval=0.05)

    def stop(self):
        """Shut down cleanly, cutting off the clients."""
        self.process.send_signal(self.stop_signal)
        self.process.wait(PATIENCE)

    def kill(self):
        """`kill -9` all of its processes at once."""
        if self.running:
            kill_trees([psutil.Process(self.process.pid)])
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def crash(self):
        self.kill()
        self.start()

    def close(self):
        self.kill()
        shutil.rmtree(self.folder)

    @contextmanager
    def database(self):
        """The URL of an empty database, which is dropped afterwards."""
        name = f"test_{secrets.token_hex(6)}"
        self.create_database(name)
        try:
            yield self.url(name)
        finally:
            if self.running:
                self.drop_database(name)
