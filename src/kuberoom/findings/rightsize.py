"""What to know about a container's usage before following its advice, or why it has none."""

from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some
from kuberoom.model.settings import format_duration
from kuberoom.quantity import describe_amount, format_amount, resource_label


def _either(resources: Sequence[str]) -> str:
    return " or ".join(map(resource_label, resources))


class UnusedDecision(Fact, frozen=True):
    code = "unused-decision"
    severity = "info"
    table: str
    pattern: str

    def words(self) -> Words:
        return Words(
            f"rightsize.{self.table} {self.pattern}",
            "It names no container that was sized.",
            "Check its workload and container, if it was meant for one of these.",
        )


class NoUsage(Fact, frozen=True):
    code = "no-usage"
    container: str
    resources: Sequence[str]

    def words(self) -> Words:
        return Words(
            self.container,
            f"No advice: the window has no {_either(self.resources)} samples of it.",
            "Check that it ran in the window, and that its node's cAdvisor is scraped.",
        )


class ThinData(Fact, frozen=True):
    code = "thin-data"
    container: str
    resources: Sequence[str]
    seconds: int
    needed_seconds: int
    is_job: bool

    def words(self) -> Words:
        setting = "least_job_history" if self.is_job else "least_history"
        return Words(
            self.container,
            f"No {_either(self.resources)} advice: its samples cover "
            f"{format_duration(self.seconds)}, and {format_duration(self.needed_seconds)} are "
            "needed.",
            f"Wait for more history, widen --window, or lower rightsize.{setting}.",
        )


class ShortHistory(Fact, frozen=True):
    """It is `provisional` where the history is too short to lower a request on."""

    code = "short-history"
    container: str
    seconds: int
    provisional: bool

    def words(self) -> Words:
        cause = (
            "which miss most of a day's load" if self.provisional else "under half of the window"
        )
        message = f"Its advice is based on {format_duration(self.seconds)} of samples, {cause}."
        return Words(self.container, message, "Size it again on more history.")


class ZeroUsage(Fact, frozen=True):
    code = "zero-usage"
    container: str
    peak_bytes: float

    def words(self) -> Words:
        return Words(
            self.container,
            f"Its memory peak is {self.peak_bytes:,.0f} bytes, too little for a running "
            "process, so its requests are not lowered.",
            "Check that its runtime reports usage, or that the file's memory is in bytes.",
        )


class RequestAboveLimit(Fact, frozen=True):
    code = "request-above-limit"
    container: str
    resource: str
    proposed: int
    limit: int

    def words(self) -> Words:
        return Words(
            self.container,
            f"The proposed {describe_amount(self.resource, self.proposed)} is above its limit of "
            f"{format_amount(self.resource, self.limit)}, which Kubernetes refuses. "
            "The change stops at the limit.",
            "Raise or remove the limit, then size it again.",
        )


class OomKilled(Fact, frozen=True):
    code = "oom-killed"
    container: str
    limit: int

    def words(self) -> Words:
        return Words(
            self.container,
            "It was OOM-killed, so it needed more than was measured, and its memory is not lowered."
            + (f" Its limit is {format_amount('memory', self.limit)}." if self.limit else ""),
            "Raise its memory limit or fix the leak, then size it again on new history.",
        )


class CpuThrottled(Fact, frozen=True):
    code = "cpu-throttled"
    container: str
    share: float

    def words(self) -> Words:
        return Words(
            self.container,
            f"It was throttled in {self.share:.0%} of its CPU periods, so it wants more "
            "than was measured.",
            "Raise or remove its CPU limit, then size it again on new history.",
        )


class DatabaseBuffers(Fact, frozen=True):
    code = "database-buffers"
    container: str
    proposed: int

    def words(self) -> Words:
        return Words(
            self.container,
            "It is a database, whose buffers may not have filled; "
            f"{describe_amount('memory', self.proposed)} must hold them when they do.",
            "Compare it with shared_buffers, innodb_buffer_pool_size, maxmemory or the like.",
        )


class EvictionRisk(Fact, frozen=True):
    code = "eviction-risk"
    policy: str
    containers: Sequence[str]

    def words(self) -> Words:
        return Words(
            f"policy {self.policy}",
            f"It requests less memory than the measured peak for "
            f"{plural(len(self.containers), 'container')} ({some(self.containers)}). If pods on "
            "one node peak together and it runs short, the kubelet evicts pods that are above "
            "their requests, or the kernel kills a process if memory runs out faster than that.",
            "`kuberoom rightsize --backtest` shows how often a node would have run short. List "
            "workloads that must not be evicted under rightsize.classes.critical.",
        )


class OlderSamples(Fact, frozen=True):
    code = "older-samples"
    severity = "info"
    source: str
    window: int
    series: int
    with_higher_peak: Sequence[str]

    def words(self) -> Words:
        higher = some(self.with_higher_peak)
        return Words(
            self.source,
            f"Only the last {format_duration(self.window)} of each series counts, which leaves out "
            f"samples of {self.series:,} series."
            + (f" They hold a higher memory peak for {higher}." if higher else ""),
            "Widen --window to use them.",
        )


class SeriesUnmatched(Fact, frozen=True):
    code = "usage-unmatched"
    severity = "info"
    series: Sequence[str]

    def words(self) -> Words:
        return Words(
            plural(len(self.series), "series name"),
            f"No single container is named by {some(self.series)}.",
            "Name each series after its workload; add namespace and container columns if needed.",
        )


class UsageOfOthers(Fact, frozen=True):
    code = "usage-unmatched"
    source: str
    series: Sequence[str]

    def words(self) -> Words:
        return Words(
            self.source,
            f"It has usage data for {some(self.series)}, but for no workload in the input.",
            "Check that both are of one cluster. For manifests, check -n and --release.",
        )
