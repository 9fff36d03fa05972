"""What the loss of nodes or of a zone runs into."""

from kuberoom.findings.disruptions import AtTarget, names, with_subject
from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import (
    Cause,
)
from kuberoom.model.report import plural, some
from kuberoom.model.workload import Workload


class NodeLoss(AtTarget, frozen=True):
    """Of the workloads left without a node, some run `once_deleted` and the others `never`."""

    code = "node-loss"
    is_everything: bool
    once_deleted: tuple[Workload, ...]
    never: tuple[Workload, ...]

    def words(self) -> Words:
        subject, them = self.target.subject, "them" if self.target.kind == "nodes" else "it"
        stranded = f"Losing {them} leaves {plural(self.stranded, 'pod')} without a node."
        if self.is_everything:
            where = " in another zone" * (self.target.kind == "zone")
            return Words(subject, f"There is no other node. {stranded}", f"Add a node{where}.")
        message, remedy = f"{stranded} {with_subject(self.cause)}", self.cause.words().remedy
        if self.once_deleted:
            message += f" Only once the dead nodes are deleted: {names(self.once_deleted)}."
        if self.never:
            message += f" Not even with the dead nodes deleted: {names(self.never)}."
        return Words(subject, message, remedy)

    def brief(self) -> str:
        if self.is_everything:
            return "there is no other node"
        return self.cause.brief()


class ZoneLoss(NodeLoss, frozen=True):
    code = "zone-loss"


class WaitsForDeletion(Fact, frozen=True):
    """`others` says whether any other workload has to move, and does so by itself."""

    code = "waits-for-node-deletion"
    workloads: tuple[Workload, ...]
    others: bool

    def words(self) -> Words:
        message = "Their pods are replaced only once the dead node is deleted."
        if self.others:
            message += " The others recover by themselves, by default in about six minutes."
        remedy = (
            "Have something delete dead nodes, or taint them node.kubernetes.io/out-of-service."
        )
        return Words(names(self.workloads), message, remedy)


class NoZones(Cause, frozen=True):
    code = "no-zones"

    def words(self) -> Words:
        return Words(
            "nodes",
            "No node has the label topology.kubernetes.io/zone.",
            "Name the nodes that fail together: `kuberoom fit --lose NODES`.",
        )

    def brief(self) -> str:
        return "no node has a zone"


class PodsOutOfView(Fact, frozen=True):
    code = "pods-out-of-view"
    severity = "info"
    pods: int
    nodes: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            "nodes",
            f"-l or the dump leaves out {some(self.nodes)}. What runs there "
            f"({plural(self.pods, 'pod')}) is taken to stay, and no pod can move there.",
            "To ask whether their pods fit on the other nodes, use `kuberoom fit --drain` or "
            "`kuberoom fit --lose`, not -l.",
        )
