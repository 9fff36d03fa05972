"""The changes that a review proposes, grouped by who has to make them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kuberoom.analysis.budget.ledger import known
from kuberoom.analysis.budget.report import Ceiling
from kuberoom.analysis.rightsize.proposal import Change
from kuberoom.analysis.rightsize.report import Patch
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.quantity import format_quantity
from kuberoom.review import reasons
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import Action, Edit, Owner, Wave

_CEILING_FIELDS = {"HorizontalPodAutoscaler": "maxReplicas", "ScaledObject": "maxReplicaCount"}


def by_owner(
    inputs: ReviewInputs, ceilings: Sequence[Ceiling], waves: Sequence[Wave]
) -> tuple[Owner, ...]:
    """Owners by name, and the unowned last."""
    capped = {ceiling.workload: ceiling for ceiling in ceilings}
    workloads = {str(workload): workload for workload in inputs.workloads}
    actions: dict[str | None, list[Action]] = defaultdict(list)
    for wave in waves:
        for name in wave.workloads:
            if wave.name == "ceilings":
                action = _capping(inputs, workloads[name], capped[name], wave.number)
            else:
                action = _resizing(inputs, inputs.changes[workloads[name].key], wave.number)
            actions[inputs.rows[action.key].owner].append(action)
    return tuple(
        Owner(
            name,
            inputs.settings.tickets.get(name) if name else None,
            Resources.total(known(action.change) for action in actions[name]).amounts(),
            tuple(actions[name]),
        )
        for name in sorted(actions, key=lambda name: (name is None, name))
    )


def _resizing(inputs: ReviewInputs, change: Change, wave: int) -> Action:
    key = change.current.key
    moved = inputs.requests_change(change.proposed).amounts()
    edits = tuple(_edits(change))
    notes = tuple(note for advice in change.containers for note in reasons.container_notes(advice))
    return Action(*key, wave, inputs.rows[key].pods, moved, edits, change.patches, notes)


def _edits(change: Change) -> Iterator[Edit]:
    before = {container.name: container for container in change.current.pod.containers}
    advice = {one.container: one for one in change.containers}
    for new in change.proposed.pod.containers:
        old = before[new.name]
        for field, was, now in (
            ("requests", old.requests, new.requests),
            ("limits", old.limits, new.limits),
        ):
            for name in sorted(name for name in now if was.get(name) != now[name]):
                current = format_quantity(name, was[name]) if name in was else None
                proposed = format_quantity(name, now[name])
                reason = reasons.FOR_LIMIT
                if field == "requests":
                    reason = reasons.for_request(advice[new.name], name, now[name])
                yield Edit(new.name, f"{field}.{name}", current, proposed, reason)
    for target in change.targets:
        field = f"autoscaler's {target.resource} target"
        percents = f"{target.current}%", f"{target.proposed}%"
        yield Edit(target.container, field, *percents, reasons.FOR_TARGET)


def _capping(inputs: ReviewInputs, workload: Workload, ceiling: Ceiling, wave: int) -> Action:
    patches = []
    if field := _CEILING_FIELDS.get(ceiling.kind):
        # "add" also replaces, and KEDA's ceiling may be a default that is not written down.
        forward, back = (
            [{"op": "add", "path": f"/spec/{field}", "value": value}]
            for value in (ceiling.proposed, ceiling.current)
        )
        patches.append(Patch(ceiling.kind, ceiling.namespace, ceiling.name, "json", forward, back))
    current = None if ceiling.current is None else str(ceiling.current)
    reason = reasons.for_ceiling(ceiling)
    edit = Edit("", "autoscaler's ceiling", current, str(ceiling.proposed), reason)
    pods = inputs.rows[workload.key].pods
    change = inputs.ceiling_change(workload, ceiling.proposed)
    return Action(*workload.key, wave, pods, change.amounts(), (edit,), tuple(patches))
