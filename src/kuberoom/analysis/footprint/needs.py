"""What a release asks of its users: a ResourceQuota, and the smallest node that holds it all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from kuberoom.analysis.footprint.loads import Loads, UpgradeLoad, as_running
from kuberoom.kube.rules.rollout import least_surge
from kuberoom.model.cluster import Node
from kuberoom.model.pod import PodShape
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts, Resources
from kuberoom.model.workload import Workload
from kuberoom.quantity import in_order
from kuberoom.scenarios.peaks import (
    Load,
    Replicas,
    hook_stages,
    steady_load,
    total_limits,
    total_requests,
)

_QUOTA_LIMITS = ("cpu", "memory")
_MOST_OBSTACLES = 3


class NeededQuota(Record, frozen=True):
    """The `spec.hard` of one namespace, under keys like `requests.cpu`.

    `unstated` are the keys that some container leaves unset, so that a quota would refuse its pod.
    """

    namespace: str
    at_rest: dict[str, int]
    to_upgrade: dict[str, int]
    unstated: tuple[str, ...]


class SmallestNode(Record, frozen=True):
    """Allocatable, with DaemonSets once. `to_upgrade` lets workloads upgrade in turn.

    `obstacles` are the reasons for which no single node will do, whatever its size.
    """

    at_rest: Amounts
    to_upgrade: Amounts
    to_upgrade_at_once: Amounts
    obstacles: tuple[str, ...]


def quotas(profiles: Iterable[Loads]) -> tuple[NeededQuota, ...]:
    """One for each namespace, enough for any of the profiles."""
    parts: dict[str, list[_Part]] = defaultdict(list)
    for loads in profiles:
        namespaces: dict[str, list[Workload]] = defaultdict(list)
        for workload in loads.release.workloads:
            namespaces[workload.key.namespace].append(workload)
        for namespace, workloads in namespaces.items():
            parts[namespace].append(_part(workloads, loads.nodes))
    found = (_quota(namespace, parts[namespace]) for namespace in sorted(parts))
    return tuple(quota for quota in found if quota.to_upgrade["pods"])


class _Need(NamedTuple):
    requests: Resources
    limits: Resources


class _Part(NamedTuple):
    """One profile's workloads in one namespace."""

    workloads: list[Workload]
    at_rest: _Need
    to_upgrade: _Need


def _part(workloads: list[Workload], nodes: Sequence[Node]) -> _Part:
    steady, upgrade = as_running(steady_load(workloads, nodes)), UpgradeLoad.of(workloads, nodes)
    requests, limits = total_requests(steady), total_limits(steady)
    fullest = _Need(requests + upgrade.peak(total_requests), limits + upgrade.peak(total_limits))
    return _Part(workloads, _Need(requests, limits), fullest)


def _quota(namespace: str, parts: list[_Part]) -> NeededQuota:
    # The quota will also meet the pods of Jobs and hooks, and refuse them if they state too little.
    shapes = {workload.pod for part in parts for workload in part.workloads}
    most = Resources.peak(part.to_upgrade.requests for part in parts)
    requested = [name for name in in_order(most.positive()) if name != "pods"]
    limited = [name for name in _QUOTA_LIMITS if all(has_limit(shape, name) for shape in shapes)]

    def hard(needs: list[_Need]) -> dict[str, int]:
        requests = Resources.peak(need.requests for need in needs)
        limits = Resources.peak(need.limits for need in needs)
        return {
            **{f"requests.{name}": requests.amount(name) for name in requested},
            **{f"limits.{name}": limits.amount(name) for name in limited},
            "pods": requests.amount("pods"),
        }

    unstated = tuple(
        f"requests.{name}"
        for name in _QUOTA_LIMITS
        if name in requested and not all(_has_request(shape, name) for shape in shapes)
    )
    at_rest, to_upgrade = [part.at_rest for part in parts], [part.to_upgrade for part in parts]
    return NeededQuota(namespace, hard(at_rest), hard(to_upgrade), unstated)


def has_limit(shape: PodShape, name: str) -> bool:
    everywhere = all(name in container.exact_limits for container in shape.containers)
    return everywhere or name in shape.sizing.exact_pod_limits


def _has_request(shape: PodShape, name: str) -> bool:
    everywhere = all(name in container.exact_requests for container in shape.containers)
    return everywhere or name in shape.sizing.exact_pod_requests


def smallest_node(profiles: Iterable[Loads]) -> SmallestNode:
    """Enough for any of the profiles."""
    resting, in_turn, at_once = [], [], []
    obstacles: dict[str, None] = {}
    for loads in profiles:
        workloads = loads.release.workloads
        steady = steady_load(workloads)
        base = total_requests(as_running(steady))
        resting.append(base)
        in_turn.append(base + Resources.peak(map(total_requests, _steps(workloads, steady))))
        at_once.append(base + UpgradeLoad.of(workloads, ()).peak(total_requests))
        obstacles |= dict.fromkeys(islice(_obstacles(workloads), _MOST_OBSTACLES))
    rest, slow, fast = (Resources.peak(s).amounts("pods") for s in (resting, in_turn, at_once))
    return SmallestNode(rest, slow, fast, tuple(obstacles))


def _steps(workloads: Sequence[Workload], steady: Load) -> Iterator[Load]:
    """What must fit beside steady, one at a time, for an upgrade to finish."""
    before, left = hook_stages(workloads, "pre-upgrade")
    after, _ = hook_stages(workloads, "post-upgrade")
    yield from before
    for hooks in after:
        yield [*(group for group in left if group not in hooks), *hooks]
    for workload, pods in steady:
        yield [*left, Replicas(workload, least_surge(workload, pods))]


def _obstacles(workloads: Sequence[Workload]) -> Iterator[str]:
    rules = (workload.pod.constraints for workload in workloads)
    if any(rule.host_ports or rule.anti_affinity for rule in rules):
        from kuberoom.scenarios.one_node import conflicts_on_one_node  # needs numpy

        yield from map(str, conflicts_on_one_node(workloads))
