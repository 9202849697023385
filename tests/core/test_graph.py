import pytest

from leveret.core.graph import AFTER, ERROR, NOT_NEEDED, ORDER, VALUE, ClosedEdge, Parents, arrange


def edge(kind, ending, parent="p", cause=None):
    return ClosedEdge(parent, "child", kind, ending, f"step_{parent}", cause)


def test_a_child_waits_for_its_open_edges():
    parents = Parents(2, [edge(VALUE, "completed"), edge(AFTER, "failed")])
    assert (parents.waiting, parents.obstacle()) == (2, None)


@pytest.mark.parametrize("kind", [VALUE, ORDER])
@pytest.mark.parametrize("ending", ["failed", "cancelled", "expired"])
def test_a_parent_that_does_not_complete_is_named(kind, ending):
    parents = Parents(1, [edge(kind, "failed", "q"), edge(kind, ending)])
    assert parents.obstacle() == f"Not run: the step step_p (p) ended {ending}."


def test_the_first_cause_is_handed_down():
    assert Parents(0, [edge(VALUE, "cancelled", cause="Why.")]).obstacle() == "Why."


@pytest.mark.parametrize(
    ("ending", "runs"),
    [("failed", True), ("expired", True), ("completed", False), ("cancelled", False)],
)
def test_what_triggers_a_handler(ending, runs):
    closed = [edge(ERROR, ending)]
    assert (Parents(1, closed).waiting, Parents(1, closed).obstacle()) == (0 if runs else 1, None)
    assert Parents(0, closed).obstacle() == (None if runs else NOT_NEEDED)


def test_values_are_nested_as_their_groups_were():
    assert arrange([0, [0, 0], [], [[0]]], iter("abcd")) == ["a", ["b", "c"], [], [["d"]]]
    assert arrange(0, iter("a")) == "a"
