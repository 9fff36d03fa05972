"""The pods of `[[footprint.extra]]`, for which the manifests have no object."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import asdict, replace

from kuberoom.errors import InputError
from kuberoom.findings.workloads import ShareOfNoNode
from kuberoom.kube.operators.blueprint import Plain, Unknowable
from kuberoom.kube.operators.derive import DECLARED
from kuberoom.kube.operators.rules import Interpreter, Made, Resource
from kuberoom.kube.operators.settings import ORIGIN, Extra, KindRule
from kuberoom.kube.schema import pod as pod_schema
from kuberoom.model.cluster import Node, UnknownReason
from kuberoom.model.constraints import NodeTerm, Requirement
from kuberoom.model.resources import Resources
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import divide_up, format_quantity


def extra_workloads(
    extras: Iterable[Extra], interpreter: Interpreter, namespace: str, nodes: Sequence[Node]
) -> tuple[list[Made], list[UnknownReason]]:
    made: list[Made] = []
    unknowns = []
    for extra in extras:
        key = WorkloadKey("Extra", extra.namespace or namespace, extra.name)
        if extra.percent_of_node and nodes:
            made += _by_node_size(extra, key, interpreter, nodes)
        elif all(name in extra.requests for name in extra.percent_of_node):
            made.append(_extra(extra, key, interpreter, {}))
        else:
            unknowns.append(UnknownReason(ShareOfNoNode(str(key)).finding()))
    return made, unknowns


def _extra(extra: Extra, key: WorkloadKey, interpreter: Interpreter, requests: Plain) -> Made:
    shared = {k: v for k, v in asdict(extra).items() if k in KindRule.__struct_fields__}
    shared["requests"] = extra.requests | requests
    rule = KindRule(match=key.kind, **shared)
    try:
        return next(
            interpreter.apply(rule, Resource(ORIGIN, key, pod_schema.Metadata(), {}), DECLARED)
        )
    except Unknowable as cause:
        raise InputError(f"{ORIGIN}: {key}: {cause}") from None


def _by_node_size(
    extra: Extra, key: WorkloadKey, interpreter: Interpreter, nodes: Sequence[Node]
) -> Iterator[Made]:
    """One workload for each size of share, held to the nodes that give that size."""
    sizes: dict[Resources, list[str]] = defaultdict(list)
    for node in nodes:
        shares = {
            name: divide_up(node.allocatable.amount(name) * percent, 100)
            for name, percent in extra.percent_of_node.items()
        }
        sizes[Resources(shares)].append(node.name)
    for number, (size, names) in enumerate(sizes.items(), 1):
        own_key = key._replace(name=f"{key.name}-{number}") if len(sizes) > 1 else key
        requests = {name: format_quantity(name, amount) for name, amount in size.items()}
        made = _extra(extra, own_key, interpreter, requests)
        shape, here = made.workload.pod, Requirement("metadata.name", "In", tuple(names))
        terms = shape.constraints.node_affinity or (NodeTerm(()),)
        held = tuple(replace(term, fields=(*term.fields, here)) for term in terms)
        shape = replace(shape, constraints=replace(shape.constraints, node_affinity=held))
        yield made._replace(workload=replace(made.workload, pod=shape))
