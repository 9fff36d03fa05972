"""The parts of a VerticalPodAutoscaler."""

from kuberoom.kube.schema.pod import Part, Quantities


class TargetReference(Part, frozen=True):
    kind: str = ""
    name: str = ""


class UpdatePolicy(Part, frozen=True):
    # YAML reads an unquoted Off as false.
    update_mode: str | bool = ""


class ContainerPolicy(Part, frozen=True):
    container_name: str = ""
    mode: str | bool = ""
    min_allowed: Quantities = {}
    max_allowed: Quantities = {}
    controlled_resources: tuple[str, ...] | None = None
    controlled_values: str = ""


class ResourcePolicy(Part, frozen=True):
    container_policies: tuple[ContainerPolicy, ...] = ()


class VerticalSpec(Part, frozen=True):
    target_ref: TargetReference = TargetReference()
    update_policy: UpdatePolicy = UpdatePolicy()
    resource_policy: ResourcePolicy = ResourcePolicy()


class ContainerRecommendation(Part, frozen=True):
    container_name: str = ""
    target: Quantities = {}


class Recommendation(Part, frozen=True):
    container_recommendations: tuple[ContainerRecommendation, ...] = ()


class VerticalStatus(Part, frozen=True):
    recommendation: Recommendation = Recommendation()
