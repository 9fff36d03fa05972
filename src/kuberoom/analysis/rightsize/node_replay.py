"""Packing pods onto nodes by their requests, and replaying what they then used."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kuberoom.analysis.rightsize.settings import RESOURCES
from kuberoom.analysis.rightsize.statistics import Array, Samples, Trace, highest_by
from kuberoom.model.cluster import Node
from kuberoom.model.resources import Resources
from kuberoom.quantity import GI, divide_up

STEP = 300
ASSUMED_NODE = Resources(memory=64 * GI)

_MOST_ORDERS, _MOST_PLACEMENTS = 100, 25_000

Use = NDArray[np.float32]
"""Millicores and bytes, by pod, resource and step. It is zero where there was no sample."""


class NodeScore(NamedTuple):
    """Means over the orders. A share is of node time, and None for a resource of no known size."""

    nodes: float
    cpu_time_over: float | None
    memory_time_over: float | None


def usual_size(nodes: Iterable[Node]) -> Resources | None:
    """The allocatable of the nodes that together hold the most memory."""
    sizes = Counter(node.allocatable.only(*RESOURCES, "pods") for node in nodes if node.schedulable)
    known = (size for size in sizes if size.memory)
    return max(known, key=lambda size: size.memory * sizes[size], default=None)


def use_of_replicas(trace: Trace, start: float, seconds: int) -> Use:
    """One row for each pod that ran at once: at each step the busiest pod is in the first.

    So a pod and its successor share a row, and replicas keep the moments at which they peaked.
    """
    steps = divide_up(seconds, STEP)
    ranked = [_ranked(trace.of(resource), start, steps) for resource in RESOURCES]
    use = np.zeros((max(map(len, ranked)), len(RESOURCES), steps), np.float32)
    for index, rows in enumerate(ranked):
        use[: len(rows), index] = rows
    return use


def _ranked(series: Sequence[Samples], start: float, steps: int) -> Use:
    rows = np.zeros((len(series), steps), np.float32)
    for row, samples in zip(rows, series, strict=True):
        times, values = samples.between(start, start + steps * STEP)
        places, highest = highest_by((times - start) // STEP, values)
        if len(places):
            # A sample stands for the steps until the next is due.
            due = max(1, round(float(np.median(np.diff(places))))) if len(places) > 1 else 1
            for late in reversed(range(due)):
                within = places + late < steps
                row[places[within].astype(int) + late] = highest[within]
    rows = -np.sort(-rows, axis=0)
    # A rollout's overlap is no replica, but a Job's pods run only now and then.
    running = np.count_nonzero(rows, axis=0)
    usual = int(np.percentile(running[running > 0], 95)) if running.any() else 1
    kept = rows[:usual].copy()
    kept[-1:] += rows[usual:].sum(axis=0)
    return kept


def replay(requests: Array, use: Use, size: Resources) -> NodeScore:
    """First fit, in seeded random orders. `requests` has a row for each pod of `use`."""
    capacity = np.array([size.amount(name) or np.inf for name in (*RESOURCES, "pods")], float)
    wanted = np.column_stack([requests, np.ones(len(requests))])
    orders = min(_MOST_ORDERS, divide_up(_MOST_PLACEMENTS, len(requests)))
    random, nodes, watched, over = np.random.default_rng(0), 0, 0, np.zeros(len(RESOURCES))
    for _ in range(orders):
        for pods in _first_fit(wanted, capacity, random.permutation(len(requests)).tolist()):
            load = use[pods].sum(axis=0)
            nodes += 1
            watched += int(np.count_nonzero(load.any(axis=0)))
            over += np.count_nonzero(load > capacity[: len(RESOURCES), None], axis=1)
    cpu, memory = (
        round(float(count) / max(watched, 1), 6) if size.amount(name) else None
        for name, count in zip(RESOURCES, over, strict=True)
    )
    return NodeScore(round(nodes / orders, 2), cpu, memory)


def _first_fit(wanted: Array, capacity: Array, order: Iterable[int]) -> list[list[int]]:
    """The pods of each node. One that is larger than a node gets a node to itself."""
    free = np.tile(capacity, (len(wanted), 1))
    nodes: list[list[int]] = []
    for pod in order:
        fits = (free[: len(nodes)] >= wanted[pod]).all(axis=1).nonzero()[0]
        if len(fits):
            node = int(fits[0])
        else:
            node = len(nodes)
            nodes.append([])
        nodes[node].append(pod)
        free[node] -= wanted[pod]
    return nodes
