"""The app under comparison, and calls of its tasks, as plain data.

The clock moves in whole seconds and every duration ends in a half, so no rule is ever asked about
the very instant of a deadline.
"""

from typing import NamedTuple

from hypothesis import strategies as st

SOON, LATER, HOURS, DAYS = 6.5, 30.5, 7200.5, 200_000.5

# Each takes `key` and `value`, and has these options.
TASKS = {
    "plain": {},
    "unique": {"unique": "{key}"},
    "debounced": {"unique": "{key}", "debounce": 0.5},
    "limited": {"concurrency": 1},
}
WORKERS = {"w1": list(TASKS), "w2": ["plain", "limited"]}  # the tasks that each knows
QUEUES = ["default", "mail"]
OPTIONS = [
    {"priority": 5},
    {"priority": -5},
    {"queue_name": "mail"},
    {"max_attempts": 1},
    {"retry_delay": 1, "timeout": 5},
    {"delay": SOON},
    {"delay": HOURS},
    {"scheduled_at": -LATER},  # from now
    {"scheduled_at": LATER},
    {"ttl_seconds": 0.5},
    {"ttl_seconds": LATER},
    {"unique": True},
    {"unique": "{key}", "debounce": 0.5},
    {"unique": "{key}", "debounce": SOON},
    {"concurrency": 1},
    {"concurrency": 2, "concurrency_key": "{key}"},
    {"concurrency": 1, "limit_group": "shared"},
    {"fair_key": "{value}"},
    {"fair_key": "{key}", "fair_weight": 2},
    {"rate_limit": "1/s"},
    {"rate_limit": "1/m"},
    {"rate_limit": "2/m", "rate_key": "{key}"},
]


class Call(NamedTuple):
    name: str
    args: tuple
    options: dict
    by_name: bool = False  # as a program without the task's code enqueues it

    def has(self, option):
        return option in TASKS.get(self.name, {}) | self.options


def _merge(parts):
    options = {name: value for part in parts for name, value in part.items()}
    if "delay" in options:
        options.pop("scheduled_at", None)
    return options


def rarely(rare, usual):
    return st.sampled_from([usual, usual, usual, rare]).flatmap(lambda strategy: strategy)


names = st.sampled_from(list(TASKS))
options = st.lists(st.sampled_from(OPTIONS), max_size=2).map(_merge)
# Few enough that calls often share a key.
arguments = st.sampled_from([(1, "a"), (1, "b"), (1, "c"), (2, "a")])
calls = st.builds(Call, names, arguments, options)
# Nothing checks these arguments until a worker knows the name.
calls_by_name = st.builds(Call, names, rarely(st.just(()), arguments), options, st.just(True))


@st.composite
def workflows(draw):
    """Calls, each with its edges: the kind, and the place of an earlier call."""
    steps = [(draw(calls), [])]
    for place in range(1, draw(st.integers(2, 4))):
        call = draw(calls)
        parents = draw(st.lists(st.integers(0, place - 1), max_size=2, unique=True))
        kinds = draw(st.sampled_from([["value"], ["value", "order", "after"], ["error"]]))
        if parents and call.has("unique"):  # Only a first step may be.
            rest = {k: v for k, v in call.options.items() if k not in ("unique", "debounce")}
            call = Call("plain", call.args, rest)
        steps.append((call, [(draw(st.sampled_from(kinds)), parent) for parent in parents]))
    return steps
