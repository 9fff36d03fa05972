"""Findings about a workload, wherever it is looked at."""

from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import describe, format_amount, resource_label


def _exact_memory(thousandths: int) -> str:
    return f"{thousandths}m" if thousandths % 1000 else format_amount("memory", thousandths // 1000)


class NoRequests(Fact, frozen=True):
    code = "no-requests"

    workload: str
    resources: Sequence[str]

    def words(self) -> Words:
        missing = " or ".join(map(resource_label, self.resources))
        return Words(
            self.workload,
            f"It requests no {missing}, so the scheduler keeps none for it.",
            "Set resources.requests; kuberoom rightsize proposes values from real usage.",
        )


class SuspiciousQuantity(Fact, frozen=True):
    """Each amount is a container's name and its memory, in thousandths of a byte."""

    code = "suspicious-quantity"

    workload: str
    amounts: Sequence[tuple[str, int]]

    def words(self) -> Words:
        tiny = some(f"Container {name} has memory {_exact_memory(n)}" for name, n in self.amounts)
        return Words(
            self.workload,
            f"{tiny}: in memory, m means thousandths of a byte, and no suffix bytes.",
            "Write Mi, as in 512Mi.",
        )


class ReplicasOutsideAutoscaler(Fact, frozen=True):
    code = "replicas-outside-autoscaler"

    workload: str
    stated: int
    autoscaler: str
    scaled_to: int

    def words(self) -> Words:
        return Words(
            self.workload,
            f"It states {plural(self.stated, 'replica')}, but {self.autoscaler} scales it at "
            f"once, so it is counted at {self.scaled_to:,}.",
            "Leave out spec.replicas, or set it within the autoscaler's range.",
        )


class UnknownOverhead(Fact, frozen=True):
    code = "unknown-overhead"

    workload: str
    runtime_class: str

    def words(self) -> Words:
        return Words(
            self.workload,
            f"RuntimeClass {self.runtime_class} may add overhead, and it is not in the input, so "
            "the requests are a lower bound.",
            "Add the RuntimeClass to SOURCE, or name a cluster that has it.",
        )


class UncountedPods(Fact, frozen=True):
    code = "uncounted-pods"

    key: WorkloadKey
    group: str
    cause: str

    def words(self) -> Words:
        pattern = "/".join(filter(None, (self.group, self.key.kind)))
        return Words(
            str(self.key),
            f"Its pods are not counted, so the totals are a lower bound: {self.cause}.",
            "Add what is missing to SOURCE, or in kuberoom.toml declare the pods under "
            f'[[footprint.kind]] or put "{pattern}" in footprint.ignore.',
        )


class ShareOfNoNode(Fact, frozen=True):
    code = "uncounted-pods"

    workload: str

    def words(self) -> Words:
        return Words(
            self.workload,
            "Its size is a share of each node, and no node is given.",
            "Name a cluster or --node, or give it requests to stand in for the share.",
        )


class AssumedSidecar(Fact, frozen=True):
    code = "assumed-sidecar"
    severity = "info"

    name: str
    requests: Resources
    workloads: Sequence[str]

    def words(self) -> Words:
        return Words(
            f"sidecar {self.name}",
            f"It is injected into {some(self.workloads)}. Unless a cluster's pods show its size, "
            f"it is assumed to request {describe(self.requests)}.",
            "State its requests in the pods' annotations, or under [[footprint.sidecar]].",
        )


class UnknownInjection(Fact, frozen=True):
    code = "unknown-injection"

    namespace: str
    sidecar: str

    def words(self) -> Words:
        return Words(
            f"Namespace/{self.namespace}",
            f"Its labels decide whether {self.sidecar} is injected, and it is not in the input, "
            "so the totals are a lower bound.",
            "Add the Namespace to SOURCE, name a cluster, or list the sidecar's namespaces "
            "instead of namespace_selector.",
        )
