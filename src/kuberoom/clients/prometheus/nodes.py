"""What each node uses outside its pods: the root cgroup less the pods' cgroup."""

from collections.abc import Iterator

from kuberoom.analysis.rightsize.statistics import Samples, measure, timeline
from kuberoom.analysis.rightsize.usage import P95, NodeUsage
from kuberoom.clients.prometheus.inventory import one_cluster, scrape_interval
from kuberoom.clients.prometheus.promql import MEMORY, NodeTable, Selection, joined
from kuberoom.clients.prometheus.reader import Expression, Reader

_ROOT = 'id="/"'
_PODS = 'id=~".*/(kubelet-)?kubepods([.]slice)?"'
_NODE_LABELS = ("node", "kubernetes_io_hostname", "k8s_node_name", "instance")
_NODES_PER_BATCH = 100
_TIMELINE_POINTS = 168


def read_nodes(reader: Reader, scope: str, window: int, end: int) -> Iterator[NodeUsage]:
    roots = reader.label_sets([f"{MEMORY}{{{joined(scope, _ROOT)}}}"], end - window, end)
    label = next((name for name in _NODE_LABELS if any(name in root for root in roots)), None)
    if label is None:
        return
    scope = one_cluster(reader, scope, roots)
    names = tuple(sorted({(root[label],) for root in roots if label in root}))
    everyone = Selection(joined(scope, _ROOT), (label,), names)
    grid = NodeTable(window, end, scrape_interval(reader, everyone, end - window, end))
    for first in range(0, len(names), _NODES_PER_BATCH):
        selection = Selection(scope, (label,), names[first : first + _NODES_PER_BATCH])
        yield from _read_batch(reader, selection, grid)


def _read_batch(reader: Reader, selection: Selection, grid: NodeTable) -> Iterator[NodeUsage]:
    by = selection.labels

    def outside_pods(expression: Expression, matchers: str) -> str:
        parts = (f"max by ({by[0]}) ({expression(joined(matchers, m))})" for m in (_ROOT, _PODS))
        return " - ".join(parts)

    def cores(matchers: str) -> str:
        return f"round({outside_pods(grid.cores, matchers)}, 0.0001)"

    def highest_memory(matchers: str) -> str:
        every_scrape = f"[{grid.step}s:{grid.interval}s]"
        return f"max_over_time(({outside_pods(grid.working_set, matchers)}){every_scrape})"

    span = grid.start, grid.settled, grid.step
    cpu = reader.samples(cores, by, selection, *span)
    memory = reader.samples(highest_memory, by, selection, *span)
    for key in sorted(cpu.keys() & memory.keys()):
        millicores = _possible(Samples(cpu[key].times, 1000 * cpu[key].values))
        held = _possible(memory[key])
        if millicores and held:
            kept = min(len(millicores[0].times), len(held[0].times))
            yield NodeUsage(
                key[0],
                measure("cpu", millicores, [P95]),
                measure("memory", held, [P95]),
                timeline(
                    millicores, held, grid.start, grid.end, points=_TIMELINE_POINTS, highest=True
                ),
                samples=kept,
                discarded=min(len(cpu[key].times), len(memory[key].times)) - kept,
            )


def _possible(samples: Samples) -> list[Samples]:
    """The two cgroups are read at different moments, so their difference can be negative."""
    kept = samples.values >= 0
    return [Samples(samples.times[kept], samples.values[kept])] if kept.any() else []
