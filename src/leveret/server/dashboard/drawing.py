"""Geometry for the charts and for a workflow's graph. The templates turn it into SVG."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from leveret.admin.service import Workflow
from leveret.core.graph import ERROR
from leveret.core.records import TaskRecord

NODE_WIDTH, NODE_HEIGHT = 190, 46
_ACROSS, _DOWN, _MARGIN = NODE_WIDTH + 60, NODE_HEIGHT + 14, 4


class Bar(NamedTuple):
    at: float
    tasks: int
    height: float  # out of 100


class Chart(NamedTuple):
    bars: list[Bar]
    top: int
    total: int
    step: float


class Node(NamedTuple):
    record: TaskRecord
    x: float
    y: float


class Graph(NamedTuple):
    nodes: list[Node]
    links: list[tuple[str, bool]]  # a path, and whether it leads to an error handler
    width: float
    height: float
    complete: bool


def chart(times: Sequence[float], counts: Sequence[int]) -> Chart:
    most = max(*counts, 2)
    unit = 10 ** math.floor(math.log10(most))
    top = next(unit * n for n in (2, 4, 6, 8, 10) if unit * n >= most)
    bars = [Bar(at, n, round(100 * n / top, 1)) for at, n in zip(times, counts, strict=True)]
    return Chart(bars, top, sum(counts), times[1] - times[0])


def graph(workflow: Workflow) -> Graph:
    """Left to right: each task stands one column after the last of its parents."""
    parents: dict[str, list[str]] = {record.id: [] for record in workflow.records}
    for edge in workflow.edges:
        parents[edge.child_id].append(edge.parent_id)
    depth: dict[str, int] = {}
    for task_id in TopologicalSorter(parents).static_order():
        depth[task_id] = max((depth[parent] + 1 for parent in parents[task_id]), default=0)
    columns: dict[int, list[TaskRecord]] = defaultdict(list)
    for record in workflow.records:
        columns[depth[record.id]].append(record)
    tallest = max(map(len, columns.values()))
    nodes = {
        record.id: Node(
            record, _MARGIN + column * _ACROSS, _MARGIN + (row + (tallest - len(tasks)) / 2) * _DOWN
        )
        for column, tasks in sorted(columns.items())
        for row, record in enumerate(tasks)
    }
    # A handler watches every step; drawing only the nearest keeps the picture readable.
    links = [
        (_curve(nodes[parent], nodes[child]), kind == ERROR)
        for parent, child, kind, _ in workflow.edges
        if kind != ERROR or depth[child] == depth[parent] + 1
    ]
    width = (len(columns) - 1) * _ACROSS + NODE_WIDTH + 2 * _MARGIN
    height = (tallest - 1) * _DOWN + NODE_HEIGHT + 2 * _MARGIN
    return Graph(list(nodes.values()), links, width, height, workflow.complete)


def _curve(parent: Node, child: Node) -> str:
    start, y1, y2 = parent.x + NODE_WIDTH, parent.y + NODE_HEIGHT / 2, child.y + NODE_HEIGHT / 2
    middle = (start + child.x) / 2
    return f"M{start} {y1}C{middle} {y1} {middle} {y2} {child.x} {y2}"
