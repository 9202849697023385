import pytest

from leveret.core.graph import (
    AFTER,
    ERROR,
    ORDER,
    VALUE,
    Advance,
    ClosedEdge,
    advance,
    arrange,
    waiting_after_requeue,
)


def edge(kind, ending, parent="p"):
    return ClosedEdge(parent, "child", kind, ending, f"step_{parent}")


def test_each_closed_edge_lowers_the_count():
    edges = [edge(VALUE, "completed"), edge(ORDER, "completed", "q"), edge(AFTER, "failed", "r")]
    assert advance(edges, {}) == Advance(closed={"child": 3})


@pytest.mark.parametrize("kind", [VALUE, ORDER])
@pytest.mark.parametrize("ending", ["failed", "cancelled", "expired"])
def test_a_parent_that_does_not_complete_is_named(kind, ending):
    step = advance([edge(kind, ending), edge(kind, "failed", "q")], {})
    assert step.skipped == {"child": f"Not run: the step step_p (p) ended {ending}."}


def test_the_first_cause_is_handed_down():
    assert advance([edge(VALUE, "cancelled")], {"p": "Why."}).skipped == {"child": "Why."}


@pytest.mark.parametrize(
    ("ending", "runs"),
    [("failed", True), ("expired", True), ("completed", False), ("cancelled", False)],
)
def test_what_triggers_a_handler(ending, runs):
    step = advance([edge(ERROR, ending)], {})
    assert ("child" in step.triggered, step.handlers, step.skipped) == (runs, {"child"}, {})


@pytest.mark.parametrize(
    ("edges", "waiting"),
    [
        ([], 0),
        ([(VALUE, "completed"), (VALUE, None), (AFTER, None), (AFTER, "failed")], 2),
        ([(VALUE, None), (ORDER, "failed")], None),
        ([(ERROR, None), (ERROR, "completed")], 1),
        ([(ERROR, None), (ERROR, "failed")], 0),
        ([(ERROR, "completed")], None),
    ],
)
def test_what_a_requeued_task_waits_for(edges, waiting):
    assert waiting_after_requeue(iter(edges)) == waiting


def test_values_are_nested_as_their_groups_were():
    assert arrange([0, [0, 0], [], [[0]]], iter("abcd")) == ["a", ["b", "c"], [], [["d"]]]
    assert arrange(0, iter("a")) == "a"
