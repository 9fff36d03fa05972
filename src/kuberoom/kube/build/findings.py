"""What deserves a warning in a workload, wherever it is looked at."""

from collections.abc import Iterable, Iterator

from kuberoom.model.cluster import UnknownReason
from kuberoom.model.report import Finding, plural, some
from kuberoom.model.workload import Workload
from kuberoom.quantity import MI, format_amount


def request_findings(workloads: Iterable[Workload]) -> Iterator[Finding]:
    """Missing requests, and sizes or counts that are legal but surely not meant."""
    for workload in workloads:
        requests = workload.pod.requests
        missing = [label for name, label in _LABELS.items() if not requests.amount(name)]
        if missing and workload.replicas and not workload.hook:
            yield Finding(
                "no-requests",
                "warning",
                str(workload),
                f"It requests no {' or '.join(missing)}, so the scheduler keeps none for it.",
                "Set resources.requests; kuberoom rightsize proposes values from real usage.",
            )
        if tiny := list(_tiny_memory(workload)):
            yield Finding(
                "suspicious-quantity",
                "warning",
                str(workload),
                f"{some(tiny)}: in memory, m means thousandths of a byte, and no suffix bytes.",
                "Write Mi, as in 512Mi.",
            )
        yield from _outside_autoscaler(workload)


def _outside_autoscaler(workload: Workload) -> Iterator[Finding]:
    """Zero replicas are left alone: they switch a HorizontalPodAutoscaler off."""
    scaler, stated = workload.autoscaler, workload.replicas
    if scaler and stated:
        real = min(max(stated, scaler.minimum), scaler.maximum or max(stated, scaler.minimum))
        if real != stated:
            yield Finding(
                "replicas-outside-autoscaler",
                "warning",
                str(workload),
                f"It is counted at the {plural(stated, 'replica')} that it states, but "
                f"{scaler.key} will scale it to {real:,}.",
                "Leave out spec.replicas, or set it within the autoscaler's range.",
            )


_LABELS = {"cpu": "CPU", "memory": "memory"}


def _tiny_memory(workload: Workload) -> Iterator[str]:
    for container in workload.pod.containers:
        for exact in {container.exact_requests.memory, container.exact_limits.memory}:
            if 0 < exact < MI * 1000 // 2:
                written = f"{exact}m" if exact % 1000 else format_amount("memory", exact // 1000)
                yield f"Container {container.name} has memory {written}"


def refusal_findings(workloads: Iterable[Workload]) -> Iterator[Finding]:
    for workload in workloads:
        if workload.pod.refusals:
            yield Finding(
                "pod-refused",
                "warning",
                str(workload),
                f"The API server refuses its pods: {'; '.join(workload.pod.refusals)}.",
                "Correct the manifest, or the LimitRange or class that it conflicts with.",
            )


def unknown_request_reasons(workloads: Iterable[Workload]) -> Iterator[UnknownReason]:
    for workload in workloads:
        for doubt in workload.pod.unknown_requests:
            yield UnknownReason(
                Finding(
                    "unknown-overhead",
                    "warning",
                    str(workload),
                    f"{doubt}, and it is not in the input, so the cost is a lower bound.",
                    "Add the RuntimeClass to SOURCE, or name a cluster that has it.",
                )
            )
