"""What one pod requests: the only copy of the scheduler's formula."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter

from msgspec.structs import replace

from kuberoom.model.pod import Container, PodResources, PodShape, Qos, Sizing, whole_amounts
from kuberoom.model.report import Basis, Derivation, Step
from kuberoom.model.resources import Resources

POD_SLOT = Resources(pods=1)

Values = Callable[[Container], Resources]
REQUESTS: Values = attrgetter("exact_requests")
LIMITS: Values = attrgetter("exact_limits")


def _stages(
    containers: Iterable[Container], values: Values
) -> Iterator[tuple[Container | None, Resources]]:
    """What runs beside each ordinary init container, then (with None) once the pod has started."""
    running = Resources()
    for container in containers:
        if container.role == "init":
            yield container, running + values(container)
        else:
            running += values(container)
    yield None, running


def aggregate(containers: Iterable[Container], values: Values) -> Resources:
    """The most that the containers need at any one time, in thousandths."""
    return Resources.peak(needed for _, needed in _stages(containers, values))


@lru_cache(maxsize=16384)
def pod_resources(sizing: Sizing) -> PodResources:
    requests = Resources({**aggregate(sizing.containers, REQUESTS), **sizing.exact_pod_requests})
    limits = Resources({**aggregate(sizing.containers, LIMITS), **sizing.exact_pod_limits})
    if overhead := sizing.exact_overhead:
        requests += overhead
        limits += overhead.only(*limits.positive())
    return PodResources(whole_amounts(requests) + POD_SLOT, whole_amounts(limits), _qos(sizing))


def _qos(sizing: Sizing) -> Qos:
    pairs = [(c.exact_requests, c.exact_limits) for c in sizing.containers]
    # Even an empty `spec.resources` decides alone, and makes the pod BestEffort.
    if sizing.has_pod_level or sizing.exact_pod_requests or sizing.exact_pod_limits:
        pairs = [(sizing.exact_pod_requests, sizing.exact_pod_limits)]
    values = [(r.amount(name), lim.amount(name)) for r, lim in pairs for name in ("cpu", "memory")]
    if not any(request or limit for request, limit in values):
        return "BestEffort"
    equal = all(limit and request == limit for request, limit in values)
    return "Guaranteed" if equal else "Burstable"


def with_containers(shape: PodShape, containers: Iterable[Container]) -> PodShape:
    """The same pod with these containers, and its requests summed again."""
    ordered = tuple(sorted(containers, key=lambda container: container.role == "app"))
    sizing = replace(shape.sizing, containers=ordered)
    return replace(shape, sizing=sizing, resources=pod_resources(sizing))


def with_injected(shape: PodShape, containers: Iterable[Container]) -> PodShape:
    """The same pod with those of these containers that it lacks, as a webhook would add them."""
    names = {container.name for container in shape.containers}
    added = [replace(c, injected=True) for c in containers if c.name not in names]
    return with_containers(shape, [*added, *shape.containers]) if added else shape


def deciding_init_containers(sizing: Sizing) -> dict[str, str]:
    """For each resource whose request is set by an init container, that container's name."""
    *starting, (_, running) = _stages(sizing.containers, REQUESTS)
    peak = aggregate(sizing.containers, REQUESTS)
    return {
        name: container.name
        for container, needed in reversed(starting)
        for name, amount in needed.items()
        if container and amount == peak[name] > running.amount(name)
        if name not in sizing.exact_pod_requests
    }


def explain_resources(subject: str, shape: PodShape, basis: Basis = "declared") -> Derivation:
    sizing, steps = shape.sizing, []
    roles = {"app": "container", "init": "init container", "sidecar": "sidecar"}
    for container in sizing.containers:
        notes = [*map(str, container.defaults), *(["injected"] if container.injected else [])]
        label = f"{roles[container.role]} {container.name}"
        label += f" ({'; '.join(notes)})" if notes else ""
        own: Basis = "assumed" if container.assumed else basis
        steps.append(Step(label, container.requests.amounts(), own))
    if len(sizing.containers) > 1:
        _, running = list(_stages(sizing.containers, REQUESTS))[-1]
        steps.append(Step("containers and sidecars together", whole_amounts(running).amounts()))
    for name, init in deciding_init_containers(sizing).items():
        steps.append(
            Step(f"init container {init}, with the sidecars before it, needs more and sets {name}")
        )
    if sizing.exact_pod_requests:
        amounts = dict(whole_amounts(sizing.exact_pod_requests))
        steps.append(Step("the pod-level request replaces the containers'", {**amounts}, basis))
    if sizing.exact_overhead:
        overhead = whole_amounts(sizing.exact_overhead).amounts()
        steps.append(Step("plus RuntimeClass overhead", overhead, basis))
    steps.append(Step(f"QoS class {shape.resources.qos}"))
    return Derivation(f"{subject}, one pod", shape.requests.amounts(), tuple(steps))
