"""Which zone a node is in, and when the node controller stops evicting there."""

from collections.abc import Iterable

from kuberoom.model.cluster import Node

_ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")
# The defaults of --unhealthy-zone-threshold, in percent, and --large-cluster-size-threshold.
_UNHEALTHY = 55
_LARGE = 50


def zone_name(node: Node) -> str:
    """Empty for a node without a zone, which AKS labels "0"."""
    zone = next(filter(None, map(node.labels.get, _ZONE_LABELS)), "")
    return "" if zone == "0" else zone


def nodes_by_zone(nodes: Iterable[Node]) -> dict[str, list[int]]:
    """The positions of the nodes that have a zone."""
    zones: dict[str, list[int]] = {}
    for position, node in enumerate(nodes):
        zones.setdefault(zone_name(node), []).append(position)
    return {zone: zones[zone] for zone in sorted(zones) if zone}


def halts_evictions(down: int, size: int) -> bool:
    """A small zone that is mostly but not wholly down is taken for a fault of the network."""
    return 3 <= down < size <= _LARGE and 100 * down >= _UNHEALTHY * size
