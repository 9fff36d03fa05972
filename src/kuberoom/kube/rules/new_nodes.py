"""What a node that joins a pool looks like, and which pods could use it.

A template is a `Node` that stands for new ones. It has the name of the node that it was copied
from, or none.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.selectors import holds, is_eligible, tolerates
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import (
    HOSTNAME,
    NODE_COUNT,
    ZONE,
    Node,
    NodeGroup,
    Snapshot,
    UnknownNodes,
)
from kuberoom.model.constraints import Constraints, NodeTerm, Requirement, Selector, Taint
from kuberoom.model.pod import Pod
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import Workload

# These say how one node is doing, or that it is about to go.
_PASSING_TAINTS = (
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "startup-taint.cluster-autoscaler.kubernetes.io/",
    "status-taint.cluster-autoscaler.kubernetes.io/",
    "ignore-taint.cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/",
)
# Karpenter chooses the labels of these domains itself, so a NodePool need not mention them.
_WELL_KNOWN = ("kubernetes.io", "k8s.io", "karpenter.sh", "k8s.aws", "amazonaws.com", "azure.com")
_ZONE_ID = "topology.k8s.aws/zone-id"


def is_passing(taint: Taint) -> bool:
    return taint.key.startswith(_PASSING_TAINTS)


def is_well_known(label: str) -> bool:
    domain = label.rpartition("/")[0]
    return domain.endswith((*_WELL_KNOWN, "csi.aws.com")) and not domain.startswith("node-role.")


def template_of(node: Node) -> Node:
    return replace(
        node,
        taints=tuple(taint for taint in node.taints if not is_passing(taint)),
        cordoned=False,
        ready=True,
        unreachable=False,
        boot_id="",
        stats=None,
        other_requests=NOTHING,
    )


def zones_of(nodes: Iterable[Node]) -> list[str]:
    return sorted(set(map(zone_name, nodes)) - {""})


def is_member(node: Node, group: NodeGroup) -> bool:
    return group.zone in {"", zone_name(node)} and pool_name(node, None) == group.pool


def in_zones(template: Node, zones: Sequence[str], cluster: Sequence[Node]) -> list[Node]:
    """One template for each zone. Volume drivers repeat the zone under labels of their own."""
    keys = [ZONE, *(key for key in template.labels if key.endswith("/zone"))]
    ids = {zone_name(node): node.labels[_ZONE_ID] for node in cluster if _ZONE_ID in node.labels}
    rest = {key: value for key, value in template.labels.items() if key != _ZONE_ID}
    moved = (dict.fromkeys(keys, z) | ({_ZONE_ID: ids[z]} if z in ids else {}) for z in zones)
    return [replace(template, labels=rest | labels) for labels in moved] or [template]


def counted(node: Node) -> Resources:
    """What a node counts for against a ceiling: itself, and its capacity."""
    return node.size + Resources({NODE_COUNT: 1})


def how_many(room: Resources, template: Node, most: int) -> int:
    """How many such nodes there is room for under a ceiling, up to `most`."""
    size = counted(template)
    allowed = (left // size[name] for name, left in room.items() if size.amount(name))
    return max(0, min([most, *allowed]))


def new_node(template: Node, name: str, workloads: Iterable[Workload]) -> Node:
    """It has the static pods of the node that the template was copied from."""
    static = (
        pod.requests
        for workload in workloads
        if workload.key.kind == "Pod" and workload.key.name.endswith(f"-{template.name}")
        for pod in workload.pods
        if pod.node and pod.node == template.name
    )
    labels = {**template.labels, HOSTNAME: name}
    return replace(template, name=name, labels=labels, other_requests=Resources.total(static))


def runs_on(workload: Workload, template: Node) -> bool:
    """Whether it is a DaemonSet that gives such a node a pod.

    Its pods do not show its node affinity, so where only they are known it follows the original.
    """
    if workload.behaviour != "daemonset" or not (workload.resident and workload.replicas):
        return False
    if workload.from_pods and template.name:
        return any(pod.node == template.name for pod in workload.pods)
    return is_eligible(workload.pod.constraints, new_node(template, "+", ()))


def with_nodes(snapshot: Snapshot, named: Sequence[tuple[str, Node]]) -> Snapshot:
    """The cluster with a node of each name and template, running the cluster's DaemonSets."""
    bare = [workload for workload in snapshot.workloads if workload.key.kind == "Pod"]
    workloads, pods = [], list(snapshot.pods)
    for workload in snapshot.workloads:
        is_daemon = workload.behaviour == "daemonset"
        made = [_daemon_pod(workload, n) for n, t in named if is_daemon and runs_on(workload, t)]
        workloads.append(replace(workload, pods=(*workload.pods, *made)) if made else workload)
        pods += made
    nodes = (*snapshot.nodes, *(new_node(template, name, bare) for name, template in named))
    return replace(snapshot, nodes=nodes, pods=tuple(pods), workloads=tuple(workloads))


def _daemon_pod(workload: Workload, node: str) -> Pod:
    shape, key = workload.pod, workload.key
    name = f"{key.name}-{node}"
    return Pod(key.namespace, name, workload.pod_labels, shape, shape.requests, node, "Running")


def might_suit(
    unknown: UnknownNodes,
    constraints: Constraints,
    volumes: Iterable[tuple[NodeTerm, ...] | None] = (),
) -> bool:
    """Whether any node with such labels and taints suits the pod, and each of its volumes."""
    repelling = (taint for taint in unknown.taints if taint.is_hard)
    if constraints.node_name or not all(tolerates(constraints.tolerations, t) for t in repelling):
        return False

    def allows(terms: tuple[NodeTerm, ...] | None) -> bool:
        return any(
            not any(field.operator == "In" for field in term.fields)
            and _may_hold(unknown, constraints.node_selector + term.labels)
            for term in ((NodeTerm(()),) if terms is None else terms)
        )

    return all(map(allows, (constraints.node_affinity, *volumes)))


def _may_hold(unknown: UnknownNodes, wanted: Selector) -> bool:
    for key in {requirement.key for requirement in (*wanted, *unknown.labels)}:
        own = [requirement for requirement in unknown.labels if requirement.key == key]
        if key == HOSTNAME:
            own = [Requirement(key, "In", ("+",))]
        elif not own and unknown.labels_known and not is_well_known(key):
            own = [Requirement(key, "DoesNotExist")]
        both = [*own, *(requirement for requirement in wanted if requirement.key == key)]
        named = {value for requirement in both for value in requirement.values}
        near = {str(int(value) + step) for value in named if value.isdecimal() for step in (-1, 1)}
        candidates = [{}, *({key: value} for value in {"+", *named, *near})]
        if not any(all(holds(one, labels) for one in both) for labels in candidates):
            return False
    return True
