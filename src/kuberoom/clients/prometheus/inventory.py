"""What the store holds: which pods, whose they were, and how often they were scraped."""

import contextlib
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kuberoom.analysis.rightsize.usage import HOUR
from kuberoom.clients.prometheus.client import Labels, TooLargeError
from kuberoom.clients.prometheus.promql import (
    CONTAINERS,
    CPU,
    MEMORY,
    Selection,
    joined,
    one_of,
    quoted,
)
from kuberoom.clients.prometheus.reader import Reader
from kuberoom.errors import InputError
from kuberoom.findings.inputs import NoSeries, SeriesPart
from kuberoom.model.report import Finding, some
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import divide_up

PodName = tuple[str, str]

CLUSTER_LABELS = (
    "cluster",
    "cluster_id",
    "cluster_name",
    "clusterName",
    "k8s_cluster",
    "k8s_cluster_name",
    "kubernetes_cluster",
)
_OWNER_METRICS = {
    "kube_pod_owner": ("Pod", "pod"),
    "kube_replicaset_owner": ("ReplicaSet", "replicaset"),
    "kube_job_owner": ("Job", "job_name"),
}
_USUAL_INTERVAL = 60
_RECENT = 600
_MEMBERS_SAMPLED = 20


class Inventory(Struct, frozen=True):
    """`scope` holds the matchers for the cluster, and `pods` how many series each pod has."""

    scope: str
    pods: dict[PodName, int]
    findings: tuple[Finding, ...]


def cluster_matcher(text: str | None) -> str:
    if not text:
        return ""
    label, _, name = text.partition("=") if "=" in text else ("cluster", "", text)
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", label):
        raise InputError(f"--prometheus-cluster: {label!r} is not a label's name")
    return f"{label}={quoted(name)}"


def label_sets(
    reader: Reader, selector: str, labels: Sequence[str], start: int, end: int
) -> list[Labels]:
    """The values that these labels and the cluster's had together at any time in the span."""
    by = (*labels, *CLUSTER_LABELS)
    return [_labels(by, key) for key in sorted(reader.count_series(selector, by, start, end))]


def _labels(names: Sequence[str], values: Sequence[str]) -> Labels:
    return {name: value for name, value in zip(names, values, strict=True) if value}


def one_cluster(reader: Reader, scope: str, series: Sequence[Labels]) -> str:
    """The scope, narrowed to the only cluster that these series come from."""
    for label in CLUSTER_LABELS:
        names = sorted({labels[label] for labels in series if label in labels})
        if len(names) > 1:
            raise reader.client.error(
                f"it holds several clusters, whose label {label} is {some(names, 8)}; "
                f"choose one, as in --prometheus-cluster {label}={names[0]}"
            )
        if names and not scope:
            scope = one_of(label, ["", *names])
    return scope


def take_inventory(reader: Reader, scope: str, namespace: str, start: int, end: int) -> Inventory:
    within = joined(scope, CONTAINERS, 'pod!=""', _in_namespace(namespace))
    by = ("namespace", "pod", *CLUSTER_LABELS)
    found = {m: reader.count_series(f"{m}{{{within}}}", by, start, end) for m in (CPU, MEMORY)}
    findings = [
        _no_series(reader, metric, scope, namespace, start, end)
        for metric, series in found.items()
        if not series
    ]
    counts = found[CPU] | found[MEMORY]
    pods: Counter[PodName] = Counter()
    for key, count in sorted(counts.items()):
        pods[key[0], key[1]] += count
    scope = one_cluster(reader, scope, [_labels(by, key) for key in counts])
    return Inventory(scope, dict(pods), tuple(findings))


def _in_namespace(namespace: str) -> str:
    return f"namespace={quoted(namespace)}" if namespace else 'namespace!=""'


def _no_series(
    reader: Reader, metric: str, scope: str, namespace: str, start: int, end: int
) -> Finding:
    """Add one matcher at a time, to name the one at fault."""
    checks: dict[SeriesPart, str] = {
        "metric": "",
        "cluster": scope,
        "container": CONTAINERS,
        "pod": 'pod!=""',
        "namespace": 'namespace!=""',
    }
    source, matchers = reader.client.source, ""
    for part, matcher in checks.items():
        matchers = joined(matchers, matcher)
        selector = f"{metric}{{{matchers}}}"
        # One that is there now spares reading the whole window.
        spans = max(start, end - _RECENT), start
        if not any(reader.count_series(selector, (), since, end) for since in spans):
            return NoSeries(source, metric, part, matcher).finding()
    return NoSeries(source, metric, "chosen namespace", _in_namespace(namespace)).finding()


def recorded_owners(
    reader: Reader, scope: str, namespace: str, start: int, end: int
) -> dict[WorkloadKey, WorkloadKey]:
    """Each object's owner according to kube-state-metrics; nothing where that is not scraped."""
    unowned = (f"owner_kind!={quoted(kind)}" for kind in ("", "<none>", "Node"))
    within = joined(scope, _in_namespace(namespace), *unowned, 'owner_is_controller!="false"')
    owners = {}
    for metric, (kind, label) in _OWNER_METRICS.items():
        by = ("namespace", label, "owner_kind", "owner_name")
        found = reader.count_series(f"{metric}{{{within}}}", by, start, end)
        for space, name, owner_kind, owner in filter(all, sorted(found)):
            owners[WorkloadKey(kind, space, name)] = WorkloadKey(owner_kind, space, owner)
    return owners


def scrape_interval(reader: Reader, selection: Selection, start: int, end: int) -> int:
    """The usual time between samples at the slowest series, so that every rate has two.

    A few members are looked at over the whole window, and all of them over its last hour.
    """

    def gap(matchers: str, over: str) -> str:
        counter = f"{CPU}{{{matchers}}}[{over}]"
        return f"idelta({counter}) / irate({counter}) > 0"

    members = selection.members[:: divide_up(len(selection.members), _MEMBERS_SAMPLED)]
    few = Selection(selection.scope, selection.labels, members)
    found = reader.samples(lambda m: f"max({gap(m, '2h')})", (), few, start, end, 2 * HOUR)
    intervals = [min(HOUR, np.median(samples.values)) for samples in found.values()]
    # The first label alone keeps the query short.
    everyone = replace(selection, whole=True).matchers
    for query in (
        f"max(quantile_over_time(0.5, ({gap(everyone, '11m')})[1h:10m]))",
        f"quantile(0.5, {gap(few.matchers, '11m')})",
    ):
        with contextlib.suppress(TooLargeError):
            intervals += (s.value[1] for s in reader.client.instant(query, end) if s.value)
        if intervals:
            return max(1, round(max(intervals)))
    return _USUAL_INTERVAL
