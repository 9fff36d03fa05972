"""The nodes that `--node`, `--add-node` and the sizes of a pool declare."""

import difflib
import re
from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.findings.kubelet import AllocatableAssumed
from kuberoom.kube.kubelet.allocatable import waterfall
from kuberoom.kube.kubelet.config import DEFAULT_MAX_PODS, load_config
from kuberoom.kube.kubelet.platforms import preset
from kuberoom.kube.kubelet.refusals import refusals
from kuberoom.kube.rules.new_nodes import in_zones, template_of
from kuberoom.model.cluster import ARCH, HOSTNAME, OS, Node, Snapshot
from kuberoom.model.constraints import Taint
from kuberoom.model.resources import NOTHING, Resources, parse_pairs, parse_resources
from kuberoom.quantity import parse_supply

MAX_NODES = 50_000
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
    """Empty nodes, named node-1 and so on."""
    nodes: list[Node] = []
    for size in sizes:
        for template in node_templates(size, "--node", most=MAX_NODES - len(nodes)):
            name = f"node-{len(nodes) + 1}"
            nodes.append(replace(template, name=name, labels={HOSTNAME: name, **template.labels}))
    return nodes


def node_templates(
    size: str,
    flag: str,
    cluster: Sequence[Node] = (),
    sibling: Node | None = None,
    most: int = MAX_NODES,
) -> list[Node]:
    """A template for each node of a SIZE, which may be `like=` one of the cluster's.

    What it does not state is as on that node, or else but for the size as on `sibling`.
    """
    parts = size.split(",")
    taints = tuple(_taint(part, flag) for part in parts if _TAINT_PREFIX.match(part))
    pairs = parse_pairs(",".join(p for p in parts if not _TAINT_PREFIX.match(p)), flag)
    count, platform = pairs.pop("count", "1"), pairs.pop("platform", None)
    if not re.fullmatch("[0-9]{1,9}", count) or not 0 < int(count) <= most:
        raise InputError(f"{flag}: count must be from 1 to {MAX_NODES:,} in all, not {count!r}")
    like = _named(pairs.pop("like"), flag, cluster) if "like" in pairs else None
    model = like or sibling or Node("", NOTHING, attach_limits=_lowest_attach_limits(cluster))
    stated = [key for key in pairs if key.startswith(_LABEL_PREFIX)]
    labels = {key.removeprefix(_LABEL_PREFIX): pairs.pop(key) for key in stated}
    arch = pairs.pop("arch", model.labels.get(ARCH, "amd64"))
    system = {key: value for key, value in model.labels.items() if key == OS}
    labels = _system_labels(system | labels, arch, flag) | labels
    zones = _zones(pairs.pop("zone", ""), int(count), flag)
    if pairs or platform or not like:
        model = _resized(model, like.allocatable if like else NOTHING, pairs, flag)
    if platform is not None:
        model = _on_platform(model, model.allocatable, platform, flag)
    model = replace(model, taints=tuple(dict.fromkeys(model.taints + taints)))
    kinds = [replace(n, labels={**n.labels, **labels}) for n in in_zones(model, zones, cluster)]
    return [kinds[number % len(kinds)] for number in range(int(count))]


def _lowest_attach_limits(cluster: Sequence[Node]) -> dict[str, int]:
    return dict(sorted((p for node in cluster for p in node.attach_limits.items()), reverse=True))


def _named(name: str, flag: str, cluster: Sequence[Node]) -> Node:
    by_name = {node.name: node for node in cluster}
    if name not in by_name:
        nearest = difflib.get_close_matches(name, by_name, n=1, cutoff=0)
        hint = f"did you mean {nearest[0]}?" if nearest else "give a size, as in cpu=4,memory=16Gi"
        raise InputError(f"{flag}: like: the cluster has no node {name!r}; {hint}")
    return template_of(by_name[name])


def _resized(model: Node, kept: Resources, pairs: dict[str, str], flag: str) -> Node:
    """It is no longer of the instance type that its labels name."""
    figures = parse_resources(
        pairs, flag, required=() if kept else ("cpu", "memory"), parser=parse_supply
    )
    return replace(
        model,
        allocatable=Resources({"pods": DEFAULT_MAX_PODS, **kept, **figures}),
        capacity=None,
        labels={key: value for key, value in model.labels.items() if "/instance-" not in key},
        basis="declared",
        hypothetical=True,
    )


def _system_labels(stated: dict[str, str], arch: str, flag: str) -> dict[str, str]:
    """Every kubelet sets these, under both names."""
    arch = _UNAME.get(arch.lower(), arch.lower())
    if arch not in _ARCHITECTURES:
        raise InputError(f"{flag}: arch must be one of {', '.join(_ARCHITECTURES)}, not {arch!r}")
    return {
        f"{prefix}kubernetes.io/{key}": stated.get(f"kubernetes.io/{key}", default)
        for key, default in (("os", "linux"), ("arch", arch))
        for prefix in ("", "beta.")
    }


def _zones(text: str, count: int, flag: str) -> list[str]:
    zones = [zone.strip() for zone in text.split("+")] if text else []
    if not all(re.fullmatch(r"[\w.-]+", zone) for zone in zones):
        raise InputError(f"{flag}: {text!r} is not a zone, or several as in zone=a+b+c")
    if len(zones) > count:
        raise InputError(f"{flag}: {len(zones)} zones need a count of at least {len(zones)}")
    return zones


def _taint(part: str, flag: str) -> Taint:
    found = _TAINT.fullmatch(_TAINT_PREFIX.sub("", part, 1).strip())
    if found is None:
        raise InputError(
            f"{flag}: {part!r} is not a taint; try taint:dedicated=gpu:NoSchedule. The effect is "
            "NoSchedule, PreferNoSchedule or NoExecute"
        )
    return Taint(found[1], found[3], found[2] or "")


def _on_platform(node: Node, capacity: Resources, platform: str, flag: str) -> Node:
    config = load_config(preset(platform, capacity)).config
    steps = waterfall(capacity, config)
    for refusal in refusals(config, steps):
        raise InputError(f"{flag}: this machine is too small for {platform}: {refusal.cause}")
    return replace(
        node,
        capacity=steps.capacity,
        allocatable=steps.allocatable,
        basis="assumed",
        eviction_hard=config.eviction_hard,
    )
