"""How each cloud replaces the nodes of a pool, unless it is told otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

from kuberoom.errors import InputError
from kuberoom.kube.rules.disruption import count_of
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Node

_AKS_SPOT = ("kubernetes.azure.com/priority", "kubernetes.azure.com/scalesetpriority")


class UpgradePace(NamedTuple):
    """`surge` new nodes join ahead of the old, and `at_once` old ones are drained together.

    `platform` is empty where no label names one.
    """

    platform: str
    surge: int
    unavailable: int
    at_once: int
    cordons_all: bool = False
    asks_budgets: bool = True


def upgrade_pace(
    pool: str, nodes: Sequence[Node], surge: int | str | None, unavailable: int | str | None
) -> UpgradePace:
    """With the platform's default for whichever of the two is None."""
    platform, size = platform_of(nodes[0]), len(nodes)
    is_spot = platform == "AKS" and any(nodes[0].labels.get(key) == "spot" for key in _AKS_SPOT)
    in_place = is_spot or not platform
    if unavailable is None:
        unavailable = int(platform == "EKS" or (in_place if surge is None else not _any(surge)))
    down = count_of(unavailable, size)
    if surge is None:
        zones = len({zone_name(node) for node in nodes})
        defaults: dict[str, int | str] = {"EKS": max(2 * zones, down), "Karpenter": "10%"}
        surge = 0 if in_place else defaults.get(platform, 1)
    extra = min(size, count_of(surge, size))
    if not (extra or down):
        raise InputError(f"pool {pool}: with no surge, max_unavailable must be at least 1")
    if platform == "EKS":
        return UpgradePace(platform, extra, down, max(1, down), cordons_all=bool(extra))
    return UpgradePace(platform, extra, down, extra + down, asks_budgets=not is_spot)


def _any(bound: int | str) -> bool:
    return count_of(bound, 1) > 0


def platform_of(node: Node) -> str:
    labels = {
        "karpenter.sh/nodepool": "Karpenter",
        "cloud.google.com/gke-nodepool": "GKE",
        "eks.amazonaws.com/nodegroup": "EKS",
        "kubernetes.azure.com/agentpool": "AKS",
        "agentpool": "AKS",
    }
    return next((name for key, name in labels.items() if key in node.labels), "")
