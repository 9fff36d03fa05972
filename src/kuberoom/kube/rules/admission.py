"""What the API server does to a pod before the scheduler sees it: defaults, then classes."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.rules.constraints import read_constraints
from kuberoom.kube.rules.pod_resources import LIMITS, REQUESTS, aggregate, pod_resources
from kuberoom.kube.rules.unmodelled import unmodelled_features
from kuberoom.kube.rules.validation import refusals
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.pod import Container, Defaulted, PodShape, Role, Sizing
from kuberoom.model.policies import LimitRule, Policies, PriorityClass
from kuberoom.model.resources import NOTHING, Resources, is_resource_name
from kuberoom.quantity import Scalar, parse_thousandths

_SYSTEM_PRIORITIES = {
    "system-cluster-critical": PriorityClass(2_000_000_000),
    "system-node-critical": PriorityClass(2_000_001_000),
}
# A class that we cannot see is taken to outrank the default, so that preemption is considered.
_UNKNOWN_PRIORITY = PriorityClass(1)
_NOT_STATED = pod_schema.Requirements()
_SIZES_KEPT = 2**15

_Pairs = tuple[tuple[str, Scalar], ...]


def exact(quantities: pod_schema.Quantities | None, field: str) -> Resources:
    """A resource list in thousandths. An error names the field."""
    try:
        return Resources.parse(quantities, parse_thousandths) if quantities else NOTHING
    except InputError as error:
        raise InputError(f"{field}.{error}") from None


def stored_shape(spec: pod_schema.PodSpec) -> PodShape:
    """The shape of a pod that is already on a cluster, so has been admitted."""
    sizing = _defaulted_sizing(spec)
    return PodShape(
        sizing,
        pod_resources(sizing),
        read_constraints(spec),
        priority=spec.priority or 0,
        priority_class=spec.priority_class_name,
        preempts=spec.preemption_policy != "Never",
        has_deadline=spec.active_deadline_seconds is not None,
        not_modelled=tuple(unmodelled_features(spec)),
        has_empty_dir=any(volume.empty_dir for volume in spec.volumes),
    )


def admit(spec: pod_schema.PodSpec, namespace: str, policies: Policies) -> PodShape:
    """The shape that a new pod with this spec would have. Errors name fields below the spec."""
    if not spec.containers:
        raise InputError("containers: there are none; is the manifest cut short?")
    shape = _with_priority(_with_runtime_class(stored_shape(spec), spec, policies), spec, policies)
    sizing, refused = _within_ranges(shape.sizing, policies.limit_rules.get(namespace, ()))
    return replace(
        shape, sizing=sizing, resources=pod_resources(sizing), refusals=shape.refusals + refused
    )


@lru_cache(_SIZES_KEPT)
def _within_ranges(sizing: Sizing, rules: tuple[LimitRule, ...]) -> tuple[Sizing, tuple[str, ...]]:
    """With the defaults of LimitRanges, and why the pod would then be refused."""
    if rules:
        containers = tuple(_with_range_defaults(c, rules) for c in sizing.containers)
        sizing = replace(sizing, containers=containers)
    return sizing, tuple(refusals(sizing, rules))


def _requests_and_limits(
    stated: pod_schema.Requirements | None, field: str
) -> tuple[Resources, Resources]:
    if stated is None:
        return NOTHING, NOTHING
    for side, names in (("requests", stated.requests), ("limits", stated.limits)):
        for name in names:
            if not is_resource_name(name) or name == "pods":
                raise InputError(
                    f"{field}.{side}.{name}: not a resource that a pod can ask for; use cpu, "
                    "memory, ephemeral-storage, hugepages-SIZE or a name with a domain"
                )
    return exact(stated.requests, f"{field}.requests"), exact(stated.limits, f"{field}.limits")


def _container(container: pod_schema.Container, role: Role) -> Container:
    stated = container.resources or _NOT_STATED
    return _sized(container.name, role, (*stated.requests.items(),), (*stated.limits.items(),))


@lru_cache(_SIZES_KEPT)
def _sized(container: str, role: Role, requested: _Pairs, limited: _Pairs) -> Container:
    """A template, its pods and the sidecars of many workloads state the same sizes."""
    field = f"{'containers' if role == 'app' else 'initContainers'}[{container}].resources"
    stated = pod_schema.Requirements(dict(requested), dict(limited))
    requests, limits = _requests_and_limits(stated, field)
    notes = tuple(Defaulted(name) for name in limits if name not in requests)
    defaulted = Resources({**limits, **requests}) if notes else requests
    return Container(container, role, defaulted, limits, notes)


def _defaulted_sizing(spec: pod_schema.PodSpec) -> Sizing:
    starting = [
        _container(c, "sidecar" if c.restart_policy == "Always" else "init")
        for c in spec.init_containers
    ]
    containers = (*starting, *[_container(c, "app") for c in spec.containers])
    if spec.resources is None and not spec.overhead:
        return Sizing(containers)
    requests, limits = _requests_and_limits(spec.resources, "resources")
    if requests or limits:
        # The containers' hugepages become limits of the pod, which sets off the next default.
        whole = aggregate(containers, LIMITS)
        pages = (name for name in whole if name.startswith("hugepages-") and name not in requests)
        limits = Resources({**whole.only(*pages), **limits})
    if limits:
        summed = aggregate(containers, REQUESTS).only("cpu", "memory")
        requests = Resources({**limits, **summed, **requests})
    overhead = exact(spec.overhead, "overhead")
    return Sizing(containers, requests, limits, overhead, spec.resources is not None)


def _with_range_defaults(container: Container, rules: Sequence[LimitRule]) -> Container:
    for rule in rules:
        if rule.type == "Container":
            notes = (
                Defaulted(name, f"LimitRange {rule.range_name}")
                for name in rule.default_requests
                if name not in container.exact_requests
            )
            container = replace(
                container,
                defaults=(*container.defaults, *notes),
                exact_requests=Resources({**rule.default_requests, **container.exact_requests}),
                exact_limits=Resources({**rule.default_limits, **container.exact_limits}),
            )
    return container


def _with_runtime_class(shape: PodShape, spec: pod_schema.PodSpec, policies: Policies) -> PodShape:
    name = spec.runtime_class_name
    runtime = policies.runtime_classes.get(name)
    if runtime is None:
        if name and not spec.overhead:
            return replace(shape, unknown_runtime_class=name)
        return shape
    constraints = replace(
        shape.constraints,
        node_selector=shape.constraints.node_selector + runtime.node_selector,
        tolerations=shape.constraints.tolerations + runtime.tolerations,
    )
    sizing = replace(shape.sizing, exact_overhead=runtime.exact_overhead)
    return replace(shape, sizing=sizing, constraints=constraints)


def _with_priority(shape: PodShape, spec: pod_schema.PodSpec, policies: Policies) -> PodShape:
    classes, name = policies.priority_classes, spec.priority_class_name
    if spec.priority is not None:
        return shape
    if not name:
        defaults = [(found.value, key) for key, found in classes.items() if found.is_default]
        if not defaults:
            return shape
        name = min(defaults)[1]
    found = classes.get(name) or _SYSTEM_PRIORITIES.get(name)
    # Every cluster has the system classes, so with them in view the list is complete.
    if found is None and _SYSTEM_PRIORITIES.keys() <= classes.keys():
        return replace(shape, refusals=(f"there is no PriorityClass {name}",))
    found = found or _UNKNOWN_PRIORITY
    preempts = shape.preempts and found.preempts
    return replace(shape, priority=found.value, priority_class=name, preempts=preempts)
