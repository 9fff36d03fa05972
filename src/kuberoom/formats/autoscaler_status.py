"""cluster-autoscaler's status ConfigMap: YAML since 1.30, and text before."""

import re
from typing import Any

import msgspec

from kuberoom.errors import InputError
from kuberoom.formats.yaml import read_yaml
from kuberoom.kube.schema.node import GroupStatus
from kuberoom.kube.schema.objects import AutoscalerStatus
from kuberoom.kube.schema.pod import Count, Metadata, Part

NAMESPACE, NAME = "kube-system", "cluster-autoscaler-status"
METADATA = Metadata(name=NAME)

_TEXT_START = "Cluster-autoscaler status at"
_TEXT_HEADINGS = re.compile(r"(?m)^\s*(?:Cluster-wide|NodeGroups):")
_TEXT_SIZES = re.compile(r"cloudProviderTarget=([0-9]{1,9}) \(minSize=\d+, maxSize=([0-9]{1,9})\)")


class _Health(Part, frozen=True):
    max_size: Count = 0
    cloud_provider_target: Count = 0


class _ScaleUp(Part, frozen=True):
    status: str = ""


class _Group(Part, frozen=True):
    name: str
    health: _Health
    scale_up: _ScaleUp = _ScaleUp()


class _Status(Part, frozen=True):
    node_groups: tuple[_Group, ...] = ()


def read_status(config_map: dict[str, Any]) -> AutoscalerStatus:
    """Only the groups' names and sizes are kept. A status that makes no sense stops no command."""
    try:
        text = msgspec.convert(config_map.get("data"), dict[str, str])["status"]
        is_text = text.lstrip().startswith(_TEXT_START) or _TEXT_HEADINGS.search(text)
        groups = _from_text(text) if is_text else _from_yaml(text)
    except (msgspec.ValidationError, InputError, KeyError):
        return AutoscalerStatus(metadata=METADATA, problem="unreadable")
    return AutoscalerStatus(metadata=METADATA, node_groups=tuple(groups))


def _from_yaml(text: str) -> list[GroupStatus]:
    return [
        GroupStatus(
            group.name,
            group.health.max_size,
            group.health.cloud_provider_target,
            group.scale_up.status == "Backoff",
        )
        for document in read_yaml(text, NAME)
        for group in msgspec.convert(document.value, _Status).node_groups
    ]


def _from_text(text: str) -> list[GroupStatus]:
    groups = []
    for part in re.split(r"(?m)^\s*Name:\s+", text)[1:]:
        sizes = _TEXT_SIZES.search(part)
        if sizes is None:
            raise InputError("a node group has no sizes")
        backs_off = bool(re.search(r"ScaleUp:\s+Backoff", part))
        groups.append(GroupStatus(part.split()[0], int(sizes[2]), int(sizes[1]), backs_off))
    return groups
