"""Which of an earlier review's proposals are in force now."""

from collections.abc import Iterator, Sequence

from kuberoom.model.cluster import Snapshot
from kuberoom.model.workload import Workload
from kuberoom.quantity import format_quantity
from kuberoom.review.comparison import EarlierProposal, ProposalState
from kuberoom.review.earlier import EarlierCeiling, EarlierEdit, EarlierWorkload
from kuberoom.review.scope import AUTOSCALERS, Pair


def earlier_proposals(pair: Pair, snapshot: Snapshot) -> Iterator[EarlierProposal]:
    """Judged value by value, since a ceiling, or a container beside a larger init container,
    changes without moving the workload's total.
    """
    earlier, now = pair.earlier, pair.now
    workloads = {
        str(workload): workload
        for workload in snapshot.workloads
        if "server" not in pair.differences
        and now.target.namespace in {None, workload.key.namespace}
    }

    def state(name: str, is_applied: bool | None) -> ProposalState:
        if is_applied is not None:
            return "applied" if is_applied else "not-applied"
        is_gone = name in pair.compared and name not in now.workloads
        return "workload-gone" if is_gone else "not-checked"

    if earlier.review.owners is None:
        for name, old in earlier.workloads.items():
            if old.proposed != old.requested:
                is_applied = _has_total(now.workloads.get(name), old) if name in workloads else None
                yield EarlierProposal(name, "requests", state(name, is_applied))
    for action in (a for owner in earlier.review.owners or () for a in owner.proposals):
        if edits := _deciding(action.edits):
            name = str(action.key)
            is_applied = _has_edits(workloads[name], edits) if name in workloads else None
            yield EarlierProposal(name, "requests", state(name, is_applied))
    for ceiling in earlier.review.budget.ceilings:
        if (name := ceiling.workload) in earlier.workloads:
            is_applied = _has_ceiling(workloads[name], ceiling, pair) if name in workloads else None
            yield EarlierProposal(name, "ceiling", state(name, is_applied))


def _deciding(edits: Sequence[EarlierEdit]) -> list[EarlierEdit]:
    """Those of requests, or of limits where a proposal changes no request."""
    requests, limits = (
        [edit for edit in edits if edit.field.startswith(part)] for part in ("requests.", "limits.")
    )
    return requests or limits


def _has_edits(workload: Workload, edits: Sequence[EarlierEdit]) -> bool:
    values = {
        (container.name, f"{field}.{name}"): format_quantity(name, amount)
        for container in workload.pod.containers
        for field, amounts in (("requests", container.requests), ("limits", container.limits))
        for name, amount in amounts.items()
    }
    return all(values.get((edit.container, edit.field)) == edit.proposed for edit in edits)


def _has_ceiling(workload: Workload, ceiling: EarlierCeiling, pair: Pair) -> bool | None:
    if workload.autoscaler:
        return workload.autoscaler.maximum == ceiling.proposed
    is_keda = ceiling.kind == "ScaledObject"
    return False if pair.now.read("scaledobjects" if is_keda else AUTOSCALERS) else None


def _has_total(new: EarlierWorkload | None, old: EarlierWorkload) -> bool | None:
    """For evidence that kept no edits. Pod by pod, since the number of pods may have changed."""
    if not (new and new.pods and old.pods):
        return None
    return all(
        (amount or 0) * new.pods == (new.requested.get(name) or 0) * old.pods
        for name, amount in old.proposed.items()
    )
