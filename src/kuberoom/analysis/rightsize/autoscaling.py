"""Requests and utilization targets that keep an autoscaler's trigger point."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kuberoom.analysis.rightsize.advice import Adviser, Case
from kuberoom.analysis.rightsize.report import ContainerAdvice, TargetAdvice
from kuberoom.analysis.rightsize.settings import RESOURCES, Resource
from kuberoom.findings.proposal import HpaStartsScaling, HpaTarget
from kuberoom.kube.rules.utilization import measured_containers, measured_request
from kuberoom.model.pod import PodShape
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Autoscaler, UtilizationTarget, Workload
from kuberoom.quantity import divide_up

Advised = Sequence[tuple[Case, ContainerAdvice]]


def held_at_triggers(adviser: Adviser, advised: Advised) -> Advised:
    """The advice, with requests lowered no further than the use at which the autoscaler scales.

    Any lower, the target would have to exceed 100%, and a node could be filled with pods that all
    use more than they request.
    """
    workload = advised[0][0].workload if advised else None
    if workload is None or workload.autoscaler is None:
        return advised
    # What a container keeps for its own target also counts toward the pod's.
    for target in sorted(workload.autoscaler.utilization, key=lambda one: not one.container):
        for resource in (name for name in RESOURCES if name == target.resource):
            kept = _kept(adviser, advised, workload.pod, target, resource)
            advised = [
                _holding(adviser, case, Resources({resource: kept[advice.container]}))
                if advice.container in kept
                else (case, advice)
                for case, advice in advised
            ]
    return advised


def _holding(adviser: Adviser, case: Case, least: Resources) -> tuple[Case, ContainerAdvice]:
    held = replace(case, for_autoscaler=Resources.peak([case.for_autoscaler, least]))
    return held, adviser.advise(held)


def _kept(
    adviser: Adviser, advised: Advised, pod: PodShape, target: UtilizationTarget, resource: Resource
) -> dict[str, int]:
    """Each lowered container gives back the same share of its decrease."""
    measured = {c.name for c in measured_containers(pod, target) if not c.injected}
    before, change, lowered = measured_request(pod, target), 0, {}
    for case, advice in advised:
        now, new = case.current(resource), case.allowed(resource, advice.proposed[resource])
        if advice.container in measured and now and new is not None:
            change += new - now
            if new < now and not adviser.is_decided(case, resource):
                lowered[advice.container] = now, new
    short = divide_up(before * target.percent, _highest(target)) - (before + change)
    if not before or short <= 0:
        return {}
    rule, decrease = adviser.policy.of(resource), sum(now - new for now, new in lowered.values())
    kept = {}
    for name, (now, new) in lowered.items():
        amount = divide_up(new + divide_up(short * (now - new), decrease), rule.step) * rule.step
        kept[name] = amount if now - amount >= rule.least_change else now
    return kept


def _highest(target: UtilizationTarget) -> int:
    return max(100, target.percent)


def retargeted(autoscaler: Autoscaler, old: PodShape, new: PodShape) -> Autoscaler:
    """Target x old request / new request, to the nearest percent, and never raised above 100."""

    def kept(target: UtilizationTarget) -> UtilizationTarget:
        before, after = measured_request(old, target), measured_request(new, target)
        if not (before and after):
            return target
        nearest = (2 * target.percent * before + after) // (2 * after)
        return replace(target, percent=max(1, min(nearest, _highest(target))))

    return replace(autoscaler, utilization=tuple(map(kept, autoscaler.utilization)))


def moved_targets(
    current: Workload, proposed: Workload
) -> Iterator[tuple[UtilizationTarget, TargetAdvice]]:
    if current.autoscaler and proposed.autoscaler:
        for old, new in zip(
            current.autoscaler.utilization, proposed.autoscaler.utilization, strict=True
        ):
            if old != new:
                names = *current.autoscaler.key, current.key.name, old.resource, old.container
                yield old, TargetAdvice(*names, current=old.percent, proposed=new.percent)


def autoscaler_findings(current: Workload, proposed: Workload) -> Iterator[Finding]:
    if current.autoscaler is None or proposed.autoscaler is None:
        return
    subject, targets = str(current.autoscaler.key), proposed.autoscaler.utilization
    for target, new in zip(current.autoscaler.utilization, targets, strict=True):
        before = measured_request(current.pod, target) * target.percent
        after = measured_request(proposed.pod, target) * new.percent
        # A whole percent is too coarse where a request grows many times over, and an override
        # may set a request below the trigger.
        kept = abs(after - before) <= before / 20
        trigger = divide_up(before if kept else after, 100)
        if new != target or (before and not kept):
            fact = HpaTarget(subject, target.percent, new.percent, target.resource, trigger, kept)
            yield fact.finding("info" if kept else "warning")
    for target in current.autoscaler.utilization:
        if (after := measured_request(proposed.pod, target)) and not measured_request(
            current.pod, target
        ):
            trigger = divide_up(after * target.percent, 100)
            yield HpaStartsScaling(subject, target.resource, trigger).finding()
