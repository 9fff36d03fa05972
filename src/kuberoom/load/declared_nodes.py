"""The nodes that `--node` declares."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.findings.kubelet import AllocatableAssumed
from kuberoom.kube.kubelet.allocatable import waterfall
from kuberoom.kube.kubelet.config import DEFAULT_MAX_PODS, load_config
from kuberoom.kube.kubelet.platforms import preset
from kuberoom.kube.kubelet.refusals import refusals
from kuberoom.model.cluster import HOSTNAME, Node, Snapshot
from kuberoom.model.resources import Resources, parse_pairs, parse_resources
from kuberoom.quantity import parse_supply

MAX_NODES = 50_000
_LABEL_PREFIX = "label:"


def declared_cluster(sizes: Sequence[str]) -> Snapshot:
    nodes = tuple(_declared_nodes(sizes))
    assumed = any(node.basis == "assumed" for node in nodes)
    return Snapshot(nodes, findings=(AllocatableAssumed("--node").finding(),) if assumed else ())


def _declared_nodes(sizes: Sequence[str]) -> list[Node]:
    """Empty Linux nodes, named node-1 and so on."""
    nodes: list[Node] = []
    for size in sizes:
        pairs = parse_pairs(size, "--node")
        count, platform = pairs.pop("count", "1"), pairs.pop("platform", None)
        if not re.fullmatch("[0-9]{1,9}", count) or not 0 < int(count) <= MAX_NODES - len(nodes):
            raise InputError(f"--node: count must be from 1 to {MAX_NODES:,} in all, not {count!r}")
        stated = [key for key in pairs if key.startswith(_LABEL_PREFIX)]
        labels = {key.removeprefix(_LABEL_PREFIX): pairs.pop(key) for key in stated}
        figures = parse_resources(
            {"pods": DEFAULT_MAX_PODS, **pairs},
            "--node",
            required=("cpu", "memory"),
            parser=parse_supply,
        )
        model = Node("", figures, basis="declared", hypothetical=True)
        if platform is not None:
            model = _on_platform(model, figures, platform)
        for _ in range(int(count)):
            name = f"node-{len(nodes) + 1}"
            own = {HOSTNAME: name, "kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux"}
            nodes.append(replace(model, name=name, labels=own | labels))
    return nodes


def _on_platform(node: Node, capacity: Resources, platform: str) -> Node:
    config = load_config(preset(platform, capacity)).config
    steps = waterfall(capacity, config)
    for refusal in refusals(config, steps):
        raise InputError(f"--node: this machine is too small for {platform}: {refusal.cause}")
    return replace(
        node,
        capacity=steps.capacity,
        allocatable=steps.allocatable,
        basis="assumed",
        eviction_hard=config.eviction_hard,
    )
