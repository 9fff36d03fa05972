"""The series that tell what a whole node uses, and how they are paired with its containers'."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kuberoom.clients.prometheus.client import Labels
from kuberoom.clients.prometheus.promql import CPU, MEMORY, TimeGrid, joined, quoted

ROOT = 'id="/"'
NODE_LABELS = ("node", "kubernetes_io_hostname", "k8s_node_name", "instance")
HOST = "host"
"""The label that both sides of a subtraction are given."""
UNAME, UNAME_LABEL = "node_uname_info", "nodename"

_WITHOUT_PORT = r"(.+?)(?::[0-9]+)?"

Part = Callable[[TimeGrid, str, str], str]
"""PromQL from a grid, matchers, and the label that tells nodes apart, which alone it keeps."""


class Source(NamedTuple):
    """It is there if `metric` has series with `matchers`."""

    metric: str
    matchers: str
    cores: Part
    memory: Part


def _cgroup(cpu: str, memory: str, matchers: str = "") -> Source:
    return Source(
        memory,
        matchers,
        lambda grid, within, by: f"max by ({by}) ({grid.cores(within, cpu)})",
        lambda grid, within, by: f"max by ({by}) ({grid.working_set(within, memory)})",
    )


def _exporter_cores(grid: TimeGrid, within: str, by: str) -> str:
    busy = grid.cores(joined(within, 'mode!~"idle|iowait|steal"'), "node_cpu_seconds_total")
    return f"sum by ({by}) (max by ({by},cpu,mode) ({busy}))"


def _exporter_memory(grid: TimeGrid, within: str, by: str) -> str:
    """As near to a working set as /proc/meminfo gets: active file pages count, as in a pod's."""

    def field(name: str) -> str:
        return f"max by ({by}) ({grid.working_set(within, f'node_memory_{name}')})"

    total = field("MemTotal_bytes")
    unused = f"{field('MemFree_bytes')} + {field('Inactive_file_bytes')}"
    # Huge pages are already off allocatable.
    optional = (
        field("SReclaimable_bytes"),
        f"{field('HugePages_Total')} * {field('Hugepagesize_bytes')}",
    )
    unused += "".join(f" + ({part} or 0 * {total})" for part in optional)
    return f"({total} - ({unused} or {field('MemAvailable_bytes')}))"


# By preference: the first two are the root cgroup's own figures.
SOURCES = (
    _cgroup(CPU, MEMORY, ROOT),
    _cgroup("node_cpu_usage_seconds_total", "node_memory_working_set_bytes"),
    Source("node_memory_MemTotal_bytes", "", _exporter_cores, _exporter_memory),
)


def host_of(value: str) -> str:
    """A node's name, or its address without the port that was scraped."""
    match = re.fullmatch(_WITHOUT_PORT, value)
    return match[1] if match else ""


def with_host(expression: str, label: str) -> str:
    relabel = f'{quoted(HOST)}, "$1", {quoted(label)}, {quoted(_WITHOUT_PORT)}'
    return f"max by ({HOST}) (label_replace({expression}, {relabel}))"


def shared_labels(whole: Sequence[Labels], containers: Sequence[Labels]) -> tuple[str, str] | None:
    """The label of each side on which the most nodes agree. Scrapers name nodes in many ways."""

    def hosts(series: Sequence[Labels], label: str) -> set[str]:
        return {host_of(labels[label]) for labels in series if label in labels}

    agreed = {
        (first, second): len(hosts(whole, first) & hosts(containers, second))
        for first in (*NODE_LABELS, UNAME_LABEL)
        for second in NODE_LABELS
    }
    best = max(agreed, key=agreed.__getitem__)
    return best if agreed[best] else None
