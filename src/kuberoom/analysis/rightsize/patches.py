"""A workload's change as patches, each with its rollback."""

from collections.abc import Callable, Iterator
from typing import Any

from kuberoom.analysis.rightsize.autoscaling import moved_targets
from kuberoom.analysis.rightsize.report import Patch
from kuberoom.findings.proposal import NoPatchCause
from kuberoom.model.pod import Container
from kuberoom.model.workload import Workload
from kuberoom.quantity import format_quantity, parse_amount

_MIRROR = "kubernetes.io/config.mirror"
_TEMPLATE = ("spec", "template", "spec")
# The kinds whose lists of containers merge by name: API version, and the path of the pod's spec.
_PATCHABLE = {
    "Deployment": ("apps/v1", _TEMPLATE),
    "StatefulSet": ("apps/v1", _TEMPLATE),
    "DaemonSet": ("apps/v1", _TEMPLATE),
    "ReplicaSet": ("apps/v1", _TEMPLATE),
    "ReplicationController": ("v1", _TEMPLATE),
    "Job": ("batch/v1", _TEMPLATE),
    "CronJob": ("batch/v1", ("spec", "jobTemplate", *_TEMPLATE)),
    "Pod": ("v1", ("spec",)),
}


def why_unpatchable(current: Workload, proposed: Workload) -> NoPatchCause | None:
    """None where `patches_for` can express the whole change."""
    if current.key.kind not in _PATCHABLE or current.derived:
        return "unknown-kind"
    if _MIRROR in current.annotations:
        return "static-pod"
    if not all(target.pointer for target, _ in moved_targets(current, proposed)):
        return "default-target"
    return None


def patches_for(current: Workload, proposed: Workload) -> tuple[Patch, ...]:
    forward, back = _merge_patch(current, proposed), _merge_patch(proposed, current)
    patches = [Patch(*current.key, "strategic", forward, back)]
    if current.autoscaler and (moves := list(moved_targets(current, proposed))):
        # KEDA holds its targets as text.
        spell: Callable[[int], object] = (
            str if current.autoscaler.key.kind == "ScaledObject" else int
        )
        changes = [
            (t.pointer, spell(advice.current), spell(advice.proposed)) for t, advice in moves
        ]
        undone = [(pointer, new, old) for pointer, old, new in changes]
        patches.append(
            Patch(*current.autoscaler.key, "json", _json_patch(changes), _json_patch(undone))
        )
    return tuple(patches)


def is_in_force(patch: Any, workload: Workload) -> bool:
    """Whether the workload has any value that this merge patch sets."""
    held = {
        (container.name, field, *amount)
        for container in workload.pod.containers
        for field, amounts in (("requests", container.requests), ("limits", container.limits))
        for amount in amounts.items()
    }
    return not held.isdisjoint(_values_set(patch))


def _values_set(patch: Any) -> Iterator[tuple[str, str, str, int]]:
    _, path = _PATCHABLE[patch["kind"]]
    for field in path:
        patch = patch[field]
    for container in (*patch.get("containers", ()), *patch.get("initContainers", ())):
        for field, amounts in container["resources"].items():
            for resource, text in amounts.items():
                yield container["name"], field, resource, parse_amount(resource, text)


def _json_patch(changes: list[tuple[str, object, object]]) -> list[dict[str, object]]:
    """Metrics have no merge key, so each is found by position, after a test of its value."""
    return [
        {"op": operation, "path": pointer, "value": value}
        for pointer, old, new in changes
        for operation, value in (("test", old), ("replace", new))
    ]


def _merge_patch(old: Workload, new: Workload) -> dict[str, Any]:
    before = {container.name: container for container in old.pod.containers}
    body: dict[str, Any] = {}
    for container in new.pod.containers:
        if resources := _resource_changes(before[container.name], container):
            field = "containers" if container.role == "app" else "initContainers"
            body.setdefault(field, []).append({"name": container.name, "resources": resources})
    kind, namespace, name = old.key
    api_version, path = _PATCHABLE[kind]
    for field in reversed(path):
        body = {field: body}
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def _resource_changes(old: Container, new: Container) -> dict[str, dict[str, str | None]]:
    """None removes a value."""
    changes = {}
    for field, was, now in (
        ("requests", old.requests, new.requests),
        ("limits", old.limits, new.limits),
    ):
        if values := {
            name: format_quantity(name, now[name]) if name in now else None
            for name in sorted({*was, *now})
            if was.get(name) != now.get(name)
        }:
            changes[field] = values
    return changes
