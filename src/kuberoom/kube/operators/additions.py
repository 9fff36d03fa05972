"""What comes on top of the manifests: injected sidecars, and pods with no object."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec.structs import asdict, replace

from kuberoom.errors import InputError
from kuberoom.findings.workloads import AssumedSidecar, ShareOfNoNode, UnknownInjection
from kuberoom.kube.build.catalog import located
from kuberoom.kube.operators.blueprint import Plain, Unknowable
from kuberoom.kube.operators.derive import DECLARED
from kuberoom.kube.operators.injectors import INJECTORS, Injected
from kuberoom.kube.operators.rules import Interpreter, Made, Resource
from kuberoom.kube.operators.settings import Extra, FootprintSettings, KindRule, Sidecar
from kuberoom.kube.rules.admission import admit
from kuberoom.kube.rules.pod_resources import with_injected
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.cluster import Node, UnknownReason
from kuberoom.model.constraints import NodeTerm, Requirement
from kuberoom.model.pod import Container
from kuberoom.model.policies import Policies
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Origin, Workload, WorkloadKey
from kuberoom.quantity import divide_up, format_quantity

_SETTINGS = Origin("kuberoom.toml")
_NAME_LABEL = "kubernetes.io/metadata.name"


def extra_workloads(
    extras: Iterable[Extra], interpreter: Interpreter, namespace: str, nodes: Sequence[Node]
) -> tuple[list[Made], list[UnknownReason]]:
    made: list[Made] = []
    unknowns = []
    for extra in extras:
        key = WorkloadKey("Extra", extra.namespace or namespace, extra.name)
        if extra.percent_of_node and nodes:
            made += _by_node_size(extra, key, interpreter, nodes)
        elif all(name in extra.requests for name in extra.percent_of_node):
            made.append(_extra(extra, key, interpreter, {}))
        else:
            unknowns.append(UnknownReason(ShareOfNoNode(str(key)).finding()))
    return made, unknowns


def _extra(extra: Extra, key: WorkloadKey, interpreter: Interpreter, requests: Plain) -> Made:
    shared = {k: v for k, v in asdict(extra).items() if k in KindRule.__struct_fields__}
    shared["requests"] = extra.requests | requests
    rule = KindRule(match=key.kind, **shared)
    try:
        return next(
            interpreter.apply(rule, Resource(_SETTINGS, key, pod_schema.Metadata(), {}), DECLARED)
        )
    except Unknowable as cause:
        raise InputError(f"{_SETTINGS}: {key}: {cause}") from None


def _by_node_size(
    extra: Extra, key: WorkloadKey, interpreter: Interpreter, nodes: Sequence[Node]
) -> Iterator[Made]:
    """One workload for each size of share, held to the nodes that give that size."""
    sizes: dict[Resources, list[str]] = defaultdict(list)
    for node in nodes:
        shares = {
            name: divide_up(node.allocatable.amount(name) * percent, 100)
            for name, percent in extra.percent_of_node.items()
        }
        sizes[Resources(shares)].append(node.name)
    for number, (size, names) in enumerate(sizes.items(), 1):
        own_key = key._replace(name=f"{key.name}-{number}") if len(sizes) > 1 else key
        requests = {name: format_quantity(name, amount) for name, amount in size.items()}
        made = _extra(extra, own_key, interpreter, requests)
        shape, here = made.workload.pod, Requirement("metadata.name", "In", tuple(names))
        terms = shape.constraints.node_affinity or (NodeTerm(()),)
        held = tuple(replace(term, fields=(*term.fields, here)) for term in terms)
        shape = replace(shape, constraints=replace(shape.constraints, node_affinity=held))
        yield made._replace(workload=replace(made.workload, pod=shape))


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
                container = _admitted(sidecar, namespace, policies)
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
    resources = pod_schema.Requirements(sides["requests"], sides["limits"])
    spec = pod_schema.PodSpec((pod_schema.Container(wanted.name, resources),))
    with located(workload.origin or _SETTINGS, workload.key, "from its annotations, "):
        (container,) = admit(spec, workload.key.namespace, policies).containers
    return replace(container, role=wanted.role, assumed=wanted.is_assumed)


def _applies(sidecar: Sidecar, workload: Workload, policies: Policies) -> bool | None:
    """None where it turns on a namespace whose labels are not in view."""
    namespace = workload.key.namespace
    marks = {**workload.pod_annotations, **workload.pod_labels}
    if not any(fnmatchcase(namespace, pattern) for pattern in sidecar.namespaces):
        return False
    if not matches(parse_selector(sidecar.pod_selector), marks):
        return False
    selector = parse_selector(sidecar.namespace_selector)
    if namespace not in policies.namespace_labels and any(r.key != _NAME_LABEL for r in selector):
        return None
    labels = policies.namespace_labels.get(namespace, {})
    annotations = policies.namespace_annotations.get(namespace, {})
    return matches(selector, {**annotations, **labels, _NAME_LABEL: namespace})


def _admitted(sidecar: Sidecar, namespace: str, policies: Policies) -> Container:
    """LimitRange defaults are applied again after a webhook has changed a pod."""
    resources = pod_schema.Requirements({**sidecar.requests}, {**sidecar.limits})
    spec = pod_schema.PodSpec((pod_schema.Container(sidecar.name, resources),))
    with located(_SETTINGS, WorkloadKey("sidecar", "", sidecar.name)):
        return replace(admit(spec, namespace, policies).containers[0], role=sidecar.role)
