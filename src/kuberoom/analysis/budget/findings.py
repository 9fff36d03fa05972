"""What keeps a budget from being certain, and what else its reader should know."""

from collections.abc import Iterator

from kuberoom.analysis.budget.coverage import events_left_out
from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.budget.settings import AUTOSCALER, HOST, RESOURCES
from kuberoom.analysis.budget.words import both
from kuberoom.model.name_patterns import matches
from kuberoom.model.report import Finding, plural, some
from kuberoom.model.resources import Resources
from kuberoom.scenarios.peaks import without_ceiling

_DECLARE_HOST = (
    'add to kuberoom.toml a [[budget.item]] with name = "host", replaces = "host", and the cpu '
    "and memory that the nodes use beyond their reservations."
)
_DUMP_EVERYTHING = (
    "Read the cluster live, or dump them too: kubectl get "
    "nodes,pods,deploy,rs,sts,ds,jobs,cronjobs,hpa -A -o json."
)


def doubts(ledger: Ledger) -> Iterator[Finding]:
    """Each of these keeps the budget from a pass."""
    if not ledger.derives:
        return
    snapshot = ledger.snapshot
    if not snapshot.pods_listed:
        yield from (finding for finding in snapshot.findings if finding.code == "pods-not-listed")
    if HOST in ledger.derived and (names := ledger.host(None).unmeasured):
        message = "What runs outside the pods there was not measured, so the host line is unknown."
        remedy = f"{_how_to_measure_hosts(ledger)} Or {_DECLARE_HOST}"
        yield Finding("host-unmeasured", "warning", some(names), message, remedy)
    if lines := [line for line in events_left_out(snapshot) if line in ledger.derived]:
        message = "The input has pods but none of their controllers, so these lines are unknown."
        yield Finding("events-not-listed", "warning", some(lines), message, _DUMP_EVERYTHING)
    endless = without_ceiling(ledger.proposed.workloads) if AUTOSCALER in ledger.derived else ()
    for workload in endless:
        message = "Its autoscaler has no ceiling, so each residual is an upper bound."
        remedy = "Set a maximum scale, or propose one under [budget.ceilings]."
        yield Finding("no-ceiling", "warning", str(workload), message, remedy)


def _how_to_measure_hosts(ledger: Ledger) -> str:
    """It never asks for what was already given."""
    if ledger.measured.hosts_were_queried:
        return 'Have Prometheus keep the cAdvisor series of id="/" and of kubepods for these nodes.'
    if not ledger.snapshot.identity.server:
        return "Give --prometheus-url, or read the cluster live."
    if any(node.stats for node in ledger.snapshot.nodes):
        return "Give --prometheus-url: only some kubelets were read."
    return "Give --prometheus-url, or grant `get nodes/proxy` so that kubelets can be read."


def notes(ledger: Ledger, namespace: str | None) -> Iterator[Finding]:
    snapshot = ledger.snapshot
    if HOST in ledger.derived and (names := ledger.host(None).read_once):
        message = "The host line rests on one reading of the kubelet, which may miss its peak."
        remedy = "With Prometheus it is the peak of the whole window."
        yield Finding("host-read-once", "info", some(names), message, remedy)
    if idle := {node.name for node in snapshot.nodes} - ledger.pools.of_node.keys():
        pods = (pod for pod in snapshot.pods if pod.node in idle and pod.holds_room)
        held = Resources.total(pod.requests for pod in pods).only(*RESOURCES).positive()
        message = "Cordoned or unready nodes take no pods, so neither they nor their pods count."
        message += f" Those pods request {both(held)}." if held else ""
        remedy = "Before a drain, declare a line for the pods that will move." if held else ""
        yield Finding("nodes-left-out", "info", some(sorted(idle)), message, remedy)
    others = (w for w in snapshot.workloads if w.key.namespace != namespace)
    if namespace and (snapshot.identity.server or any(w.from_pods for w in others)):
        message = "Of other namespaces only the pods were read, so their events are not counted."
        yield Finding("one-namespace", "warning", namespace, message, "Leave out -n.")
    yield from _about_settings(ledger)
    yield from _unbudgeted(ledger)


def _about_settings(ledger: Ledger) -> Iterator[Finding]:
    settings = ledger.settings
    if not (ledger.derives or settings.item):
        message = "With --node nothing is derived, and the settings declare no line."
        remedy = "Add [[budget.item]] lines to kuberoom.toml, or name a cluster."
        yield Finding("no-lines", "warning", "budget", message, remedy)
    for item in settings.item:
        if item.name.lower() in ledger.derived and not item.replaced:
            message = "A derived line has the same name, and both are counted."
            remedy = f'Add replaces = "{item.name.lower()}", or rename it.'
            yield Finding("counted-twice", "warning", item.name, message, remedy)
    scaled = [w.key for w in ledger.snapshot.workloads if w.autoscaler]
    for pattern in settings.ceilings:
        if not any(matches(pattern, key.namespace, key.name) for key in scaled):
            message = "No autoscaled workload has this name, so its ceiling changes nothing."
            remedy = "Write NAME or NAMESPACE/NAME of the workload under [budget.ceilings]."
            yield Finding("ceiling-unused", "warning", pattern, message, remedy)
    label, nodes = settings.pool_label, ledger.snapshot.nodes
    if label is not None and nodes and not any(label in node.labels for node in nodes):
        message = "No node has this label, so all of them are in one pool."
        remedy = "Correct budget.pool_label, or leave it out."
        yield Finding("pool-label-unused", "warning", label, message, remedy)


def _unbudgeted(ledger: Ledger) -> Iterator[Finding]:
    """Pods without requests cost the budget nothing, whatever they use."""
    bare = [
        workload.key.name
        for workload in ledger.proposed.workloads
        if workload.resident and workload.replicas
        if not all(workload.pod.requests.amount(name) for name in RESOURCES)
    ]
    if bare:
        yield Finding(
            "unbudgeted-use",
            "info",
            plural(len(bare), "workload"),
            f"A CPU or memory request is missing from {some(bare)}, so no line holds that use.",
            "Set requests; with usage, the proposal does.",
        )
