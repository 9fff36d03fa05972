"""The reservations that a review proposes for kubelets that keep nothing back."""

from msgspec.structs import replace

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.analysis.reserve.derive import Reservations, ReservePolicy, derive
from kuberoom.analysis.reserve.values import kubelet_values
from kuberoom.analysis.rightsize.usage import encode_usage
from kuberoom.errors import InputError
from kuberoom.findings.reservations import NodeTypeAssumed, ReservationUnknown, SamplesDropped
from kuberoom.formats.settings import Settings
from kuberoom.load.node_history import history_evidence
from kuberoom.model.cluster import Node
from kuberoom.model.report import Finding
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.review.capacity_findings import unreserved_nodes
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import PoolReservation


def pool_reservations(
    inputs: ReviewInputs, settings: Settings
) -> tuple[list[PoolReservation], list[Finding]]:
    """From each pool's own history, or from the settings. The eviction threshold is left alone."""
    found, findings = [], list[Finding]()
    for pool, members in inputs.ledger.pools.members.items():
        if not (nodes := unreserved_nodes(members)):
            continue
        try:
            derived = _derived(inputs, pool, nodes, settings)
        except InputError as error:
            findings.append(ReservationUnknown(pool, str(error)).finding())
            continue
        if pool not in derived.platforms:
            findings.append(ReservationUnknown(pool).finding())
            continue
        values = derived.platforms[pool]
        if values.node_type_basis == "assumed":
            findings.append(NodeTypeAssumed(pool, values.node_type, in_review=True).finding())
        left_out = {NodeTypeAssumed.code, SamplesDropped.code}
        findings += (f for f in derived.findings if f.code not in left_out)
        maps = [
            m.only(*RESOURCES).positive() for m in (values.kube_reserved, values.system_reserved)
        ]
        kube, system = maps
        found.append(
            PoolReservation(
                pool,
                tuple(node.name for node in nodes),
                Resources.total(maps).amounts(),
                kubelet_values(kube, system, NOTHING),
                kubelet_values(kube * 0, system * 0, NOTHING),
            )
        )
    return found, findings


def _derived(
    inputs: ReviewInputs, pool: str, nodes: list[Node], settings: Settings
) -> Reservations:
    evidence, names = [], {node.name for node in nodes}
    if inputs.usage and (measured := tuple(n for n in inputs.usage.nodes if n.name in names)):
        usage = replace(inputs.usage, containers=(), workloads=(), nodes=measured)
        snapshot = replace(inputs.snapshot, usage=encode_usage(usage))
        evidence = history_evidence(None, None, snapshot, settings, pool)
    smallest = settings.envelope.node_minimum.memory
    return derive(evidence, ReservePolicy(settings.reserve, settings.topology, smallest), [pool])
