"""Reading VerticalPodAutoscalers."""

from collections.abc import Mapping

from kuberoom.kube.build.catalog import Catalog, located
from kuberoom.kube.rules.admission import exact
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.vertical import ContainerPolicy
from kuberoom.model.vertical import ContainerBounds, VerticalAutoscaler
from kuberoom.model.workload import WorkloadKey

_OFF = ("Off", False)


def read_vertical_autoscalers(
    catalog: Catalog, installed: Mapping[WorkloadKey, VerticalAutoscaler]
) -> dict[WorkloadKey, VerticalAutoscaler]:
    """By target. Applying one again keeps its recommendation."""
    found = dict(installed)
    for origin, key, item in catalog.of(schema.VerticalPodAutoscaler):
        spec, advice = item.spec, item.status.recommendation.container_recommendations
        target = WorkloadKey(spec.target_ref.kind, key.namespace, spec.target_ref.name)
        with located(origin, key, "spec.resourcePolicy.containerPolicies."):
            bounds = {p.container_name: _bounds(p) for p in spec.resource_policy.container_policies}
        with located(origin, key, "status.recommendation.containerRecommendations."):
            recommended = {one.container_name: exact(one.target, "target") for one in advice}
        earlier = installed[target].recommended if target in installed else {}
        acts = spec.update_policy.update_mode not in _OFF
        found[target] = VerticalAutoscaler(key, acts, bounds, recommended or earlier)
    return found


def _bounds(policy: ContainerPolicy) -> ContainerBounds:
    stated = policy.controlled_resources
    resources = ContainerBounds().resources if stated is None else stated
    return ContainerBounds(
        () if policy.mode in _OFF else resources,
        exact(policy.min_allowed, "minAllowed"),
        exact(policy.max_allowed, "maxAllowed"),
        policy.controlled_values != "RequestsOnly",
    )
