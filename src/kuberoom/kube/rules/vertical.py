"""What a VerticalPodAutoscaler makes of a workload's new pods."""

from collections.abc import Mapping

from msgspec.structs import replace

from kuberoom.kube.rules.pod_resources import with_containers
from kuberoom.model.pod import Container, Defaulted, PodShape
from kuberoom.model.policies import Policies
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.vertical import ContainerBounds, VerticalAutoscaler
from kuberoom.model.workload import Workload


def vertical_autoscaler(workload: Workload, policies: Policies) -> VerticalAutoscaler | None:
    scalers = policies.vertical_autoscalers
    found = scalers.get(workload.key) or scalers.get(workload.alias or workload.key)
    return found if found and found.acts else None


def with_vertical_autoscaler(workload: Workload, policies: Policies) -> Workload:
    """The workload with the requests that are recommended, or else at least the minimum."""
    scaler = vertical_autoscaler(workload, policies) if policies.vertical_autoscalers else None
    if scaler is None:
        return workload
    return replace(workload, pod=_resized(workload.pod, scaler, scaler.recommended))


def largest_allowed(shape: PodShape, scaler: VerticalAutoscaler) -> PodShape:
    ceilings = {c.name: scaler.bounds_of(c.name).exact_maximum for c in shape.containers}
    return _resized(shape, scaler, ceilings)


def _resized(
    shape: PodShape, scaler: VerticalAutoscaler, targets: Mapping[str, Resources]
) -> PodShape:
    def resized(container: Container) -> Container:
        if container.role != "app":
            return container
        name = container.name
        new = _within(container, scaler.bounds_of(name), targets.get(name, NOTHING))
        note = Defaulted("requests", str(scaler.key))
        return new if new == container else replace(new, defaults=(*new.defaults, note))

    return with_containers(shape, map(resized, shape.containers))


def _within(container: Container, bounds: ContainerBounds, target: Resources) -> Container:
    """Until there is a recommendation pods keep their requests, so the maximum lowers none."""
    requests, limits = dict(container.exact_requests), dict(container.exact_limits)
    for name in bounds.resources:
        stated = wanted = requests.get(name, 0)
        if name in target:
            wanted = min(target[name], bounds.exact_maximum.get(name, target[name]))
        wanted = max(wanted, bounds.exact_minimum.amount(name))
        if wanted == stated:
            continue
        if limit := limits.get(name):
            if bounds.scales_limits:
                limits[name] = limit * wanted // (stated or limit)
            else:
                wanted = min(wanted, limit)
        requests[name] = wanted
    return replace(container, exact_requests=Resources(requests), exact_limits=Resources(limits))
