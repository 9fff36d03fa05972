"""The words of `why`: what keeps a pod waiting, and what would end the wait."""

from collections.abc import Mapping, Sequence
from typing import Literal

from kuberoom.findings import rejections
from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import QuotaExceeded
from kuberoom.findings.pools import (
    GrowthUnknown,
    ceilings_text,
    group_name,
    limits_text,
    more_nodes,
)
from kuberoom.findings.rejections import Reason
from kuberoom.model.cluster import Node, NodeGroup
from kuberoom.model.constraints import Requirement, Taint
from kuberoom.model.pod import Pod
from kuberoom.model.report import plural, sentence, some
from kuberoom.model.resources import Resources
from kuberoom.model.shortfall import Shortfall
from kuberoom.quantity import both, describe_amount, format_amount, format_quantity, resource_label

Field = Literal["nodeSelector", "node affinity"]

NO_NODES = "The cluster has no node."
UNCREATED = "Its controller has not created them yet, and nothing in the input refuses them."
_SIGNS = {"In": "in", "NotIn": "notin", "Gt": ">", "Lt": "<"}


def _selector_text(rule: Requirement) -> str:
    """In the syntax of kubectl's -l."""
    if rule.operator in {"Exists", "DoesNotExist"}:
        return "!" * (rule.operator == "DoesNotExist") + rule.key
    if rule.operator == "In" and len(rule.values) == 1:
        return f"{rule.key}={rule.values[0]}"
    values = ",".join(rule.values)
    return f"{rule.key} {_SIGNS[rule.operator]} " + (
        f"({values})" if "In" in rule.operator else values
    )


class LabelMismatch(Reason, frozen=True):
    """`nearest` may be what was meant, and `values` are those that nodes have for the key."""

    field: Field
    wanted: Requirement
    nearest: Requirement | None = None
    values: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = f"its {self.field} {_selector_text(self.wanted)} does not match"
        if self.nearest:
            return f"{text}; the nearest label is {_selector_text(self.nearest)}"
        return f"{text}; nodes have {some(self.values, 4)}" if self.values else text


class TooSmall(Reason, frozen=True):
    """It would not fit even an empty node. The shortfall's `free` is the most allocatable."""

    shortfall: Shortfall

    def __str__(self) -> str:
        name, most = self.shortfall.resource, self.shortfall.free
        there = f"at most {format_amount(name, most)} is allocatable" if most else "there is none"
        return f"it needs {describe_amount(name, self.shortfall.needed)}, and {there}"


class Cordoned(rejections.UntoleratedTaints, frozen=True):
    pass


class NotReady(rejections.UntoleratedTaints, frozen=True):
    @property
    def remedy(self) -> str:
        return "Repair or replace the nodes that are not ready."


# The names that JSON gives them.
RULES: Mapping[type[Reason], str] = {
    LabelMismatch: "node-selector",
    rejections.NodeMismatch: "node-selector",
    rejections.RuntimeClassMismatch: "node-selector",
    rejections.OtherSystem: "operating-system",
    TooSmall: "node-too-small",
    rejections.Insufficient: "insufficient",
    rejections.SharedMachineFull: "shared-machine",
    rejections.UntoleratedTaints: "taint",
    Cordoned: "cordoned",
    NotReady: "not-ready",
    rejections.VolumeNodeConflict: "volume",
    rejections.ClaimUnbindable: "volume",
    rejections.OutsideAllowedTopologies: "volume",
    rejections.NoStorageCapacity: "volume",
    rejections.AttachLimitReached: "volume",
    rejections.ClaimInUse: "volume",
    rejections.HostPortInUse: "host-port",
    rejections.AntiAffinityConflict: "pod-anti-affinity",
    rejections.AffinityUnmet: "pod-affinity",
    rejections.MaxSkewExceeded: "topology-spread",
    rejections.MissingTopologyLabel: "topology-label",
}


class PendingPodsUnseen(Fact, frozen=True):
    code = "pending-pods-unseen"

    def words(self) -> Words:
        message = "The input does not list the pods that have no node."
        return Words("pods", message, "Add them: kubectl get pods -A -o json.")


