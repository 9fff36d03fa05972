"""From a row of a price list to the node that it would be."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.plan.demand import spot_and_arch
from kuberoom.errors import InputError
from kuberoom.kube.kubelet.allocatable import waterfall
from kuberoom.kube.kubelet.config import DEFAULT_MAX_PODS, load_config
from kuberoom.kube.kubelet.platforms import preset
from kuberoom.kube.rules.pools import INSTANCE_TYPE
from kuberoom.kube.rules.prices import REGION, listed_type, region_name, type_name
from kuberoom.model.cluster import Node
from kuberoom.model.prices import GPU, MachineType, Prices
from kuberoom.model.report import some
from kuberoom.model.resources import Resources
from kuberoom.quantity import GI, MI, round_down

_PLATFORMS = {"aws": "eks", "gcp": "gke", "azure": "aks"}
# Karpenter's default estimate of the share of an EC2 instance's memory that its system sees.
_AWS_VISIBLE = 0.925
_SHARED_CORE = {"e2-micro", "e2-small", "e2-medium"}
_ARM = re.compile(r"a1\.|[a-z]+[0-9]+g[a-z-]*\.|[a-z][0-9]a-|standard_[a-z]+[0-9]+[a-z]*p")
_OF_THE_TYPE = re.compile(r"/instance-|machine-family|accelerator|nvidia\.com/|/sku-|^feature\.")


class NodeType(NamedTuple):
    """`node` has only the labels that follow from the type. It `is_present` in the cluster."""

    name: str
    arch: str
    size: Resources
    node: Node
    is_present: bool


def follows_from_type(label: str) -> bool:
    return bool(_OF_THE_TYPE.search(label))


def present_type(node: Node) -> str:
    """A node with no instance type goes by its size."""
    return type_name(node) or f"{node.size.cpu / 1000:g}cpu-{node.size.memory / GI:.0f}Gi"


def region_of(today: Sequence[Node], prices: Prices | None) -> str:
    """The one that was chosen, or else that of today's nodes, or else none."""
    return (prices and prices.settings.region) or next(filter(None, map(region_name, today)), "")


def node_types(today: Sequence[Node], prices: Prices | None) -> list[NodeType]:
    """The listed types that have a size, and today's. The smallest live node stands for a type."""
    found = {one.name.lower(): one for one in _listed(today, prices)} if prices else {}
    region = region_of(today, prices)
    for node in sorted(today, key=lambda n: (-n.allocatable.memory, -n.allocatable.cpu, n.name)):
        name = present_type(node)
        row = listed_type(prices, name, region) if prices else None
        listed = found.get(name.lower())
        labels = {key: value for key, value in node.labels.items() if follows_from_type(key)}
        labels |= {REGION: region_name(node)} if region_name(node) else {}
        allocatable = Resources({**node.allocatable, **(_stated(row) if row else {})})
        found[name.lower()] = NodeType(
            name,
            spot_and_arch(node).arch,
            listed.size if listed else node.size,
            replace(node, labels=labels, allocatable=allocatable),
            is_present=True,
        )
    return [found[name] for name in sorted(found)]


def _listed(today: Sequence[Node], prices: Prices) -> Iterator[NodeType]:
    sized = [row for rows in prices.types.values() for row in rows if row.cpu and row.memory]
    regions = sorted({row.region for row in sized} - {""})
    region = region_of(today, prices)
    if not region and len(regions) > 1:
        raise InputError(
            f"the prices are for several regions ({some(regions)}); choose one with --region"
        )
    for name in prices.types:
        row = listed_type(prices, name, region or "".join(regions))
        if row and row.cpu and row.memory:
            yield _of_row(row, row.cpu, row.memory, region or row.region)


def _stated(row: MachineType) -> dict[str, int]:
    stated = {"cpu": row.allocatable_cpu, "memory": row.allocatable_memory}
    return {name: amount for name, amount in stated.items() if amount}


def _of_row(row: MachineType, cpu: int, memory: int, region: str) -> NodeType:
    size = Resources({"cpu": cpu, "memory": memory, **({GPU: row.gpus} if row.gpus else {})})
    capacity = Resources(size, pods=row.max_pods or DEFAULT_MAX_PODS)
    platform = _PLATFORMS.get(row.cloud, "kubeadm")
    if row.cloud == "aws" and not row.allocatable_memory:
        capacity = Resources(capacity, memory=round_down(int(memory * _AWS_VISIBLE), MI))
    if row.cloud == "gcp" and row.name in _SHARED_CORE:
        capacity, platform = Resources(capacity, cpu=2000), "gke-shared-core"
    stated = _stated(row)
    allocatable = capacity
    if len(stated) < 2:
        allocatable = waterfall(
            capacity, load_config(preset(platform, capacity)).config
        ).allocatable
    node = Node(
        "",
        Resources({**capacity, **allocatable, **stated}),
        capacity,
        {INSTANCE_TYPE: row.name, "beta.kubernetes.io/instance-type": row.name}
        | ({REGION: region} if region else {}),
        basis="declared" if len(stated) == 2 and row.max_pods else "assumed",
        hypothetical=True,
    )
    arch = row.arch or ("arm64" if _ARM.match(row.name.lower()) else "amd64")
    return NodeType(row.name, arch, size, node, is_present=False)
