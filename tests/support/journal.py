from pathlib import Path

from tests.support.waiting import PATIENCE, wait_until


class Journal:
    """An append-only file that tasks write lines to, from any process, and tests wait on."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.touch()

    def write(self, *words):
        # One unbuffered append, so that lines from several processes never interleave.
        with self.path.open("ab", buffering=0) as file:
            file.write(f"{' '.join(map(str, words))}\n".encode())

    def lines(self, prefix=""):
        whole_lines = self.path.read_bytes().split(b"\n")[:-1]
        return [line for line in map(bytes.decode, whole_lines) if line.startswith(prefix)]

    def wait_for(self, prefix="", count=1, timeout=PATIENCE):
        """Wait for `count` lines that start with `prefix`, and return all that do."""
        __tracebackhide__ = True
        wait_until(
            lambda: len(self.lines(prefix)) >= count,
            timeout,
            what=f"{count} journal line(s) starting with {prefix!r}",
        )
        return self.lines(prefix)
