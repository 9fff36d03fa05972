"""What keeps a budget from being certain, and what else its reader should know."""

from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.shortages import InUnits
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.quantity import Units

KEEP_HOST_SERIES = (
    "Have it scrape node-exporter or the kubelets' /metrics/resource, or keep the cAdvisor series "
    'of id="/" and of kubepods: in kube-prometheus-stack, remove the rule on [id, pod] from '
    "kubelet.serviceMonitor.cAdvisorMetricRelabelings; in Grafana's k8s-monitoring, set "
    "dropEmptyContainerLabels and dropEmptyImageLabels to false under cadvisor.metricsTuning."
)


class HostUnmeasured(Fact, frozen=True):
    """The flags say what was tried, so that the remedy never asks for what was already given."""

    code = "host-unmeasured"
    nodes: Sequence[str]
    queried: bool
    live: bool
    read_some_kubelets: bool

    def words(self) -> Words:
        if self.queried:
            how = f"Prometheus has no history of these nodes. {KEEP_HOST_SERIES}"
        elif not self.live:
            how = "Give --prometheus-url, or read the cluster live."
        elif self.read_some_kubelets:
            how = "Give --prometheus-url: only some kubelets were read."
        else:
            how = "Give --prometheus-url, or grant `get nodes/proxy` so that kubelets can be read."
        return Words(
            some(self.nodes),
            "What runs outside the pods there was not measured, so the host line is unknown.",
            f'{how} Or add to kuberoom.toml a [[budget.item]] with name = "host", replaces = '
            '"host", and the cpu and memory that the nodes use beyond their reservations.',
        )


class EventsNotListed(Fact, frozen=True):
    code = "events-not-listed"
    lines: Sequence[str]

    def words(self) -> Words:
        return Words(
            some(self.lines),
            "The input has pods but none of their controllers, so these lines are unknown.",
            "Read the cluster live, or dump them too: kubectl get "
            "nodes,pods,deploy,rs,sts,ds,jobs,cronjobs,hpa -A -o json.",
        )


class UnboundedLine(Fact, frozen=True):
    code = "no-ceiling"
    workload: str

    def words(self) -> Words:
        return Words(
            self.workload,
            "Its autoscaler has no ceiling, so less may be free than is shown.",
            "Set a maximum scale, or propose one under [budget.ceilings].",
        )


class ScalesAboveRequests(InUnits, frozen=True):
    code = "scales-above-requests"
    workload: str
    use: Resources

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        return Words(
            self.workload,
            f"Its autoscaler's target is above 100%, so it adds pods only when each uses "
            f"{units.both(self.use)}. The budget counts an added pod at that, not at its request.",
            "Raise the request to that amount, and set the target to 100%.",
        )


class HostReadOnce(Fact, frozen=True):
    code = "host-read-once"
    severity = "info"
    nodes: Sequence[str]

    def words(self) -> Words:
        return Words(
            some(self.nodes),
            "The host line is based on one reading of the kubelet, which may miss its peak.",
            "With Prometheus it is the peak of the whole window.",
        )


class NodesLeftOut(InUnits, frozen=True):
    code = "nodes-left-out"
    severity = "info"
    nodes: Sequence[str]
    requested: Resources

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        message = "Cordoned or unready nodes take no pods, so neither they nor their pods count."
        if not self.requested:
            return Words(some(self.nodes), message, "")
        return Words(
            some(self.nodes),
            f"{message} Those pods request {units.both(self.requested)}.",
            "Before a drain, add a [[budget.item]] for the pods that will move.",
        )


class OneNamespace(Fact, frozen=True):
    code = "one-namespace"
    namespace: str

    def words(self) -> Words:
        message = "Of other namespaces only the pods were read, so their peaks are not counted."
        return Words(self.namespace, message, "Leave out -n.")


class NoLines(Fact, frozen=True):
    code = "no-lines"

    def words(self) -> Words:
        return Words(
            "budget",
            "With --node there are no workloads to count, and the settings declare no line.",
            "Add [[budget.item]] lines to kuberoom.toml, or name a cluster.",
        )


class CountedTwice(Fact, frozen=True):
    code = "counted-twice"
    line: str

    def words(self) -> Words:
        message = "A line of this name already comes from the cluster, and both are counted."
        return Words(self.line, message, f'Add replaces = "{self.line.lower()}", or rename it.')


class CeilingUnused(Fact, frozen=True):
    code = "ceiling-unused"
    pattern: str

    def words(self) -> Words:
        return Words(
            self.pattern,
            "No autoscaled workload has this name, so its ceiling changes nothing.",
            "Write NAME or NAMESPACE/NAME of the workload under [budget.ceilings].",
        )


class PoolLabelUnused(Fact, frozen=True):
    code = "pool-label-unused"
    label: str

    def words(self) -> Words:
        message = "No node has this label, so all of them are in one pool."
        return Words(self.label, message, "Correct budget.pool_label, or leave it out.")


class UnbudgetedUse(Fact, frozen=True):
    code = "unbudgeted-use"
    severity = "info"
    workloads: Sequence[str]

    def words(self) -> Words:
        return Words(
            plural(len(self.workloads), "workload"),
            f"A CPU or memory request is missing from {some(self.workloads)}, so the budget "
            "does not count that use.",
            "Set requests. Given usage, kuberoom rightsize proposes them.",
        )


class SurgeInWaves(Fact, frozen=True):
    """`placement` is the summary of placing the whole surge."""

    code = "rollout-slow"
    placement: str

    def words(self) -> Words:
        message = (
            f"The extra pods of the largest rollout may not all fit ({self.placement}), so that "
            "release may finish only in waves, with fewer pods available."
        )
        return Words("surge", message, "Add room for the surge.")
