"""Child processes whose output can be waited on, and that never outlive their test."""

import os
import shlex
import signal
import subprocess
import threading
from contextlib import suppress

import psutil

from tests.support.waiting import PATIENCE, wait_until


def is_alive(process):
    """Whether a pid or a psutil process still runs. A zombie that nobody reaps does not."""
    try:
        process = psutil.Process(process) if isinstance(process, int) else process
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_trees(roots):
    """Kill psutil processes with all their descendants, and wait until they are gone."""
    doomed = set()
    waiting = list(roots)
    while waiting:
        process = waiting.pop()
        if process not in doomed:
            with suppress(psutil.NoSuchProcess):
                process.suspend()  # so that it starts no child after we have looked
                doomed.add(process)
                waiting += process.children()
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(is_alive, doomed)), what="killed processes to go")


class Process:
    """A command in a process group of its own. `lines` holds its stdout and stderr."""

    def __init__(self, command, *, cwd=None, env=None):
        self.command = [str(word) for word in command]
        self.lines = []
        self._popen = subprocess.Popen(
            self.command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="backslashreplace",
            start_new_session=True,
        )
        self.pid = self._popen.pid
        self._root = psutil.Process(self.pid)
        self._family = {self._root}
        self._reader = threading.Thread(target=self._collect_output, daemon=True)
        self._reader.start()

    def __str__(self):
        return f"$ {shlex.join(self.command)}  # pid {self.pid}\n{self.output}"

    def _collect_output(self):
        with self._popen.stdout as stream:
            for line in stream:
                self.lines.append(line.rstrip("\n"))

    @property
    def output(self):
        return "\n".join(self.lines)

    @property
    def returncode(self):
        return self._popen.poll()

    @property
    def alive(self):
        return self.returncode is None

    def children(self):
        """Its living descendants, as psutil processes."""
        with suppress(psutil.NoSuchProcess):
            # Remembered, so that close() finds them after their parent has been killed.
            self._family.update(self._root.children(recursive=True))
        return [process for process in self._family - {self._root} if is_alive(process)]

    def wait_for_line(self, text, count=1, timeout=PATIENCE):
        """Return the `count`th line that contains `text`, as soon as it is printed."""
        __tracebackhide__ = True

        def printed():
            more_may_come = self._reader.is_alive()
            matches = [line for line in self.lines if text in line]
            if len(matches) >= count:
                return matches[count - 1]
            assert more_may_come, f"The process ended without printing {text!r}:\n{self}"
            return None

        return wait_until(printed, timeout, what=f"{text!r} from process {self.pid}")

    def signal(self, number):
        self.children()
        self._popen.send_signal(number)

    def signal_group(self, number):
        self.children()
        os.killpg(self.pid, number)

    def wait(self, timeout=PATIENCE):
        """Wait for it to exit, and return its exit code."""
        code = self._popen.wait(timeout)
        self._reader.join(2)  # an orphan may hold the pipe open for ever
        return code

    def stop(self, timeout=PATIENCE):
        """Send SIGTERM, and return the exit code."""
        self.signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self):
        """`kill -9` this process alone."""
        self.children()
        self._popen.kill()
        self._popen.wait(PATIENCE)

    def freeze(self):
        """Suspend it and all its descendants, as a paused machine would."""
        for process in [self._root, *self.children()]:
            with suppress(psutil.NoSuchProcess):
                process.suspend()

    def thaw(self):
        for process in [*self.children(), self._root]:
            with suppress(psutil.NoSuchProcess):
                process.resume()

    def close(self):
        """End it and everything that it started."""
        if "COVERAGE_PROCESS_CONFIG" in os.environ:
            with suppress(subprocess.TimeoutExpired):
                self.stop(timeout=3)  # a killed process saves no coverage data
        kill_trees(self._family)
        self.wait()
