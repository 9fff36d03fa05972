"""How a pod differs from its template, and the same changes made to another pod."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeVar

from msgspec.structs import astuple, replace

from kuberoom.kube.rules.pod_resources import (
    LIMITS,
    REQUESTS,
    Values,
    with_containers,
    with_injected,
)
from kuberoom.model.constraints import Constraints, Selector
from kuberoom.model.mutation import UNCHANGED, Mutation, Priority, ValueChange
from kuberoom.model.pod import Container, PodShape
from kuberoom.model.resources import Resources

Item = TypeVar("Item")

# Kubernetes sets and lifts these taints itself, and gives pods their tolerations by default.
NODE_CONDITION = "node.kubernetes.io/"
ANY_CONTAINER = "*"
_SIDES: dict[Literal["request", "limit"], Values] = {"request": REQUESTS, "limit": LIMITS}


def difference(template: PodShape, pod: PodShape) -> Mutation:
    """What the pod has beyond the template. What it lacks may come from a newer LimitRange."""
    old, new = template.constraints, pod.constraints
    names = {container.name for container in template.containers}
    tolerations = _added(old.tolerations, new.tolerations)
    priority = Priority(pod.priority_class, pod.priority, pod.preempts)
    overhead = pod.sizing.exact_overhead
    found = Mutation(
        tuple(container for container in pod.containers if container.name not in names),
        () if pod.sizing == template.sizing else tuple(_value_changes(template, pod)),
        tuple(t for t in tolerations if not t.key.startswith(NODE_CONDITION)),
        _added(required_labels(old), required_labels(new)),
        # The API server rewrites the terms that a template has, so only a first one is new.
        () if old.spread else new.spread,
        () if old.anti_affinity else new.anti_affinity,
        (priority,) if pod.priority_class and not template.priority_class else (),
        (overhead,) if overhead and not template.sizing.exact_overhead else (),
        _added(template.not_modelled, pod.not_modelled),
    )
    return UNCHANGED if found == UNCHANGED else found


def required_labels(constraints: Constraints) -> Selector:
    """What a node must have, whichever term of the node affinity it meets."""
    terms = [term.labels for term in constraints.node_affinity or ()]
    in_all = tuple(r for r in terms[0] if all(r in term for term in terms)) if terms else ()
    return constraints.node_selector + constraints.runtime_selector + in_all


def mutated(shape: PodShape, mutation: Mutation, *, daemon: bool = False) -> PodShape:
    """A daemon's controller picks nodes by its template, so only the scheduler sees additions."""
    if mutation == UNCHANGED:
        return shape
    if mutation.overhead and not shape.sizing.exact_overhead:
        sizing = replace(shape.sizing, exact_overhead=mutation.overhead[0])
        shape = replace(shape, sizing=sizing, unknown_runtime_class="")
    seen = {container.name for container in mutation.containers}
    kept = (c for c in shape.containers if not (c.assumed and c.name in seen))
    shape = with_containers(shape, (_with_values(c, mutation.values) for c in kept))
    shape = with_injected(shape, mutation.containers)
    if mutation.priority and not shape.priority_class:
        name, value, preempts = astuple(mutation.priority[0])
        shape = replace(shape, priority_class=name, priority=value, preempts=preempts)
    old = shape.constraints
    labels = _added(required_labels(old), mutation.node_selector)
    if daemon:
        new = replace(old, runtime_selector=old.runtime_selector + labels)
    else:
        new = replace(
            old,
            node_selector=old.node_selector + labels,
            tolerations=old.tolerations + _added(old.tolerations, mutation.tolerations),
            spread=old.spread or mutation.spread,
            anti_affinity=old.anti_affinity or mutation.anti_affinity,
        )
    unmodelled = shape.not_modelled + _added(shape.not_modelled, mutation.not_modelled)
    return replace(shape, constraints=new, not_modelled=unmodelled)


def in_any(mutations: Iterable[Mutation]) -> Mutation:
    """All the changes together. Of containers with one name, the largest."""
    columns = zip(*map(astuple, dict.fromkeys(mutations)), strict=True)
    joined = Mutation(*(tuple(dict.fromkeys(sum(column, ()))) for column in columns))
    by_size = sorted(joined.containers, key=lambda c: (c.requests.cpu, c.requests.memory))
    return replace(joined, containers=tuple({c.name: c for c in by_size}.values()))


def in_all(mutations: Sequence[Mutation]) -> Mutation:
    """The changes that every one has. Of containers with one name, the smallest."""
    columns = zip(*map(astuple, mutations), strict=True)
    common = Mutation(
        *(tuple(x for x in one if all(x in r for r in rest)) for one, *rest in columns)
    )
    named = [{c.name: c for c in mutation.containers} for mutation in mutations]
    containers = (
        min((each[name] for each in named), key=lambda c: (c.requests.cpu, c.requests.memory))
        for name in (named[0] if named else ())
        if all(name in each for each in named)
    )
    return replace(common, containers=tuple(containers))


def for_any_workload(mutation: Mutation) -> Mutation:
    """Less what is particular to one workload: values that it stated, and rules among its pods."""
    values = (replace(v, container=ANY_CONTAINER) for v in mutation.values if v.before is None)
    return replace(mutation, values=tuple(dict.fromkeys(values)), spread=(), anti_affinity=())


def _added(old: Sequence[Item], new: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(item for item in new if item not in old)


def _value_changes(template: PodShape, pod: PodShape) -> Iterator[ValueChange]:
    actual = {container.name: container for container in pod.containers}
    for container in template.containers:
        for side, values in _SIDES.items():
            stated = values(container)
            for name, after in values(actual.get(container.name, container)).items():
                if after != stated.get(name):
                    yield ValueChange(container.name, side, name, stated.get(name), after)


def _with_values(container: Container, changes: Sequence[ValueChange]) -> Container:
    """A default yields to a stated value. Where the stated one has changed, the larger counts."""
    sides = {side: dict(values(container)) for side, values in _SIDES.items()}
    for change in changes:
        if change.container in {container.name, ANY_CONTAINER}:
            values = sides[change.side]
            stated = values.get(change.resource)
            if stated == change.before:
                values[change.resource] = change.after
            elif change.before is not None:
                values[change.resource] = max(stated or 0, change.after)
    requests, limits = Resources(sides["request"]), Resources(sides["limit"])
    return replace(container, exact_requests=requests, exact_limits=limits)
