"""Plays each operation on every store, and stops at the first difference."""

from contextlib import ExitStack, closing, contextmanager

from tests.stores.comparison import adapter
from tests.stores.comparison.databases import KINDS, Clock
from tests.stores.comparison.names import readable

# Between operations. It outlasts whatever a store remembers to save a query.
TICK = 4


class Disagreement(AssertionError):
    pass


@contextmanager
def stores(urls):
    """Gives a function that starts a `Lockstep` on these databases, emptied."""
    clock = Clock()
    with ExitStack() as stack:
        databases = {}
        for kind, url in urls.items():
            adapter.migrate(url)
            databases[kind] = stack.enter_context(closing(KINDS[kind](url)))
        stack.enter_context(adapter.running_on(clock))
        yield lambda: Lockstep(databases, clock)


class Lockstep:
    def __init__(self, databases, clock):
        self._databases = databases.values()
        self._clock = clock
        clock.now = clock.START
        for database in self._databases:
            database.empty()
        # New ones, since what a store has learnt would carry over from one example to the next.
        self._clients = {kind: adapter.Client(each.url, clock) for kind, each in databases.items()}
        self.history = []

    def close(self):
        for client in self._clients.values():
            client.close()

    def wait(self, seconds):
        self.history.append(("wait", seconds))
        self._advance(seconds)

    def play(self, operation, *args):
        """Call a method of each store's `Client`, a tick later. Returns the common answer."""
        self.history.append((operation, *args))
        self._advance(TICK)
        return self.ask(operation, *args)

    def ask(self, operation, *args):
        answers = {}
        for kind, client in self._clients.items():
            try:
                answers[kind] = readable(getattr(client, operation)(*args))
            except adapter.Refusal as error:
                answers[kind] = readable(f"{type(error).__name__}: {error}")
            except Exception as error:
                raise self._failure([f"{operation}: {kind} raised {error!r}"]) from error
        if found := list(differences(operation, answers)):
            raise self._failure(found)
        return answers[kind]

    def _advance(self, seconds):
        self._clock.now += seconds
        for database in self._databases:
            database.set_time(self._clock.now)

    def _failure(self, lines):
        steps = [f"  {name}({', '.join(map(repr, args))})" for name, *args in self.history]
        return Disagreement("\n".join([*lines, "after:", *steps]))


def differences(path, answers):
    """A line for each of the innermost places where the stores' answers differ."""
    first, *others = values = list(answers.values())
    if all(other == first for other in others):
        return
    if all(isinstance(value, dict) for value in values):
        for key in dict.fromkeys(key for value in values for key in value):
            yield from differences(f"{path}.{key}", {k: v.get(key) for k, v in answers.items()})
    elif all(isinstance(value, list) and len(value) == len(first) for value in values):
        for place in range(len(first)):
            yield from differences(f"{path}.{place}", {k: v[place] for k, v in answers.items()})
    else:
        yield f"{path}: " + ", ".join(f"{kind} {value!r}" for kind, value in answers.items())
