"""From a pod spec to the constraints that the scheduler applies."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.rules.selectors import OPERATORS, equal_to
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.constraints import (
    Constraints,
    HostPort,
    NodeTerm,
    PodTerm,
    Requirement,
    Selector,
    Spread,
    Toleration,
)

ANY_ADDRESS = "0.0.0.0"

_DAEMON_TOLERATIONS = {
    "NoExecute": ("not-ready", "unreachable"),
    "NoSchedule": ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"),
}


def read_constraints(spec: pod_schema.PodSpec) -> Constraints:
    plain = Constraints(
        node_name=spec.node_name,
        node_selector=equal_to(spec.node_selector) if spec.node_selector else (),
        tolerations=read_tolerations(spec.tolerations),
        host_network=spec.host_network,
        operating_system=spec.os.name if spec.os else "",
        host_ports=tuple(_host_ports(spec)),
    )
    if not (spec.affinity or spec.topology_spread_constraints):
        return plain
    affinity = spec.affinity or pod_schema.Affinity()
    nodes, near, apart = affinity.node_affinity, affinity.pod_affinity, affinity.pod_anti_affinity
    return replace(
        plain,
        node_affinity=read_node_terms(nodes.required),
        affinity=tuple(map(_pod_term, near.required)),
        anti_affinity=tuple(map(_pod_term, apart.required)),
        spread=tuple(map(_spread, spec.topology_spread_constraints)),
        preferred_nodes=tuple(_node_term(p.preference, p.weight) for p in nodes.preferred),
        preferred_pods=(
            *(_pod_term(p.pod_affinity_term, p.weight) for p in near.preferred),
            *(_pod_term(p.pod_affinity_term, -p.weight) for p in apart.preferred),
        ),
    )


def as_daemon(constraints: Constraints) -> Constraints:
    """Add the tolerations that the DaemonSet controller gives its pods."""
    names = [(name, effect) for effect, names in _DAEMON_TOLERATIONS.items() for name in names]
    if constraints.host_network:
        names.append(("network-unavailable", "NoSchedule"))
    added = (Toleration(f"node.kubernetes.io/{n}", "Exists", effect=e) for n, e in names)
    return replace(constraints, tolerations=(*constraints.tolerations, *added))


def read_selector(selector: pod_schema.LabelSelector | None) -> Selector | None:
    if selector is None:
        return None
    return equal_to(selector.match_labels) + _requirements(selector.match_expressions)


def read_node_terms(selector: pod_schema.NodeSelector | None) -> tuple[NodeTerm, ...] | None:
    return None if selector is None else tuple(map(_node_term, selector.node_selector_terms))


@lru_cache(maxsize=1024)
def read_tolerations(tolerations: tuple[pod_schema.Toleration, ...]) -> tuple[Toleration, ...]:
    return tuple(Toleration(t.key, t.operator or "Equal", t.value, t.effect) for t in tolerations)


def _requirements(expressions: tuple[pod_schema.Expression, ...]) -> Selector:
    for expression in expressions:
        if expression.operator not in OPERATORS:
            raise InputError(
                f"matchExpressions[{expression.key}].operator: {expression.operator!r} "
                f"is not one of {', '.join(sorted(OPERATORS))}"
            )
    return tuple(Requirement(e.key, e.operator, e.values) for e in expressions)


def _node_term(term: pod_schema.NodeSelectorTerm, weight: int = 0) -> NodeTerm:
    return NodeTerm(_requirements(term.match_expressions), _requirements(term.match_fields), weight)


def _pod_term(term: pod_schema.AffinityTerm, weight: int = 0) -> PodTerm:
    return PodTerm(
        term.topology_key,
        read_selector(term.label_selector),
        term.namespaces,
        read_selector(term.namespace_selector),
        term.match_label_keys,
        term.mismatch_label_keys,
        weight,
    )


def _spread(spread: pod_schema.SpreadConstraint) -> Spread:
    return Spread(
        spread.topology_key,
        read_selector(spread.label_selector),
        spread.max_skew,
        required=spread.when_unsatisfiable != "ScheduleAnyway",
        min_domains=spread.min_domains,
        honor_affinity=spread.node_affinity_policy != "Ignore",
        honor_taints=spread.node_taints_policy == "Honor",
        match_keys=spread.match_label_keys,
    )


def _host_ports(spec: pod_schema.PodSpec) -> Iterator[HostPort]:
    sidecars = (c for c in spec.init_containers if c.restart_policy == "Always")
    for container in (*sidecars, *spec.containers):
        for port in container.ports:
            if number := port.host_port or (port.container_port if spec.host_network else 0):
                yield HostPort(number, port.protocol or "TCP", port.host_ip or ANY_ADDRESS)
