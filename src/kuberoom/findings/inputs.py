"""Findings about what was read: manifests, clusters and Prometheus."""

from collections.abc import Sequence
from typing import Literal

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some

SeriesPart = Literal["metric", "cluster", "container", "pod", "namespace", "chosen namespace"]


class DefinedTwice(Fact, frozen=True):
    code = "defined-twice"

    key: str
    first: str
    last: str

    def words(self) -> Words:
        return Words(
            self.key,
            f"It is defined differently in {self.first} and {self.last}; the later counts, as "
            "with kubectl.",
            "Remove or rename one of them.",
        )


class NoWorkloadsListed(Fact, frozen=True):
    code = "pods-not-listed"

    def words(self) -> Words:
        return Words(
            "cluster",
            "The input has nodes but no pods or workloads, so what runs there is unknown.",
            "Dump both: kubectl get nodes,pods -A -o json.",
        )


class NoAnswer(Fact, frozen=True):
    """A fleet's report gives it the context as its subject."""

    code = "no-answer"
    severity = "error"

    error: str

    def words(self) -> Words:
        return Words("", self.error, "Once that is fixed, check it alone with --context.")


class NoSeries(Fact, frozen=True):
    """`matcher` is the first that leaves no series, and `lacking` what it selects by."""

    code = "no-series"

    source: str
    metric: str
    lacking: SeriesPart
    matcher: str

    def words(self) -> Words:
        metric = self.metric
        relabel = "Keep cAdvisor's namespace, pod and container labels when it is scraped."
        match self.lacking:
            case "metric":
                message = f"It has no {metric} in the window."
                remedy = "Scrape each kubelet's /metrics/cadvisor."
            case "cluster":
                message, remedy = f"No {metric} has {self.matcher}.", "Check --prometheus-cluster."
            case "chosen namespace":
                message, remedy = f"No {metric} has {self.matcher}.", "Check -n."
            case "container":
                message = f"No {metric} names a container in the label `container`."
                remedy = relabel
            case label:
                message, remedy = f"No container's {metric} has the label `{label}`.", relabel
        return Words(self.source, message, remedy)


class PodsNotListed(Fact, frozen=True):
    code = "pods-not-listed"

    def words(self) -> Words:
        return Words(
            "cluster",
            "The input has nodes but none of their pods, so what already runs there is unknown. "
            "A SOURCE is placed on these nodes as if they were empty.",
            "Dump both: kubectl get nodes,pods -A -o json.",
        )


class NodesWithoutPods(Fact, frozen=True):
    code = "node-without-pods"
    severity = "info"

    nodes: Sequence[str]

    def words(self) -> Words:
        return Words(
            "cluster",
            f"No pod in the input is on {some(self.nodes)}, which is rare for a running node.",
            "Check that the dump has every namespace: kubectl get pods -A -o json.",
        )


class ApproximateRequests(Fact, frozen=True):
    code = "approximate"

    nodes: Sequence[str]

    def words(self) -> Words:
        return Words(
            "cluster",
            f"Requests on {plural(len(self.nodes), 'node')} ({some(self.nodes)}) come from "
            "describe text, which leaves out pod-level requests, pod labels and owners.",
            "Add the pods as objects: kubectl get pods -A -o json.",
        )


class NoAllocatable(Fact, frozen=True):
    code = "no-allocatable"

    node: str
    resources: Sequence[str]

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"It reports no allocatable {some(self.resources)}, which the scheduler takes as none.",
            "Check that its kubelet has registered, or that the dump has its status.",
        )


class NoCluster(Fact, frozen=True):
    code = "no-cluster"

    error: str

    def words(self) -> Words:
        return Words(
            "kubeconfig",
            "No fit is checked, and only manifests can give the current requests.",
            self.error,
        )


class TooLittleUsage(Fact, frozen=True):
    code = "not-sized"
    severity = "info"

    containers: int

    def words(self) -> Words:
        return Words(
            plural(self.containers, "container"),
            "Where there is too little usage to size a request, the proposal keeps it.",
            "`kuberoom rightsize` says what each one lacks.",
        )


class UseUnknown(Fact, frozen=True):
    code = "use-unknown"

    def words(self) -> Words:
        return Words(
            "nodes",
            "Neither metrics-server nor a kubelet said what is in use.",
            "Install metrics-server and apply deploy/optional-metrics.yaml.",
        )
