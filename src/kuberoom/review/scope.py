"""What a review looked at, so that what it did not look at is called neither gone nor new."""

from collections.abc import Iterator

from kuberoom.analysis.budget.settings import AUTOSCALER
from kuberoom.kube.schema.objects import resource_name
from kuberoom.model.cluster import Snapshot
from kuberoom.review.comparison import Point, Unlike
from kuberoom.review.earlier import Earlier, EarlierFinding, EarlierWorkload
from kuberoom.review.report import ReviewedCluster

AUTOSCALERS = "horizontalpodautoscalers"

_CONTROLLERS = {
    "deployments",
    "statefulsets",
    "daemonsets",
    "replicasets",
    "replicationcontrollers",
    "jobs",
    "cronjobs",
}
_BUDGET_RESTS_ON = {"nodes", "pods", AUTOSCALERS, *_CONTROLLERS}
# The subject of these findings is the resource that was not listed.
_LIST_MISSING = {"forbidden", "not-listed"}
_NOT_SIZED = {"no-usage", "thin-data", "zero-usage"}
_NEED_USAGE = {"over-requested", "under-requested"}
# Not every source of usage has the series for these.
_NEED_SERIES = {"cpu-throttled", "oom-killed"}


def unlike(one: ReviewedCluster | Point, other: ReviewedCluster | Point) -> Iterator[Unlike]:
    """A dump names no server, so it may be of any cluster."""
    if one.server and other.server and one.server != other.server:
        yield "server"
    if one.namespace != other.namespace:
        yield "namespace"
    if set(one.selector.split(",")) != set(other.selector.split(",")):
        yield "selector"


class Scope:
    """Of this review, the `snapshot` also shows what exists outside its scope."""

    def __init__(self, review: Earlier, snapshot: Snapshot | None = None) -> None:
        self.review, self.target, self._snapshot = review, review.target, snapshot
        self.workloads = {str(workload.key): workload for workload in review.workloads}
        self._kinds = {workload.kind for workload in review.workloads}
        self._existing = {
            key for w in (snapshot.workloads if snapshot else ()) for key in (w.key, w.alias)
        }
        codes = {finding.code for finding in review.findings}
        self.missing = {f.subject for f in review.findings if f.code in _LIST_MISSING}
        self.unread = self.missing & _BUDGET_RESTS_ON
        if "events-not-listed" in codes:
            self.unread |= {AUTOSCALERS, *_CONTROLLERS}
        if self.target.pods is None:
            self.unread.add("pods")
        unsized = {self.workload_of(f) for f in review.findings if f.code in _NOT_SIZED}
        self.measured = {
            name
            for name, workload in self.workloads.items()
            if review.window and name not in unsized
            if None not in (workload.demand or {}).values()
        }
        self.has_autoscalers = any(
            line.name == AUTOSCALER and any(line.current.values()) for line in review.budget.lines
        )
        self.series_from = review.sources and "no-series" not in codes and review.sources.usage

    def workload_of(self, finding: EarlierFinding) -> str | None:
        """A subject is a workload, one of its containers, or something else."""
        names = finding.subject, finding.subject.rpartition("/")[0]
        return next((name for name in names if name in self.workloads), None)

    def unread_for(self, kind: str) -> set[str]:
        """An operator's resource is known by the controller that it owns, which may be any."""
        resource = resource_name(kind)
        lists = {resource} if resource in {"pods", *_CONTROLLERS} else _CONTROLLERS
        return self.unread & {"pods", *lists}

    def read(self, resource: str) -> bool:
        """A dump that has none of a kind may have left it out."""
        is_silent = self._snapshot and self._snapshot.coverage.of(resource) != "listed"
        return resource not in self.missing | self.unread and not is_silent

    def rules_out(self, workload: EarlierWorkload, other: "Scope") -> bool:
        """Whether this review would have listed a workload of `other`, had it existed."""
        differences = set(unlike(self.target, other.target))
        if "server" in differences or self.target.namespace not in {None, workload.namespace}:
            return False
        if self._snapshot:
            if workload.key in self._existing:
                return False
        elif self.target.selector and "selector" in differences:
            return False
        unread = self.unread_for(workload.kind)
        if workload.resident and workload.pods:
            return "pods" not in unread and unread == other.unread_for(workload.kind)
        # With no pods to show for it, it takes the list of its kind, which a dump may leave out.
        return not unread and bool(self.target.server or workload.kind in self._kinds)


class Pair:
    """Two reviews, and which of the things that they name can be set side by side."""

    def __init__(self, earlier: Scope, now: Scope) -> None:
        self.earlier, self.now = earlier, now
        self.differences = set(unlike(earlier.target, now.target))
        self.same_scope = not self.differences and earlier.unread == now.unread
        self.compared = set(filter(self._is_compared, earlier.workloads | now.workloads))
        self._in_part = [side for side in (earlier, now) if side.workloads.keys() - self.compared]
        # The verdict is under the proposal, and that follows from what was measured.
        self._proposed_alike = all(
            name in earlier.measured and name in now.measured
            for name in earlier.workloads.keys() & now.workloads.keys()
            if any(
                w.proposed != w.requested for w in (earlier.workloads[name], now.workloads[name])
            )
        )

    def _is_compared(self, name: str) -> bool:
        old, new = self.earlier.workloads.get(name), self.now.workloads.get(name)
        if old is None or new is None:
            has, lacks = (self.now, self.earlier) if new else (self.earlier, self.now)
            return lacks.rules_out(has.workloads[name], has)
        # A row counts only the pods that were seen, on the nodes that were.
        hidden = (self.earlier.unread ^ self.now.unread) & {"nodes", "pods"}
        return old.pods == new.pods or not (hidden or "selector" in self.differences)

    def looked_for(self, finding: EarlierFinding, found_by: Scope) -> bool:
        """Whether the other review would have made this finding, had its cause been there."""
        other = self.now if found_by is self.earlier else self.earlier
        name, code = found_by.workload_of(finding), finding.code
        if "server" in self.differences or "pods" in other.unread:
            return False
        if name and name not in self.compared:
            return False
        if name and name not in other.workloads:
            return True
        if code == "ceiling-beyond-nodes":
            in_view = other.read(AUTOSCALERS) and "nodes" not in other.unread
            same_scope = "selector" not in self.differences if name else self.same_scope
            return in_view and same_scope and other.missing <= found_by.missing
        if name is None or finding.topic == "verdict":
            return self._saw_whole_cluster(finding, found_by, other)
        kind = other.workloads[name].kind
        if not other.unread_for(kind) <= found_by.unread_for(kind):
            return False
        if code in _NEED_SERIES and other.series_from != found_by.series_from:
            return False
        if code.startswith("hpa-") and not other.read(AUTOSCALERS):
            return False
        needs_usage = code in _NEED_USAGE | _NEED_SERIES or finding.topic == "caution"
        return name in other.measured or not needs_usage

    def _saw_whole_cluster(self, finding: EarlierFinding, found_by: Scope, other: Scope) -> bool:
        if not (self.same_scope and other.missing <= found_by.missing):
            return False
        if finding.topic not in {"verdict", "caution"}:
            return finding.code != "empty-namespace" or other.read("namespaces")
        return (
            self._proposed_alike
            and found_by not in self._in_part
            and (other.read(AUTOSCALERS) or not found_by.has_autoscalers)
        )
