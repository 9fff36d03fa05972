"""What nodes use outside their pods, beyond what their kubelets keep back for that."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.kube.kubelet.allocatable import Waterfall, threshold_bytes
from kuberoom.kube.kubelet.config import MEMORY_SIGNAL
from kuberoom.model.cluster import Node
from kuberoom.model.resources import NOTHING, Amounts, Resources


class HostUse(NamedTuple):
    """`measured` and `beyond` add up the nodes that were measured, and lack the other resources."""

    measured: Resources
    beyond: Resources
    unmeasured: list[str]
    read_once: list[str]

    @property
    def amounts(self) -> Amounts:
        return {name: self.beyond.get(name) for name in RESOURCES}


def host_use(nodes: Sequence[Node], history: Mapping[str, Resources]) -> HostUse:
    """From each node's history, else from one reading. One node's slack helps no other."""
    measured, beyond, unmeasured, read_once = [], [], [], []
    for node in nodes:
        past = history.get(node.name, NOTHING)
        used = Resources({**(node.stats.non_pod if node.stats else {}), **past}).only(*RESOURCES)
        kept = reserved(node)
        measured.append(used)
        beyond.append(Resources({n: max(0, amount - kept.amount(n)) for n, amount in used.items()}))
        if len(used) < len(RESOURCES):
            unmeasured.append(node.name)
        elif len(past) < len(RESOURCES):
            read_once.append(node.name)
    return HostUse(Resources.total(measured), Resources.total(beyond), unmeasured, read_once)


def reserved(node: Node) -> Resources:
    """Huge pages and the eviction threshold come off allocatable too, and are no reservation."""
    if node.capacity is None:
        return NOTHING
    threshold = (node.eviction_hard or {}).get(MEMORY_SIGNAL, "0")
    eviction = Resources(memory=threshold_bytes(threshold, node.capacity.memory))
    unreserved = Waterfall(node.capacity, eviction_hard=eviction).allocatable
    return (unreserved - node.allocatable).only(*RESOURCES).positive()
