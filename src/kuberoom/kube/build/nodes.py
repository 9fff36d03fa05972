"""Nodes from objects, describe text and kubelet readings, and what their pods request."""

import ipaddress
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog, ObjectsFrom, located
from kuberoom.kube.build.storage import attach_limits
from kuberoom.kube.kubelet.config import FIELDS
from kuberoom.kube.rules.selectors import CORDON, NOT_READY, UNREACHABLE
from kuberoom.kube.schema import node as node_schema
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.kube.schema.redaction import HIDDEN
from kuberoom.model.cluster import KubeletStats, Node, Snapshot
from kuberoom.model.constraints import Taint
from kuberoom.model.pod import Pod
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import Origin, WorkloadKey
from kuberoom.quantity import Scalar


def read_nodes(catalog: Catalog) -> list[Node]:
    """Sorted by name. A Node object wins over describe text."""
    found = {name: (origin, item.node) for name, (origin, item) in catalog.described.items()}
    found |= {key.name: (origin, item) for origin, key, item in catalog.of(schema.Node)}
    readings = {key.name: item for _, key, item in catalog.of(schema.KubeletReading)}
    settings = {item.metadata.name: item for _, _, item in catalog.of(schema.KubeletSettings)}
    limits, nodes = attach_limits(catalog), []
    for name in sorted(found):
        reading = readings.get(name)
        stats = reading and KubeletStats(
            reading.memory_total,
            reading.memory_working_set,
            Resources(reading.non_pod),
            reading.max_pids,
        )
        node = replace(read_node(*found[name]), stats=stats, attach_limits=limits.get(name, {}))
        if own := settings.get(name, settings.get("") if len(found) == 1 else None):
            node = replace(node, eviction_hard=own.eviction_hard, kubelet_config=own.config)
        nodes.append(node)
    return nodes


@lru_cache(maxsize=1024)
def _parsed(*quantities: tuple[str, Scalar]) -> Resources:
    """The nodes of a pool have the same size."""
    return Resources.parse(dict(quantities))


def _amounts(quantities: pod_schema.Quantities, field: str) -> Resources:
    try:
        return _parsed(*quantities.items())
    except InputError as error:
        raise InputError(f"{field}.{error}") from None


def read_node(origin: Origin, node: schema.Node) -> Node:
    status = node.status
    with located(origin, WorkloadKey("Node", "", node.metadata.name), "status."):
        capacity = _amounts(status.capacity, "capacity")
        allocatable = _amounts(status.allocatable, "allocatable") or capacity
    with located(origin, WorkloadKey("Node", "", node.metadata.name), "spec.podCIDR: "):
        addresses = _pod_addresses(node.spec)
    ready = all(c.status == "True" for c in status.conditions if c.type == "Ready")
    # A controller adds these taints a moment later, and a hand-written node may lack them.
    implied = [CORDON] * node.spec.unschedulable + [NOT_READY] * (not ready)
    stated = [Taint(taint.key, taint.effect, taint.value) for taint in node.spec.taints]
    return Node(
        node.metadata.name,
        allocatable,
        capacity or None,
        node.metadata.labels,
        tuple(dict.fromkeys(implied + stated)),
        node.spec.unschedulable,
        ready,
        status.node_info.boot_id,
        status.node_info.kubelet_version,
        unreachable=any(c.type == "Ready" and c.status == "Unknown" for c in status.conditions)
        or any(taint.key == UNREACHABLE.key for taint in stated),
        pod_addresses=addresses,
    )


def _pod_addresses(spec: node_schema.NodeSpec) -> int | None:
    """In its narrowest range, less the network's, the gateway's and the broadcast address."""
    stated = spec.pod_cidrs or filter(None, [spec.pod_cidr])
    # A support bundle hides an IPv4 address, but mostly leaves the length of its prefix.
    ranges = (text.replace(HIDDEN, "0.0.0.0") for text in stated if text != HIDDEN)
    try:
        sizes = [ipaddress.ip_network(text, strict=False).num_addresses for text in ranges]
    except ValueError as error:
        raise InputError(str(error)) from None
    return max(0, min(sizes) - 3) if sizes else None


