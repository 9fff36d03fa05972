"""VerticalPodAutoscalers. Exact values are in thousandths of a unit."""

from collections.abc import Mapping

from msgspec import Struct

from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import WorkloadKey


class ContainerBounds(Struct, frozen=True):
    """`resources` are those that the autoscaler sets: none for a container that it leaves alone."""

    resources: tuple[str, ...] = ("cpu", "memory")
    exact_minimum: Resources = NOTHING
    exact_maximum: Resources = NOTHING
    scales_limits: bool = True


class VerticalAutoscaler(Struct, frozen=True):
    """`bounds` and the exact `recommended` requests go by container. Off, it only advises."""

    key: WorkloadKey
    acts: bool
    bounds: Mapping[str, ContainerBounds]
    recommended: Mapping[str, Resources]

    def bounds_of(self, container: str) -> ContainerBounds:
        return self.bounds.get(container) or self.bounds.get("*") or ContainerBounds()
