"""Adding to pods the sidecars that a webhook would inject."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from kuberoom.findings.workloads import AssumedSidecar, UnknownInjection
from kuberoom.kube.build.catalog import located
from kuberoom.kube.operators.blueprint import Plain
from kuberoom.kube.operators.injectors import INJECTORS, Injected
from kuberoom.kube.operators.settings import ORIGIN, FootprintSettings, Sidecar
from kuberoom.kube.rules.admission import admit
from kuberoom.kube.rules.pod_resources import with_injected
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.cluster import UnknownReason
from kuberoom.model.constraints import NAMESPACE_NAME
from kuberoom.model.pod import Container, Role
from kuberoom.model.policies import Policies
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload, WorkloadKey


def with_sidecars(
    workloads: Iterable[Workload], sidecars: Sequence[Sidecar], policies: Policies
) -> tuple[list[Workload], list[UnknownReason]]:
    """A workload whose pods are in view is left alone: they show what was really injected."""
    injected = []
    unknowns: dict[UnknownReason, None] = {}
    for workload in workloads:
        namespace = workload.key.namespace
        for sidecar in () if workload.pods else sidecars:
            applies = _applies(sidecar, workload, policies)
            if applies is None:
                finding = UnknownInjection(namespace, sidecar.name).finding()
                unknowns[UnknownReason(finding)] = None
            elif applies:
                container = _declared(sidecar, workload, policies)
                workload = replace(workload, pod=with_injected(workload.pod, [container]))
        injected.append(workload)
    return injected, list(unknowns)


def with_requested_sidecars(
    workloads: Iterable[Workload],
    settings: FootprintSettings,
    policies: Policies,
    installed: Iterable[Workload],
) -> tuple[list[Workload], list[Finding]]:
    """Those that labels and annotations ask for, unless the user declares one of that name.

    What the `installed` pods of a workload got is a better guess than the injector's default.
    """
    declared = {sidecar.name for sidecar in settings.sidecar}
    running = {workload.key: workload.pod.containers for workload in installed if workload.pods}
    assumed: dict[tuple[str, Resources], list[str]] = defaultdict(list)
    results = []
    for workload in workloads:
        present = declared | {container.name for container in workload.pod.containers}
        injectors = () if workload.pods else dict.fromkeys(settings.injectors)
        added = []
        for wanted in (one for name in injectors for one in INJECTORS[name](workload, policies)):
            if wanted.name not in present:
                seen = (
                    c for c in running.get(workload.alias or workload.key, ()) if wanted.is_assumed
                )
                container = next((c for c in seen if c.name == wanted.name), None)
                added.append(container or _requested(wanted, workload, policies))
        for container in (container for container in added if container.assumed):
            assumed[container.name, container.requests].append(str(workload))
        results.append(
            replace(workload, pod=with_injected(workload.pod, added)) if added else workload
        )
    return results, [AssumedSidecar(*key, names).finding() for key, names in assumed.items()]


def _requested(wanted: Injected, workload: Workload, policies: Policies) -> Container:
    """An empty annotation unsets its value."""
    sides: dict[str, Plain] = {"requests": {}, "limits": {}}
    for (side, name), value in wanted.sizes.items():
        sides[side] |= {name: value} if value else {}
    with located(workload.origin or ORIGIN, workload.key, "from its annotations, "):
        container = _admitted(wanted.name, wanted.role, sides, workload, policies)
    return replace(container, assumed=wanted.is_assumed)


def _applies(sidecar: Sidecar, workload: Workload, policies: Policies) -> bool | None:
    """None where it turns on a namespace whose labels are not in view."""
    namespace = workload.key.namespace
    marks = {**workload.pod_annotations, **workload.pod_labels}
    if not any(fnmatchcase(namespace, pattern) for pattern in sidecar.namespaces):
        return False
    if not matches(parse_selector(sidecar.pod_selector), marks):
        return False
    selector = parse_selector(sidecar.namespace_selector)
    if namespace not in policies.namespace_labels and any(
        r.key != NAMESPACE_NAME for r in selector
    ):
        return None
    labels = policies.namespace_labels.get(namespace, {})
    annotations = policies.namespace_annotations.get(namespace, {})
    return matches(selector, {**annotations, **labels, NAMESPACE_NAME: namespace})


def _declared(sidecar: Sidecar, workload: Workload, policies: Policies) -> Container:
    sides: dict[str, Plain] = {"requests": sidecar.requests, "limits": sidecar.limits}
    with located(ORIGIN, WorkloadKey("sidecar", "", sidecar.name)):
        return _admitted(sidecar.name, sidecar.role, sides, workload, policies)


def _admitted(
    name: str, role: Role, sides: dict[str, Plain], workload: Workload, policies: Policies
) -> Container:
    """LimitRange defaults are applied again after a webhook has changed a pod."""
    resources = pod_schema.Requirements(sides["requests"], sides["limits"])
    spec = pod_schema.PodSpec((pod_schema.Container(name, resources),))
    return replace(admit(spec, workload.key.namespace, policies).containers[0], role=role)
