"""The nodes that a plan may buy: each role, as each type that suits it, in each zone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.plan.demand import Demand, spot_and_arch
from kuberoom.analysis.plan.machine_types import (
    NodeType,
    follows_from_type,
    node_types,
    present_type,
)
from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.kube.rules.new_nodes import in_zones, template_of, zones_of
from kuberoom.kube.rules.pools import pool_label, pool_name
from kuberoom.kube.rules.prices import CAPACITY_LABELS, CAPACITY_TYPE, REGION, gpus, price_hour
from kuberoom.kube.rules.selectors import is_eligible
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import ARCH, HOSTNAME, OS, ZONE, Node
from kuberoom.model.constraints import Constraints, Requirement, Taint
from kuberoom.model.prices import GPU, Prices
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import Workload

PLACEHOLDER_ZONES = ("zone-1", "zone-2", "zone-3")
# The scheduler turns to such a node last, so it stays empty for the pods that fit nowhere else.
OVERFLOW = Taint("overflow", "PreferNoSchedule")


class Role(NamedTuple):
    """Nodes that workloads cannot tell apart, but for their size and zone.

    `node` has their labels and taints, and `members` are today's.
    """

    name: str
    node: Node
    members: Sequence[Node] = ()
    has_gpus: bool = False


class Offer(NamedTuple):
    """`node` is the template. With no prices each costs 1, so that the fewest are cheapest."""

    role: Role
    type: NodeType
    node: Node
    price: float

    @property
    def zone(self) -> str:
        return zone_name(self.node)


def _requirements(constraints: Constraints) -> Iterator[Requirement]:
    yield from constraints.node_selector
    for term in constraints.node_affinity or ():
        yield from term.labels


def _topology_keys(rules: Constraints) -> set[str]:
    required = (spread for spread in rules.spread if spread.required)
    return {term.topology_key for term in (*rules.affinity, *rules.anti_affinity)} | {
        spread.topology_key for spread in required
    }


def is_of_role(label: str) -> bool:
    is_place = label in {HOSTNAME, REGION} or label.endswith(("/zone", "/zone-id"))
    return not (is_place or follows_from_type(label))


def selected_labels(workloads: Iterable[Workload]) -> set[str]:
    keys = set()
    for rules in {workload.pod.constraints for workload in workloads}:
        keys |= {requirement.key for requirement in _requirements(rules)} | _topology_keys(rules)
        keys |= {one.key for term in rules.preferred_nodes for one in term.labels}
    return keys


def zones_for(demand: Demand, options: PlanOptions) -> Sequence[str]:
    """The options', or today's, or those that the workloads name or need."""
    today = demand.today
    if options.zones or not all(node.hypothetical for node in today) or zones_of(today):
        return options.zones or zones_of(today)
    rules = {workload.pod.constraints for workload in demand.workloads}
    wanted = (r for one in rules for r in _requirements(one) if (r.key, r.operator) == (ZONE, "In"))
    named = sorted({zone for requirement in wanted for zone in requirement.values})
    return named or (PLACEHOLDER_ZONES if any(ZONE in _topology_keys(r) for r in rules) else ())


def offers_for(demand: Demand, prices: Prices | None, options: PlanOptions) -> list[Offer]:
    today, zones = demand.today, zones_for(demand, options)
    types = [one for one in node_types(today, prices) if options.admits(one.name, one.size)]
    offers, names = list[Offer](), set[str]()

    def add(role: Role) -> None:
        for variant in _variants(role, options):
            while variant.name in names:
                variant = variant._replace(name=f"{variant.name}-{len(names)}")
            names.add(variant.name)
            for one in (one for one in types if _suits(one, variant)):
                node = _node(variant, one, options.headroom)
                price = price_hour(node, prices) if prices else 1
                for zoned in in_zones(node, zones, today) if price is not None else ():
                    offers.append(Offer(variant, one, zoned, price or 0))

    for role in _todays_roles(demand) or [_new_role("general", Constraints(), today)]:
        add(role)
    # Where the cluster's own pod selects a label that no node has, that is most likely a mistake.
    wanted = {
        (w.pod.constraints, w.pod.requests.amount(GPU) > 0): None
        for w in demand.workloads
        if w.key in demand.from_source and w.behaviour != "daemonset" and w.replicas
    }
    for rules, needs_gpu in (pair for pair in wanted if not pair[0].node_name):
        nodes = (*demand.kept, *(offer.node for offer in offers))
        if not any(is_eligible(rules, node) and (gpus(node) or not needs_gpu) for node in nodes):
            add(_new_role("gpu" if needs_gpu else "", rules, today)._replace(has_gpus=needs_gpu))
    return offers


def _todays_roles(demand: Demand) -> list[Role]:
    keys = sorted(filter(is_of_role, selected_labels(demand.workloads) | {OS}))
    groups: dict[object, list[Node]] = {}
    for node in demand.others:
        taints = frozenset(template_of(node).taints)
        key = spot_and_arch(node), gpus(node) > 0, taints, *map(node.labels.get, keys)
        groups.setdefault(key, []).append(node)
    roles = []
    for members in groups.values():
        first = members[0]
        labels = {
            key: value
            for key, value in first.labels.items()
            if key.endswith(("/zone", "/region"))
            or (is_of_role(key) and all(node.labels.get(key) == value for node in members))
        }
        is_one_pool = pool_label(first) and len({pool_name(n, None) for n in members}) == 1
        node = replace(template_of(first), labels=labels, other_requests=first.other_requests)
        name = pool_name(first, None) if is_one_pool else "gpu" if gpus(first) else "general"
        roles.append(Role(name, node, members, gpus(first) > 0))
    return roles


def _new_role(name: str, rules: Constraints, today: Sequence[Node]) -> Role:
    """It has the labels that the pod asks for, and a taint that the pod tolerates for one."""
    term = rules.node_affinity[0].labels if rules.node_affinity else ()
    own = {
        one.key: min(one.values, key=lambda value: value != "amd64", default="true")
        for one in (*rules.node_selector, *term)
        if one.operator in {"In", "Exists"} and is_of_role(one.key)
    }
    taints = tuple(
        Taint(one.key, one.effect or "NoSchedule", one.value)
        for one in rules.tolerations
        if one.key in own
    )
    system = {OS: own.get(OS, "linux"), ARCH: own.get(ARCH, "amd64")}
    labels = system | {f"beta.{key}": value for key, value in system.items()} | own
    values = [value for key, value in own.items() if value not in {"linux", "amd64", "true"}]
    limits = today[0].attach_limits if today else {}
    node = Node("", NOTHING, labels=labels, taints=taints, attach_limits=limits)
    return Role(name or "-".join(values) or "selected", node)


def _variants(role: Role, options: PlanOptions) -> list[Role]:
    def with_labels(one: Role, suffix: str, labels: dict[str, str]) -> Role:
        node = replace(one.node, labels={**one.node.labels, **labels})
        return one._replace(name=f"{one.name}-{suffix}", node=node)

    roles, own = [role], spot_and_arch(role.node)
    if "arm64" in options.allow and own.arch != "arm64":
        roles.append(with_labels(role, "arm64", {ARCH: "arm64", f"beta.{ARCH}": "arm64"}))
    if "spot" in options.allow and not own.spot:
        keys = [key for key in CAPACITY_LABELS if key in role.node.labels] or [CAPACITY_TYPE]
        spot = {key: CAPACITY_LABELS[key][0] for key in keys}
        roles += [with_labels(one, "spot", spot) for one in roles]
    if "taint" in options.allow and OVERFLOW not in role.node.taints:
        taints = (*role.node.taints, OVERFLOW)
        roles += [
            one._replace(name=f"{one.name}-overflow", node=replace(one.node, taints=taints))
            for one in roles
        ]
    return roles


def _suits(one: NodeType, role: Role) -> bool:
    """Another family may have another GPU, and the lists have no prices for Windows."""
    present = {present_type(node) for node in role.members}
    if one.arch != spot_and_arch(role.node).arch or role.has_gpus != (gpus(one.node) > 0):
        return False
    if role.node.labels.get(OS, "linux") != "linux":
        return one.name in present
    return not (role.has_gpus and present) or _family(one.name) in map(_family, present)


def _family(name: str) -> str:
    return re.split("[.-]", name)[0]


def _node(role: Role, one: NodeType, headroom: float) -> Node:
    """But for its size, it is like the role's other nodes. Headroom is held as if requested."""
    size = one.node.allocatable
    allocatable = Resources({**size, **role.node.allocatable.only("ephemeral-storage")})
    spare = Resources({name: int(size.amount(name) * headroom / 100) for name in ("cpu", "memory")})
    return replace(
        role.node,
        name="",
        allocatable=allocatable,
        capacity=one.node.capacity,
        labels={**role.node.labels, **one.node.labels},
        basis=one.node.basis,
        hypothetical=True,
        approximate=False,
        pod_addresses=one.node.pod_addresses,
        other_requests=role.node.other_requests + spare,
    )
