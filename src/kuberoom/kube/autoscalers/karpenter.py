"""Karpenter's NodePools."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog, located
from kuberoom.kube.rules.new_nodes import in_zones, is_well_known, template_of, zones_of
from kuberoom.kube.rules.pools import INSTANCE_TYPE, KARPENTER_POOL
from kuberoom.kube.rules.prices import CAPACITY_TYPE
from kuberoom.kube.rules.selectors import OPERATORS, equal_to, holds
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.pod import Expression
from kuberoom.model.cluster import ZONE, Node, NodeGroup, UnknownNodes
from kuberoom.model.constraints import Requirement, Selector, Taint
from kuberoom.model.coverage import InputCoverage
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.quantity import parse_supply

_OR_EQUAL = {"Gte": ("Gt", -1), "Lte": ("Lt", 1)}


def karpenter_groups(
    catalog: Catalog, nodes: Sequence[Node], coverage: InputCoverage
) -> Iterator[NodeGroup]:
    """Where NodePools were not listed, the nodes still show that their pools can grow."""
    members: dict[str, list[Node]] = {}
    for node in nodes:
        if name := node.labels.get(KARPENTER_POOL):
            members.setdefault(name, []).append(node)
    for origin, key, pool in catalog.of(schema.NodePool):
        if pool.spec.replicas is None and not pool.metadata.deletion_timestamp:
            with located(origin, key, "spec."):
                yield _group(pool, members.get(key.name, []), nodes)
    for name, own in members.items() if coverage.of("nodepools") != "listed" else ():
        first, *others = map(template_of, own)
        taints = tuple(t for t in first.taints if all(t in other.taints for other in others))
        unknown = UnknownNodes("ceiling", equal_to({KARPENTER_POOL: name}), taints)
        yield NodeGroup(name, NOTHING, unknown=unknown, by_karpenter=True)


def _group(pool: schema.NodePool, members: Sequence[Node], cluster: Sequence[Node]) -> NodeGroup:
    name, template = pool.metadata.name, pool.spec.template
    try:
        limits = Resources.parse(pool.spec.limits, parse_supply)
    except InputError as error:
        raise InputError(f"limits.{error}") from None
    required = equal_to({**template.metadata.labels, KARPENTER_POOL: name})
    required += tuple(map(_requirement, template.spec.requirements))
    taints = tuple(Taint(taint.key, taint.effect, taint.value) for taint in template.spec.taints)
    unknown = UnknownNodes("size", required, taints, labels_known=True)
    by_type: dict[object, Node] = {}
    for node in sorted(members, key=lambda node: not node.schedulable):
        by_type.setdefault(node.labels.get(INSTANCE_TYPE, node.capacity), template_of(node))
    zones = allowed_values(required, ZONE, zones_of(cluster))
    templates = [t for node in by_type.values() for t in variants(node, unknown, zones, cluster)]
    types = allowed_values(required, INSTANCE_TYPE, ["+"])
    chooses_labels = any(not is_well_known(r.key) and r.operator != "In" for r in required)
    is_known = templates and types and by_type.keys() >= set(types) and not chooses_labels
    return NodeGroup(
        name,
        limits,
        tuple(templates),
        None if is_known else unknown,
        by_karpenter=True,
        weight=pool.spec.weight,
        nodepool=unknown,
    )


def variants(
    node: Node, nodepool: UnknownNodes, zones: Sequence[str], cluster: Sequence[Node]
) -> list[Node]:
    """The nodes of this type that the NodePool may make: none, if it has since ruled it out."""
    required, found = nodepool.labels, [replace(node, taints=nodepool.taints)]
    chosen = {CAPACITY_TYPE, KARPENTER_POOL} | {r.key for r in required if not is_well_known(r.key)}
    fixed = (r for r in required if r.key in node.labels and r.key not in {ZONE, *chosen})
    if not all(holds(requirement, node.labels) for requirement in fixed):
        return []
    for key in sorted(chosen):
        usual = ["spot", "on-demand"] if key == CAPACITY_TYPE else []
        if values := allowed_values(required, key, usual):
            found = [replace(n, labels={**n.labels, key: v}) for n in found for v in values]
    return [moved for one in found for moved in in_zones(one, zones, cluster)]


def allowed_values(required: Selector, key: str, usual: Sequence[str]) -> list[str]:
    """Those that the requirements name, or else those of the usual ones that they permit."""
    own = [requirement for requirement in required if requirement.key == key]
    named = next((r.values for r in own if r.operator == "In"), usual)
    return [value for value in named if all(holds(r, {key: value}) for r in own)]


def _requirement(stated: Expression) -> Requirement:
    key, operator, values = stated.key, stated.operator, stated.values
    if operator in _OR_EQUAL and len(values) == 1 and values[0].isdecimal():
        strict, step = _OR_EQUAL[operator]
        return Requirement(key, strict, (str(int(values[0]) + step),))
    if operator not in OPERATORS:
        raise InputError(f"template.spec.requirements: {key}: cannot read {operator} {[*values]}")
    return Requirement(key, operator, values)
