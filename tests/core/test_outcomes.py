import pickle

from leveret.core import outcomes
from leveret.core.errors import TaskFailed
from leveret.core.records import Claim

CLAIM = Claim("id", 7, "job", "default", "[]", "{}", 1, 3, 0, 0, 0.0, None, None, None, None)


def fail(attempts, error="ValueError: no", delay_after=lambda attempt: attempt * 10.0):
    claim = CLAIM._replace(attempts=attempts)
    return outcomes.after_failure(claim, error, f"Trace of {error}", 0.5, delay_after)


def test_a_failure_is_retried_until_the_attempts_run_out():
    assert [(each.status, each.delay) for each in map(fail, (1, 2, 3))] == [
        ("pending", 10),
        ("pending", 20),
        ("failed", None),
    ]
    assert fail(1, delay_after=None).status == "failed"


def test_a_crash_spends_no_attempt_but_the_fifth_ends_the_task():
    crashes = [outcomes.after_crash(CLAIM._replace(crashes=n), "SIGSEGV.") for n in range(5)]
    assert [each.status for each in crashes] == ["pending"] * 4 + ["failed"]
    assert all(each.crashed for each in crashes)
    assert crashes[-1].error == "Crashed: SIGSEGV. It crashed 5 times."


def test_any_error_text_can_be_stored():
    outcome = fail(3, "start \x00\ud800\n\u2028" + "x" * 10**6 + " end")
    for text in (outcome.error, outcome.failure):
        assert "\x00" not in text
        assert len(text.encode()) < 50_000
    assert outcome.error.startswith(r"start \x00\ud800")
    assert outcome.error.endswith(" end")
    assert [line["error"] for line in outcomes.load_failures(outcome.failure)] == [outcome.error]


def test_a_failed_task_shows_the_traceback_of_the_error_that_ended_it():
    failures = fail(1, "first").failure + fail(2, "second").failure
    failed = outcomes.as_task_failed("id", "failed", "second", failures)
    assert failed == TaskFailed("second", "failed", "Trace of second", "id")
    assert pickle.loads(pickle.dumps(failed)).traceback == "Trace of second"
    assert outcomes.as_task_failed("id", "cancelled", "On request.", failures).traceback is None


def test_the_record_of_failures_keeps_the_first_and_the_latest():
    failures = None
    for attempt in range(1, 601):
        failures = outcomes.add_failure(failures, fail(attempt).failure)
    assert [each["attempt"] for each in outcomes.load_failures(failures)] == [1, *range(502, 601)]


def test_an_unwritable_outcome_becomes_a_plain_failure():
    outcome = outcomes.unwritable(outcomes.completed(CLAIM.key, "42", 0.5), "no é\x00")
    assert (outcome.status, outcome.result, outcome.token) == ("failed", None, 7)
    assert outcome.error.endswith(r"no \xe9\x00")


def test_any_exception_can_be_described():
    class Mute(Exception):
        def __str__(self):
            raise RuntimeError

    assert outcomes.describe(ValueError("no")) == ("ValueError: no", "ValueError: no\n")
    assert outcomes.describe(KeyboardInterrupt())[0] == "KeyboardInterrupt"
    assert outcomes.describe(Mute())[0].startswith("Mute")
