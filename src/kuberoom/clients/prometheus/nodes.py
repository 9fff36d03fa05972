"""What each node uses outside its pods: the whole node less its pods."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from kuberoom.analysis.rightsize.statistics import Samples, measure, timeline
from kuberoom.analysis.rightsize.usage import P95, NodeUsage
from kuberoom.clients.prometheus.client import Labels
from kuberoom.clients.prometheus.inventory import label_sets, one_cluster, scrape_interval
from kuberoom.clients.prometheus.promql import (
    CONTAINERS,
    MEMORY,
    Selection,
    TimeGrid,
    joined,
    one_of,
)
from kuberoom.clients.prometheus.reader import Expression, Key, Reader
from kuberoom.clients.prometheus.whole_node import (
    HOST,
    NODE_LABELS,
    ROOT,
    SOURCES,
    UNAME,
    UNAME_LABEL,
    Part,
    Source,
    host_of,
    shared_labels,
    with_host,
)

_PODS = 'id=~".*/(kubelet-)?kubepods([.]slice)?"'
_NODES_PER_BATCH = 100
_NODES_PER_BATCH_OF_CONTAINERS = 10
# Two scrape jobs are subtracted, and the node's is seldom slower than this.
_LEAST_INTERVAL_ACROSS_JOBS = 60
_TIMELINE_POINTS = 168


def read_nodes(reader: Reader, scope: str, window: int, end: int) -> list[NodeUsage]:
    """From the root and the pods' cgroups, or where those are dropped from the next best source."""
    hosts = _Hosts(reader, scope, window, end)
    attempts = (hosts.less_pods_cgroup(), *map(hosts.less_containers, SOURCES))
    return next(filter(None, map(list, attempts)), [])


class _Hosts:
    def __init__(self, reader: Reader, scope: str, window: int, end: int) -> None:
        self._reader, self._scope, self._window, self._end = reader, scope, window, end

    def less_pods_cgroup(self) -> Iterator[NodeUsage]:
        roots = self._label_sets(MEMORY, ROOT)
        if not (label := _naming_label(roots)):
            return
        scope = one_cluster(self._reader, self._scope, roots)
        names = tuple(sorted({(root[label],) for root in roots if label in root}))
        grid = self._grid(Selection(joined(scope, ROOT), (label,), names))

        def outside(expression: Expression, matchers: str) -> str:
            parts = (f"max by ({label}) ({expression(joined(matchers, m))})" for m in (ROOT, _PODS))
            return " - ".join(parts)

        cores, memory = partial(outside, grid.cores), partial(outside, grid.working_set)
        for first in range(0, len(names), _NODES_PER_BATCH):
            selection = Selection(scope, (label,), names[first : first + _NODES_PER_BATCH])
            yield from _read(self._reader, selection, (label,), grid, cores, memory, {})

    def less_containers(self, source: Source) -> Iterator[NodeUsage]:
        """What pods use outside their containers then counts as the host's."""
        whole = self._label_sets(source.metric, source.matchers)
        if not (whole and (naming := _naming_label(self._containers))):
            return
        scope = one_cluster(self._reader, self._scope, [*whole, *self._containers])
        labels = shared_labels(whole, self._containers)
        if labels is None:
            whole = self._label_sets(UNAME, "")
            labels = shared_labels(whole, self._containers)
        if labels is None:
            return
        node_label, pods_label = labels
        containers = [one for one in self._containers if {naming, pods_label} <= one.keys()]
        names = {host_of(one[pods_label]): one[naming] for one in containers}
        members = tuple(sorted({(one[pods_label],) for one in containers}))
        everyone = Selection(joined(scope, CONTAINERS), (pods_label,), members)
        grid = self._grid(everyone, _LEAST_INTERVAL_ACROSS_JOBS)
        # Only one series of node-exporter has the machine's name.
        by = "instance" if node_label == UNAME_LABEL else node_label

        def outside(node: Part, container: Expression, hosts: set[str], _: str) -> str:
            chosen = (one[by] for one in whole if host_of(one.get(node_label, "")) in hosts)
            within = joined(scope, one_of(by, chosen))
            used = node(grid, joined(within, source.matchers), by)
            if by != node_label:
                uname = f"max by ({by},{node_label}) ({grid.working_set(within, UNAME)})"
                used += f" * on ({by}) group_right () {uname}"
            theirs = one_of(pods_label, (name for (name,) in members if host_of(name) in hosts))
            each = container(joined(scope, CONTAINERS, 'pod!=""', theirs))
            pods = f"sum by ({pods_label}) (max by ({pods_label},namespace,pod,container) ({each}))"
            return f"{with_host(used, node_label)} - {with_host(pods, pods_label)}"

        paired = sorted(names.keys() & {host_of(one.get(node_label, "")) for one in whole})
        # The two sides have their own matchers, so a refused query is split only by time.
        as_one = Selection("", (), ((),))
        for first in range(0, len(paired), _NODES_PER_BATCH_OF_CONTAINERS):
            hosts = set(paired[first : first + _NODES_PER_BATCH_OF_CONTAINERS])
            cores = partial(outside, source.cores, grid.cores, hosts)
            memory = partial(outside, source.memory, grid.working_set, hosts)
            yield from _read(self._reader, as_one, (HOST,), grid, cores, memory, names)

    @cached_property
    def _containers(self) -> list[Labels]:
        return self._label_sets(MEMORY, CONTAINERS)

    def _label_sets(self, metric: str, matchers: str) -> list[Labels]:
        selector = f"{metric}{{{joined(self._scope, matchers)}}}"
        span = self._end - self._window, self._end
        return label_sets(self._reader, selector, (*NODE_LABELS, UNAME_LABEL), *span)

    def _grid(self, everyone: Selection, least_interval: int = 0) -> TimeGrid:
        interval = scrape_interval(self._reader, everyone, self._end - self._window, self._end)
        return TimeGrid(self._window, self._end, max(interval, least_interval))


def _naming_label(series: Sequence[Labels]) -> str:
    return next((name for name in NODE_LABELS if any(name in labels for labels in series)), "")


def _read(
    reader: Reader,
    selection: Selection,
    by: Key,
    grid: TimeGrid,
    cores: Expression,
    working_set: Expression,
    names: Mapping[str, str],
) -> Iterator[NodeUsage]:
    """`names` has the node's name where the label `by` holds something else."""

    def highest_memory(matchers: str) -> str:
        return f"max_over_time(({working_set(matchers)})[{grid.step}s:{grid.interval}s])"

    span = grid.start, grid.settled, grid.step
    cpu = reader.samples(lambda m: f"round({cores(m)}, 0.0001)", by, selection, *span)
    memory = reader.samples(highest_memory, by, selection, *span) if cpu else {}
    for key in sorted(cpu.keys() & memory.keys()):
        millicores = _possible(Samples(cpu[key].times, 1000 * cpu[key].values))
        held = _possible(memory[key])
        if millicores and held:
            kept = min(len(millicores[0].times), len(held[0].times))
            yield NodeUsage(
                names.get(key[0], key[0]),
                measure("cpu", millicores, [P95]),
                measure("memory", held, [P95]),
                timeline(
                    millicores, held, grid.start, grid.end, points=_TIMELINE_POINTS, highest=True
                ),
                samples=kept,
                discarded=min(len(cpu[key].times), len(memory[key].times)) - kept,
            )


def _possible(samples: Samples) -> list[Samples]:
    """The node and its pods are read at different moments, so their difference can be negative."""
    kept = samples.values >= 0
    return [Samples(samples.times[kept], samples.values[kept])] if kept.any() else []
