"""Findings about what was read: manifests, clusters and Prometheus."""

from typing import Literal

from kuberoom.findings.fact import Fact, Words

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
        return Words("", self.error, "Once that is mended, ask it alone with --context.")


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
