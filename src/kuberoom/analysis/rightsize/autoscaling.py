"""Utilization targets that keep an autoscaler's trigger point when requests change."""

from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.analysis.rightsize.report import TargetAdvice
from kuberoom.model.pod import PodShape
from kuberoom.model.report import Finding
from kuberoom.model.resources import describe_amount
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
        trigger = describe_amount(target.resource, divide_up(before if kept else after, 100))
        scales = "so that it still scales" if kept else "the nearest to its trigger, and it scales"
        yield Finding(
            "hpa-target",
            "info",
            subject,
            f"Its target goes from {advice.current}% to {advice.proposed}%, {scales} at {trigger} "
            "a pod." + " Until then, pods may run above their requests." * (advice.proposed > 100),
            "Change the target together with the requests.",
        )
    for target in current.autoscaler.utilization:
        if (after := _base(proposed.pod, target)) and not _base(current.pod, target):
            trigger = describe_amount(target.resource, divide_up(after * target.percent, 100))
            yield Finding(
                "hpa-starts-scaling",
                "warning",
                subject,
                f"A missing request keeps it from measuring {target.resource} today. With the "
                f"proposal it scales at {trigger} a pod.",
                "Check that the target is the one that you want.",
            )