def ruled_out(reason: Reason, where: rejections.Where, total: int, *, deciding: bool) -> str:
    if where.nodes == total:
        nodes = {1: "the only node", 2: "both nodes"}.get(total, f"all {total:,} nodes")
    elif where.nodes == 1:
        nodes = f"node {where.first}" + ", the only one that could take it" * deciding
    else:
        nodes = f"the {where.nodes:,} nodes that could take it" if deciding else str(where)
    return f"On {nodes}: {reason}."


def closest(reasons: Sequence[Reason]) -> str:
    def clause(reason: Reason) -> str:
        if isinstance(reason, rejections.Insufficient) and reason.shortfall.resource != "pods":
            return f"{describe_amount(reason.shortfall.resource, reason.shortfall.short)} short"
        return str(reason)

    return "; ".join(map(clause, reasons))


def has_room(nodes: Sequence[str], victims: int) -> str:
    after = f", once the scheduler has preempted {plural(victims, 'pod')}" if victims else " now"
    return f"There is room on {some(nodes)}{after}."


def on_its_node(pod: Pod) -> str:
    if not pod.node:
        return (
            f"The scheduler holds node {pod.nominated} for it, while pods that it preempted stop."
        )
    if pod.phase != "Pending":
        return f"It is not Pending: it is {pod.phase or 'bound'} on node {pod.node}."
    waits = [f"container {t.container} is in {t.waiting}" for t in pod.troubles if t.waiting]
    return (
        f"It has a node, {pod.node}, and has not started" + f": {some(waits)}" * bool(waits) + "."
    )


def waits_for(pod: Pod) -> str:
    return f"The StatefulSet creates its pods in order, and waits for {pod.name} to be ready."


def scheduler_said(said: str) -> str:
    return f'kuberoom finds a node for it, but the scheduler says: "{said.removesuffix(".")}".'


def will_grow(added: Mapping[str, int]) -> str:
    return f"It should help, with {more_nodes(added)}."


def may_grow(doubt: GrowthUnknown) -> str:
    return f"It may help: {doubt.brief()}."


def cannot_grow(groups: Sequence[NodeGroup]) -> str:
    return f"It cannot help, with {ceilings_text(groups)}."


def would_not_help(pools: Sequence[str]) -> str:
    return f"It will not help: no new node of {some(pools)} would take this pod."


def correct_label(reason: LabelMismatch) -> str:
    wanted = _selector_text(reason.wanted)
    if reason.nearest:
        return f"change {wanted} to {_selector_text(reason.nearest)} in its {reason.field}"
    return f"remove {wanted} from its {reason.field}"


def tolerate(taints: Sequence[Taint]) -> str:
    def toleration(taint: Taint) -> str:
        match = f'value: "{taint.value}"' if taint.value else "operator: Exists"
        return f"{{key: {taint.key}, {match}, effect: {taint.effect}}}"

    listed = some(map(toleration, taints), len(taints))
    return f"add the toleration{'s' * (len(taints) > 1)} {listed}"


def lower_request(name: str, wanted: int, amount: int) -> str:
    before, after = format_quantity(name, wanted), format_quantity(name, amount)
    return f"lower the pod's {resource_label(name)} request from {before} to {after}"


def relax(reason: Reason) -> str:
    if isinstance(reason, rejections.HostPortInUse):
        return f"give up hostPort {reason.port}"
    if isinstance(reason, rejections.MaxSkewExceeded):
        return f"set whenUnsatisfiable: ScheduleAnyway in its {reason}"
    return f"make its {reason} preferred instead of required"


def uncordon(nodes: Sequence[str]) -> str:
    return f"uncordon {some(nodes, 6)}"


def add_nodes(count: int, like: Node, larger: Resources, labels: Mapping[str, str]) -> str:
    extras = [f"{both(larger)} allocatable"] if larger else []
    extras += [f"the label {key}={value}" for key, value in labels.items()]
    but = f", but with {some(extras, len(extras))}" if extras else ""
    return f"add {plural(count, 'node')} like {like.name}{but}"


def raise_ceiling(group: NodeGroup, limits: Resources) -> str:
    before, after = limits_text(group.limits), limits_text(limits)
    return f"raise the ceiling of {group_name(group)} from {before} to {after}"


def raise_quota(over: QuotaExceeded) -> str:
    return f"raise {over.term} to {over.enough} in {over.quota}"


def fix(steps: Sequence[str], placed: int, pods: int) -> str:
    partly = f" That places {placed:,} of the {pods:,} pods." if 0 < placed < pods else ""
    return sentence(", and ".join(steps)) + partly
