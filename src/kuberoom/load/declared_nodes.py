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
from kuberoom.model.constraints import Taint
from kuberoom.model.resources import Resources, parse_pairs, parse_resources
from kuberoom.quantity import parse_supply

MAX_NODES = 50_000
_ZONE = "topology.kubernetes.io/zone"
_LABEL_PREFIX = "label:"
_TAINT_PREFIX = re.compile(r"\s*taint\s*[:=]")
_TAINT = re.compile(r"([\w./-]+)(?:=([\w.-]*))?:(NoSchedule|PreferNoSchedule|NoExecute)")
_ARCHITECTURES = ("amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64")
# What `uname -m` prints, and Go's name for it, which the label holds.
_UNAME = {"x86_64": "amd64", "aarch64": "arm64"}


def declared_cluster(sizes: Sequence[str]) -> Snapshot:
    nodes = tuple(_declared_nodes(sizes))
    assumed = any(node.basis == "assumed" for node in nodes)
    return Snapshot(nodes, findings=(AllocatableAssumed("--node").finding(),) if assumed else ())


def _declared_nodes(sizes: Sequence[str]) -> list[Node]:
    """Empty Linux nodes, named node-1 and so on."""
    nodes: list[Node] = []
    for size in sizes:
        parts = size.split(",")
        taints = tuple(_taint(part) for part in parts if _TAINT_PREFIX.match(part))
        pairs = parse_pairs(",".join(p for p in parts if not _TAINT_PREFIX.match(p)), "--node")
        count, platform = pairs.pop("count", "1"), pairs.pop("platform", None)
        if not re.fullmatch("[0-9]{1,9}", count) or not 0 < int(count) <= MAX_NODES - len(nodes):
            raise InputError(f"--node: count must be from 1 to {MAX_NODES:,} in all, not {count!r}")
        stated = [key for key in pairs if key.startswith(_LABEL_PREFIX)]
        labels = {key.removeprefix(_LABEL_PREFIX): pairs.pop(key) for key in stated}
        labels = _system_labels(labels, pairs.pop("arch", "amd64")) | labels
        zones = _zones(pairs.pop("zone", ""), int(count))
        figures = parse_resources(
            {"pods": DEFAULT_MAX_PODS, **pairs},
            "--node",
            required=("cpu", "memory"),
            parser=parse_supply,
        )
        model = Node("", figures, taints=taints, basis="declared", hypothetical=True)
        if platform is not None:
            model = _on_platform(model, figures, platform)
        for number in range(int(count)):
            name = f"node-{len(nodes) + 1}"
            own = {HOSTNAME: name} | ({_ZONE: zones[number % len(zones)]} if zones else {})
            nodes.append(replace(model, name=name, labels=own | labels))
    return nodes


def _system_labels(stated: dict[str, str], arch: str) -> dict[str, str]:
    """Every kubelet sets these, under both names."""
    arch = _UNAME.get(arch.lower(), arch.lower())
    if arch not in _ARCHITECTURES:
        raise InputError(f"--node: arch must be one of {', '.join(_ARCHITECTURES)}, not {arch!r}")
    return {
        f"{prefix}kubernetes.io/{key}": stated.get(f"kubernetes.io/{key}", default)
        for key, default in (("os", "linux"), ("arch", arch))
        for prefix in ("", "beta.")
    }


def _zones(text: str, count: int) -> list[str]:
    zones = [zone.strip() for zone in text.split("+")] if text else []
    if not all(re.fullmatch(r"[\w.-]+", zone) for zone in zones):
        raise InputError(f"--node: {text!r} is not a zone, or several as in zone=a+b+c")
    if len(zones) > count:
        raise InputError(f"--node: {len(zones)} zones need a count of at least {len(zones)}")
    return zones


def _taint(part: str) -> Taint:
    found = _TAINT.fullmatch(_TAINT_PREFIX.sub("", part, 1).strip())
    if found is None:
        raise InputError(
            f"--node: {part!r} is not a taint; try taint:dedicated=gpu:NoSchedule. The effect is "
            "NoSchedule, PreferNoSchedule or NoExecute"
        )
    return Taint(found[1], found[3], found[2] or "")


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
