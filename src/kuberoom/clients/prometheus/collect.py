"""Reading a cluster's history in batches, a few queries at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from kuberoom.analysis.rightsize.owners import Owners
from kuberoom.analysis.rightsize.statistics import Trace
from kuberoom.analysis.rightsize.usage import (
    FORMAT_VERSION,
    ContainerUsage,
    Usage,
    Wanted,
    WorkloadUsage,
    in_order,
)
from kuberoom.clients.prometheus.batch import QueryBatch
from kuberoom.clients.prometheus.batch_usage import BatchUsage
from kuberoom.clients.prometheus.client import Client
from kuberoom.clients.prometheus.inventory import (
    Inventory,
    PodName,
    recorded_owners,
    scrape_interval,
    take_inventory,
)
from kuberoom.clients.prometheus.nodes import read_nodes
from kuberoom.clients.prometheus.promql import CONTAINERS, Selection, TimeGrid, joined
from kuberoom.clients.prometheus.reader import Reader
from kuberoom.clients.threads import concurrently
from kuberoom.model.progress import Progress
from kuberoom.model.workload import Workload, WorkloadKey

SERIES_PER_BATCH = 500


class StoredUsage:
    """The `window` seconds before `end`. `scope` is a label matcher for the cluster, or empty."""

    def __init__(
        self,
        client: Client,
        scope: str,
        namespace: str,
        workloads: Sequence[Workload],
        window: int,
        end: int,
    ) -> None:
        self._reader, self._scope, self._namespace = Reader(client), scope, namespace
        self._workloads, self._window, self._end = workloads, window, end
        self._start = end - window

    def usage(self, wanted: Wanted, progress: Progress, *, charts: bool) -> Usage:
        def read(batch: QueryBatch) -> tuple[list[ContainerUsage], list[WorkloadUsage]]:
            found = BatchUsage(batch, wanted, charts=charts)
            return list(found.containers()), list(found.workloads())

        parts = concurrently(read, list(self._batches()), "Reading usage", progress)
        containers = (container for found, _ in parts for container in found)
        workloads = (workload for _, found in parts for workload in found)
        return replace(
            self._nothing(),
            containers=in_order(containers),
            workloads=tuple(sorted(workloads, key=lambda w: (w.namespace, w.workload, w.kind))),
            findings=self._inventory.findings,
        )

    def with_nodes(self, usage: Usage | None = None) -> Usage:
        nodes = read_nodes(self._reader, self._scope, self._window, self._end)
        return replace(usage or self._nothing(), nodes=tuple(nodes))

    def traces(self, progress: Progress) -> list[Trace]:
        parts = concurrently(QueryBatch.traces, list(self._batches()), "Reading samples", progress)
        return [trace for part in parts for trace in part]

    def _nothing(self) -> Usage:
        source, span = self._reader.client.source, (self._start, self._end)
        return Usage(FORMAT_VERSION, source, self._window, *span, namespace=self._namespace)

    @cached_property
    def _inventory(self) -> Inventory:
        return take_inventory(self._reader, self._scope, self._namespace, self._start, self._end)

    def _batches(self) -> Iterator[QueryBatch]:
        inventory, reader, span = self._inventory, self._reader, (self._start, self._end)
        if not inventory.pods:
            return
        recorded = recorded_owners(reader, inventory.scope, self._namespace, *span)
        owners = Owners(self._workloads, recorded)
        pods: dict[WorkloadKey, list[PodName]] = defaultdict(list)
        for pod in inventory.pods:
            pods[owners.of(*pod)].append(pod)
        scope = joined(inventory.scope, CONTAINERS)
        everyone = Selection(scope, ("namespace", "pod"), tuple(inventory.pods))
        interval = scrape_interval(reader, everyone, *span)
        sizes = Counter(namespace for namespace, _ in inventory.pods)
        for brief in (False, True):
            chosen = {k: p for k, p in pods.items() if (k.kind in {"Job", "CronJob"}) == brief}
            for members in _packed(chosen, inventory.pods):
                held = Counter(namespace for namespace, _ in members)
                whole = all(count == sizes[namespace] for namespace, count in held.items())
                selection = replace(everyone, members=tuple(members), whole=whole)
                grid = TimeGrid(self._window, self._end, interval, brief)
                yield QueryBatch(reader, selection, members, grid)


def _packed(
    pods: dict[WorkloadKey, list[PodName]], series: dict[PodName, int]
) -> Iterator[dict[PodName, WorkloadKey]]:
    """Whole workloads, so that each batch can be reduced alone."""
    members: dict[PodName, WorkloadKey] = {}
    size = 0
    for key, names in pods.items():
        added = sum(series[name] for name in names)
        if members and size + added > SERIES_PER_BATCH:
            yield members
            members, size = {}, 0
        members.update(dict.fromkeys(names, key))
        size += added
    if members:
        yield members
