"""Laying a proposal's patches over those of an earlier run."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from kuberoom.analysis.rightsize.patches import is_in_force
from kuberoom.analysis.rightsize.proposal import Proposal
from kuberoom.analysis.rightsize.report import Patch
from kuberoom.model.workload import Workload

_METRIC = re.compile(r"/spec/metrics/\d+/\w+")


def updated(earlier: Sequence[Patch], proposal: Proposal) -> list[Patch]:
    """An earlier patch stays unless it is known to be unused: without it, its values revert."""
    patches = {patch.key: patch for patch in earlier}
    changes = {change.current.key: change.patches for change in proposal.changes}
    advised = {
        (one.kind, one.namespace, one.workload)
        for one in proposal.containers
        if any(amount is not None for amount in one.proposed.values())
    }
    for workload in proposal.workloads:
        old = patches.get(workload.key)
        if old and workload.key in advised and not is_in_force(old.patch, workload):
            del patches[workload.key]
            if workload.autoscaler:
                patches.pop(workload.autoscaler.key, None)
        for new in changes.get(workload.key, ()):
            old = patches.get(new.key)
            patches[new.key] = _combined(old, new, workload) if old else new
    return list(patches.values())


def _combined(old: Patch, new: Patch, workload: Workload) -> Patch:
    if new.type == "strategic":
        forward, back = _merged(old.patch, new.patch), _merged(new.rollback, old.rollback)
        return replace(new, patch=forward, rollback=back)
    return replace(
        new,
        patch=_replacements([*old.patch, *new.patch], workload),
        rollback=_replacements([*new.rollback, *old.rollback], workload),
    )


def _merged(base: Any, over: Any) -> Any:
    """Lists are of containers, and merge by name."""
    if isinstance(base, list):
        by_name = ({item["name"]: item for item in items} for items in (base, over))
        return list(_merged(*by_name).values())
    if isinstance(base, dict):
        return base | {key: _merged(base.get(key), value) for key, value in over.items()}
    return over


def _replacements(operations: list[Any], workload: Workload) -> list[dict[str, object]]:
    """Git has the first target and the cluster a later one, so the metric's name is tested."""
    targets = workload.autoscaler.utilization if workload.autoscaler else ()
    resources = {target.pointer: target.resource for target in targets}
    values = {one["path"]: one["value"] for one in operations if one["op"] == "replace"}
    result: list[dict[str, object]] = []
    for pointer, value in values.items():
        if (metric := _METRIC.match(pointer)) and pointer in resources:
            result.append({"op": "test", "path": f"{metric[0]}/name", "value": resources[pointer]})
        result.append({"op": "replace", "path": pointer, "value": value})
    return result
