"""What a plan must hold: every workload, taken off today's nodes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.kube.rules.new_nodes import new_node, template_of, with_nodes
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.prices import is_spot
from kuberoom.kube.rules.selectors import equal_to
from kuberoom.model.cluster import ARCH, Node, Release, Snapshot
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.simulator.state.nodes import NodeTable
from kuberoom.simulator.state.setup import Setup

# Marks the pools of a DaemonSet that is known only by its pods. It is in no output.
DAEMON_MARK = "+daemon/"
_CONTROL_PLANE = {"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}


class SpotAndArch(NamedTuple):
    """A pod stays on such nodes, unless the options allow others."""

    spot: bool = False
    arch: str = "amd64"


def spot_and_arch(node: Node) -> SpotAndArch:
    return SpotAndArch(is_spot(node), node.labels.get(ARCH, "amd64"))


class Demand(NamedTuple):
    """`snapshot` has only the DaemonSets that every new node starts with.

    `kept` are the nodes that cannot be replaced, and `others` the rest of today's. The static pods
    of both are in their `other_requests`. `homes` counts where each workload's pods run today.
    `staying` are the workloads with pods that only kept nodes suit, each with just those pods.
    """

    snapshot: Snapshot
    release: Release
    kept: Sequence[Node]
    others: Sequence[Node]
    homes: Mapping[WorkloadKey, Counter[SpotAndArch]]
    from_source: frozenset[WorkloadKey]
    staying: Sequence[Workload]

    @property
    def workloads(self) -> tuple[Workload, ...]:
        return (*self.snapshot.workloads, *self.release.workloads)

    @property
    def today(self) -> list[Node]:
        return [*self.kept, *self.others]

    def on(self, nodes: Sequence[Node]) -> Snapshot:
        """The cluster of the kept nodes and these, with their DaemonSets and the staying pods."""
        every = (*self.kept, *nodes)
        cluster = with_nodes(self.snapshot, [(node.name, node) for node in every])
        pods = (*cluster.pods, *(pod for workload in self.staying for pod in workload.pods))
        return replace(
            cluster, nodes=every, pods=pods, workloads=(*cluster.workloads, *self.staying)
        )

    def less(self, pods: Mapping[WorkloadKey, int]) -> "Demand":
        workloads = (
            replace(w, replicas=max(0, w.replicas - pods[w.key]), autoscaler=None)
            if w.key in pods
            else w
            for w in self.release.workloads
        )
        return self._replace(release=replace(self.release, workloads=tuple(workloads)))


def demand_of(snapshot: Snapshot, release: Release | None) -> Demand:
    setup = Setup(snapshot, release)
    nodes = {n.name: n for n in snapshot.nodes if not _is_serverless(n)}
    static = [w for w in snapshot.workloads if _is_static(w)]
    marks: dict[str, dict[str, str]] = {}
    daemons, moving, homes = list[Workload](), list[Workload](), {}
    for member in (member for member in setup.members if not _is_static(member.workload)):
        workload, installed = member.workload, setup.installed[member.workload]
        bound = [pod for pod in (installed.pods if installed else ()) if pod.holds_room]
        hosts = [nodes[pod.node] for pod in bound if pod.node in nodes]
        homes[workload.key] = Counter(map(spot_and_arch, hosts))
        if workload.behaviour != "daemonset":
            moving.append(_moved(workload, len(bound) - len(hosts), was_bound=bool(bound)))
            continue
        if workload.from_pods:
            mark = {f"{DAEMON_MARK}{workload.key}": ""}
            for pool in {pool_name(host, None) for host in hosts}:
                marks.setdefault(pool, {}).update(mark)
            rules = replace(workload.pod.constraints, node_selector=equal_to(mark))
            workload = replace(
                workload, pod=replace(workload.pod, constraints=rules), from_pods=False
            )
        (moving if release and member.judged else daemons).append(replace(workload, pods=()))
    pinned = _pinned(setup)
    kept, others = list[Node](), list[Node]()
    for node in nodes.values():
        node = replace(
            node,
            labels={**node.labels, **marks.get(pool_name(node, None), {})},
            other_requests=new_node(node, node.name, static).other_requests,
        )
        stays = node.name in pinned or not _CONTROL_PLANE.isdisjoint(node.labels)
        (kept if stays else others).append(node)
    policies = _before_any_pod(setup.policies)
    empty = replace(snapshot, nodes=(), pods=(), machines=(), pools=())
    empty = replace(empty, workloads=tuple(daemons), policies=policies)
    moved = replace(release or Release(), workloads=tuple(moving), policies=policies)
    from_source = frozenset(workload.key for workload in (release.workloads if release else ()))
    tied = dict(_tied_to(setup, kept))
    staying = [replace(w, pods=tied[w.key]) for w in moving if w.key in tied]
    return Demand(empty, moved, kept, others, homes, from_source, staying)


def _is_serverless(node: Node) -> bool:
    labels = node.labels
    is_fargate = labels.get("eks.amazonaws.com/compute-type") == "fargate"
    return is_fargate or labels.get("type") == "virtual-kubelet"


def _is_static(workload: Workload) -> bool:
    key = workload.key
    return key.kind == "Pod" and any(
        p.node and key.name.endswith(f"-{p.node}") for p in workload.pods
    )


def _moved(workload: Workload, out_of_view: int, *, was_bound: bool) -> Workload:
    """Pods on nodes that are out of view stay there. A bare pod may leave its node."""
    if was_bound and workload.key.kind == "Pod":
        rules = replace(workload.pod.constraints, node_name="")
        workload = replace(workload, pod=replace(workload.pod, constraints=rules))
    return replace(workload, pods=(), replicas=max(0, workload.replicas - out_of_view))


def _pinned(setup: Setup) -> set[str]:
    """The nodes that some pod may use, though it may not use the same node under another name."""
    nodes = [template_of(node) for node in setup.table.nodes]
    twins = [new_node(node, f"{node.name}+", ()) for node in nodes]
    table = NodeTable([*nodes, *twins], (), setup.policies, setup.table.volumes)
    pinned = ~setup.table.everywhere
    for member in setup.members:
        if member.workload.behaviour != "daemonset":
            is_bare = member.workload.key.kind == "Pod" and member.running
            for pod_class in (*member.running, *([] if is_bare else [member.current])):
                own, twin = table.eligible(pod_class).reshape(2, -1)
                pinned |= own & ~twin
    return {nodes[node].name for node in pinned.nonzero()[0].tolist()}


def _tied_to(setup: Setup, kept: Sequence[Node]) -> Iterator[tuple[WorkloadKey, tuple[Pod, ...]]]:
    """The pods that no other node suits. Placed afresh, they might find their room taken."""
    names = {node.name for node in kept}
    others = ~setup.table.mask(setup.table.position[name] for name in names)
    for member in setup.members if kept else ():
        tied = (c for c in member.running if not (setup.table.eligible(c) & others).any())
        pods = tuple(pod for pod_class in tied for pod in pod_class.pods if pod.node in names)
        if pods and member.workload.behaviour != "daemonset":
            yield member.workload.key, pods


def _before_any_pod(policies: Policies) -> Policies:
    """The status of a quota or a budget counts today's pods, which are about to be made again."""
    return replace(
        policies,
        quotas=tuple(replace(quota, used=None) for quota in policies.quotas),
        disruption_budgets=tuple(replace(b, allowed=None) for b in policies.disruption_budgets),
    )