def adopt_described_pods(catalog: Catalog) -> dict[str, Resources | None]:
    """Add the rows of describe text, for the namespaces that no Pod object covers.

    Returns the nodes that now depend on such rows, each with its printed total if it has no others.
    """
    covered = {namespace for namespace, _ in catalog.pods} if catalog.described else set()
    occupied = {entry.node for entry in catalog.pods.values()} if catalog.described else set()
    totals: dict[str, Resources | None] = {}
    for name, (origin, described) in catalog.described.items():
        rows = [
            pod
            for pod in described.pods
            if pod.metadata.namespace not in covered
            or (
                name not in occupied
                and (pod.metadata.namespace, pod.metadata.name) not in catalog.pods
            )
        ]
        catalog.add(ObjectsFrom(origin, rows))
        if name not in occupied:
            with located(origin, WorkloadKey("Node", "", name)):
                totals[name] = _amounts(described.requested, "Allocated resources")
        elif rows:
            totals[name] = None
    return totals


def requested_by_node(snapshot: Snapshot) -> dict[str, Resources]:
    """What the scheduler counts against each node."""
    others = {node.name: node.other_requests for node in snapshot.nodes}
    return _summed(snapshot, others, attrgetter("requests"))


def limits_by_node(snapshot: Snapshot) -> dict[str, Resources]:
    """The sum of the limits that pods state."""
    nothing = {node.name: NOTHING for node in snapshot.nodes}
    return _summed(snapshot, nothing, attrgetter("shape.resources.limits"))


def _summed(
    snapshot: Snapshot, start: Mapping[str, Resources], amounts_of: Callable[[Pod], Resources]
) -> dict[str, Resources]:
    parts = {name: [amounts] for name, amounts in start.items()}
    for pod in snapshot.pods:
        if pod.holds_room and pod.node in parts:
            parts[pod.node].append(amounts_of(pod))
    return {name: Resources.total(parts[name]) for name in parts}


def kubelet_reading(summary: Mapping[str, Any]) -> schema.KubeletReading:
    """From a `/stats/summary` reply. Non-pod use is the node minus its `pods` system container."""
    node = summary["node"]
    rows = (row for row in node.get("systemContainers") or () if row.get("name") == "pods")
    whole, pods = dict(used_in(node)), dict(used_in(next(rows, {})))
    non_pod = {name: whole[name] - pods[name] for name in pods if whole.get(name, -1) >= pods[name]}
    available = (node.get("memory") or {}).get("availableBytes")
    return schema.KubeletReading(
        metadata=pod_schema.Metadata(name=node["nodeName"]),
        memory_total=None
        if available is None or "memory" not in whole
        else available + whole["memory"],
        memory_working_set=whole.get("memory"),
        non_pod=non_pod,
        max_pids=(node.get("rlimit") or {}).get("maxpid"),
    )


def used_in(row: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    if (nanocores := (row.get("cpu") or {}).get("usageNanoCores")) is not None:
        yield "cpu", round(nanocores / 10**6)
    if (working_set := (row.get("memory") or {}).get("workingSetBytes")) is not None:
        yield "memory", working_set


def kubelet_settings(node_name: str, configz: Mapping[str, Any]) -> schema.KubeletSettings:
    thresholds = configz["kubeletconfig"].get("evictionHard") or {}
    return schema.KubeletSettings(
        metadata=pod_schema.Metadata(name=node_name),
        eviction_hard={signal: str(value) for signal, value in thresholds.items()},
        # Only what decides allocatable: other fields can hold credentials.
        config={name: value for name, value in configz["kubeletconfig"].items() if name in FIELDS},
    )
