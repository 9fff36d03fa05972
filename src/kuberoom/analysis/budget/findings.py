"""What keeps a budget from being certain, and what else its reader should know."""

from collections.abc import Iterator

from kuberoom.analysis.budget.coverage import events_left_out
from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.budget.settings import AUTOSCALER, HOST, RESOURCES
from kuberoom.findings import budget as found
from kuberoom.kube.rules.utilization import use_above_requests
from kuberoom.model.name_patterns import matches
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources
from kuberoom.quantity import Units
from kuberoom.scenarios.peaks import without_ceiling


def unknowns(ledger: Ledger) -> Iterator[Finding]:
    """Each of these keeps the budget from a pass."""
    if not ledger.derives:
        return
    snapshot = ledger.snapshot
    if snapshot.coverage.pods_left_out:
        yield from (finding for finding in snapshot.findings if finding.code == "pods-not-listed")
    if HOST in ledger.derived and (names := ledger.host(None).unmeasured):
        yield found.HostUnmeasured(
            names,
            queried=ledger.measured.hosts_were_queried,
            live=bool(snapshot.identity.server),
            read_some_kubelets=any(node.stats for node in snapshot.nodes),
        ).finding()
    if lines := [line for line in events_left_out(snapshot) if line in ledger.derived]:
        yield found.EventsNotListed(lines).finding()
    endless = without_ceiling(ledger.proposed.workloads) if AUTOSCALER in ledger.derived else ()
    yield from (found.UnboundedLine(str(workload)).finding() for workload in endless)


def notes(ledger: Ledger, namespace: str | None, units: Units) -> Iterator[Finding]:
    snapshot = ledger.snapshot
    if HOST in ledger.derived and (names := ledger.host(None).read_once):
        yield found.HostReadOnce(names).finding()
    if idle := {node.name for node in snapshot.nodes} - ledger.pools.of_node.keys():
        pods = (pod for pod in snapshot.pods if pod.node in idle and pod.holds_room)
        held = Resources.total(pod.requests for pod in pods).only(*RESOURCES).positive()
        yield found.NodesLeftOut(sorted(idle), held).finding_in(units)
    others = (w for w in snapshot.workloads if w.key.namespace != namespace)
    if namespace and (snapshot.identity.server or any(w.from_pods for w in others)):
        yield found.OneNamespace(namespace).finding()
    for workload in ledger.proposed.workloads if AUTOSCALER in ledger.derived else ():
        if excess := use_above_requests(workload).only(*RESOURCES):
            use = (workload.pod.requests + excess).only(*excess)
            yield found.ScalesAboveRequests(str(workload), use).finding_in(units)
    yield from _about_settings(ledger)
    yield from _unbudgeted(ledger)


def _about_settings(ledger: Ledger) -> Iterator[Finding]:
    settings = ledger.settings
    if not (ledger.derives or settings.item):
        yield found.NoLines().finding()
    for item in settings.item:
        if item.name.lower() in ledger.derived and not item.replaced:
            yield found.CountedTwice(item.name).finding()
    scaled = [w.key for w in ledger.snapshot.workloads if w.autoscaler]
    for pattern in settings.ceilings:
        if not any(matches(pattern, key.namespace, key.name) for key in scaled):
            yield found.CeilingUnused(pattern).finding()
    label, nodes = settings.pool_label, ledger.snapshot.nodes
    if label is not None and nodes and not any(label in node.labels for node in nodes):
        yield found.PoolLabelUnused(label).finding()


def _unbudgeted(ledger: Ledger) -> Iterator[Finding]:
    """Pods without requests take nothing from the budget, whatever they use."""
    bare = [
        workload.key.name
        for workload in ledger.proposed.workloads
        if workload.resident and workload.replicas
        if not all(workload.pod.requests.amount(name) for name in RESOURCES)
    ]
    if bare:
        yield found.UnbudgetedUse(bare).finding()
