"""Utilization targets that keep an autoscaler's trigger point when requests change."""

from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.analysis.rightsize.report import TargetAdvice
from kuberoom.findings.proposal import HpaStartsScaling, HpaTarget
from kuberoom.model.pod import PodShape
from kuberoom.model.report import Finding
from kuberoom.model.workload import Autoscaler, UtilizationTarget, Workload
from kuberoom.quantity import divide_up


def _base(pod: PodShape, target: UtilizationTarget) -> int:
    """The request that utilization is a share of. Zero where a missing one breaks the metric."""
    if not target.container and target.resource in pod.sizing.exact_pod_requests:
        return pod.requests.amount(target.resource)
    requests = [
        container.requests.amount(target.resource)
        for container in pod.containers
        if container.role != "init" and target.container in {"", container.name}
    ]
    return sum(requests) if all(requests) else 0


def retargeted(autoscaler: Autoscaler, old: PodShape, new: PodShape) -> Autoscaler:
    """Target x old request / new request, to the nearest whole percent."""

    def kept(target: UtilizationTarget) -> UtilizationTarget:
        before, after = _base(old, target), _base(new, target)
        if not (before and after):
            return target
        return replace(target, percent=max(1, (2 * target.percent * before + after) // (2 * after)))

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
    if current.autoscaler is None:
        return
    subject = str(current.autoscaler.key)
    for target, advice in moved_targets(current, proposed):
        before = _base(current.pod, target) * advice.current
        after = _base(proposed.pod, target) * advice.proposed
        # A whole percent is too coarse where a request grows many times over.
        kept = abs(after - before) <= before / 20
        trigger = divide_up(before if kept else after, 100)
        yield HpaTarget(
            subject, advice.current, advice.proposed, target.resource, trigger, kept
        ).finding()
    for target in current.autoscaler.utilization:
        if (after := _base(proposed.pod, target)) and not _base(current.pod, target):
            trigger = divide_up(after * target.percent, 100)
            yield HpaStartsScaling(subject, target.resource, trigger).finding()
