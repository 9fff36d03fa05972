"""The pods that have no node today, and the cluster without those that no purchase would help."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.why.answers import Answers
from kuberoom.findings.why import RULES, TooSmall
from kuberoom.model.cluster import Snapshot
from kuberoom.model.workload import Workload
from kuberoom.review.answer import StuckPods
from kuberoom.simulator.order import TooMuchWorkError
from kuberoom.simulator.state.setup import Setup

# A copy of a node has its size, labels and taints.
_SAME_ON_A_COPY = {"node-too-small", "node-selector", "operating-system", "taint", "topology-label"}


def stuck_pods(snapshot: Snapshot) -> list[StuckPods]:
    if not (snapshot.nodes and snapshot.coverage.pods_known and _may_wait(snapshot)):
        return []
    setup = Setup(snapshot, None, None, [m for m in snapshot.machines if m.certain])
    try:
        reasons = list(Answers(snapshot, setup).deciding_reasons())
    except TooMuchWorkError:
        return []
    found = [
        StuckPods(
            str(group.pod_class.workload),
            group.pods,
            RULES[type(reason)],
            RULES[type(reason)] in _SAME_ON_A_COPY,
            reason.shortfall if isinstance(reason, TooSmall) else None,
        )
        for group, reason in reasons
        if group.pod_class.required
    ]
    return sorted(found, key=lambda one: (not one.shortfall, not one.unsuited, -one.pods))


def _may_wait(snapshot: Snapshot) -> bool:
    return any(not (pod.node or pod.finished) for pod in snapshot.pods) or any(
        w.behaviour in {"deployment", "statefulset"} and len(w.pods) < w.replicas
        for w in snapshot.workloads
    )


def beyond_help(ledger: Ledger, stuck: Sequence[StuckPods]) -> list[StuckPods]:
    """Those that neither a node like today's nor a proposed request would give a node."""
    resized = {str(workload): workload for workload in ledger.resized.values()}
    seen = {str(w) for w in ledger.current.workloads if w.behaviour != "daemonset"}

    def is_cured(one: StuckPods) -> bool:
        short, smaller = one.shortfall, resized.get(one.workload)
        return bool(short and smaller and smaller.pod.requests.amount(short.resource) <= short.free)

    return [one for one in stuck if one.unsuited and one.workload in seen and not is_cured(one)]


def without(ledger: Ledger, aside: Sequence[StuckPods]) -> Ledger:
    """Their workloads keep the pods that have a node, and neither grow nor change."""
    names = {one.workload for one in aside}
    snapshot, measured = ledger.snapshot, ledger.measured
    gone = {p for w in snapshot.workloads if str(w) in names for p in w.pods if not p.node}

    def placed_part(workload: Workload) -> Workload | None:
        pods = tuple(pod for pod in workload.pods if pod not in gone)
        if not (running := [pod for pod in pods if pod.holds_room]):
            return None
        shape = running[0].shape
        return replace(workload, pods=pods, replicas=len(running), pod=shape, autoscaler=None)

    workloads = (placed_part(w) if str(w) in names else w for w in snapshot.workloads)
    rest = replace(
        snapshot,
        pods=tuple(pod for pod in snapshot.pods if pod not in gone),
        workloads=tuple(filter(None, workloads)),
    )
    resized = tuple(workload for workload in measured.resized if str(workload) not in names)
    return Ledger(rest, replace(measured, resized=resized), ledger.settings, ledger.jobs)
