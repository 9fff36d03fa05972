"""Pairing each container's spec with its usage."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from kuberoom.analysis.rightsize.advice import Case
from kuberoom.analysis.rightsize.usage import ContainerUsage
from kuberoom.model.pod import Container
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload, WorkloadKey

Found = dict[tuple[WorkloadKey, str], ContainerUsage]


class WorkloadNames:
    """Finds the workloads that a series of usage may be of. A file's lacks kind or namespace."""

    def __init__(self, workloads: Iterable[Workload]) -> None:
        self._named: dict[tuple[str, str], list[tuple[str, Workload]]] = defaultdict(list)
        for workload in workloads:
            for kind, namespace, name in filter(None, (workload.key, workload.alias)):
                for place in {namespace, ""}:
                    self._named[place, name].append((kind, workload))

    def matching(self, series: WorkloadKey) -> list[Workload]:
        named = self._named.get((series.namespace, series.name), ())
        return [workload for kind, workload in named if series.kind in {"", kind}]


def sized_containers(workload: Workload) -> list[Container]:
    """App containers and sidecars. An init container ends too soon for its usage to be sampled."""
    return [container for container in workload.pod.containers if container.role != "init"]


def match_usage(
    workloads: Sequence[Workload], measured: Iterable[ContainerUsage]
) -> tuple[Found, list[ContainerUsage]]:
    """Usage by workload and container, and the usage that names no single container."""
    names = WorkloadNames(workloads)
    found: Found = {}
    unmatched = []
    for usage in measured:
        places = {
            (workload.key, container.name)
            for workload in names.matching(usage.key)
            for container in sized_containers(workload)
            if container.name == usage.container
            or (not usage.container and container.role == "app")
        }
        if len(places) == 1 and (place := places.pop()) not in found:
            found[place] = usage
        else:
            unmatched.append(usage)
    return found, unmatched


def cases_of(workload: Workload, found: Found, policies: Policies) -> Iterator[Case]:
    kind, namespace, name = workload.key
    for spec in sized_containers(workload):
        names = {"kind": kind, "namespace": namespace, "workload": name, "container": spec.name}
        usage = found.get((workload.key, spec.name)) or ContainerUsage("", "", "", "", pods=0)
        usage = _with_pod_status(replace(usage, **names), workload)
        yield Case(usage, workload, spec, policies.limit_rules.get(namespace, ()))


def _with_pod_status(usage: ContainerUsage, workload: Workload) -> ContainerUsage:
    """A quick OOM kill leaves no trace in the metrics; only the pod's status tells."""
    troubles = [t for pod in workload.pods for t in pod.troubles if t.container == usage.container]
    if not troubles:
        return usage
    return replace(
        usage,
        restarts=max(usage.restarts or 0, sum(trouble.restarts for trouble in troubles)),
        oom_killed=usage.oom_killed or any(trouble.oom_killed for trouble in troubles),
    )
