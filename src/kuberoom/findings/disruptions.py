"""What drains, pool upgrades and outages have in common."""

from typing import Literal, NamedTuple

from kuberoom.findings.fact import Words
from kuberoom.findings.placement import (
    Cause,
    InsufficientResources,
    StopsWorkload,
    wrapping,
)
from kuberoom.findings.rejections import Rejection
from kuberoom.model.report import Finding, Severity, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload


class Target(NamedTuple):
    """What is drained, lost or upgraded. Nodes that go together have no name."""

    kind: Literal["node", "nodes", "zone", "pool"]
    name: str
    nodes: tuple[str, ...]

    @property
    def subject(self) -> str:
        return f"Node/{self.name}" if self.kind == "node" else str(self)

    def __str__(self) -> str:
        if self.kind == "nodes":
            return some(self.nodes)
        return self.name if self.kind == "node" else f"{self.kind} {self.name}"


def names(workloads: tuple[Workload, ...]) -> str:
    return some(map(str, workloads), 6)


def with_subject(cause: Cause) -> str:
    subject, message, _ = cause.words()
    return message if isinstance(cause, InsufficientResources) else f"{subject}: {message}"


class FailsInSomeOrders(NamedTuple):
    cause: Cause

    def __str__(self) -> str:
        return f"In an unlucky order it fails: {self.cause.words().message}"


class NoNodeInAnyOrder(StopsWorkload, frozen=True):
    """No proof rules out a placement, but none of so many `orders` led to one."""

    code = "unschedulable"
    why: Rejection
    orders: int

    def words(self) -> Words:
        message = (
            f"Its pod has no node: {self.why}. The pods might fit if placed by hand, but the "
            f"scheduler left one out in each of {self.orders} orders."
        )
        return Words(str(self.workload), message, "Leave more room, or relax the pods' rules.")

    def brief(self) -> str:
        return f"no node for {self.workload}"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return self.why.shortfalls


class AtTarget(Cause, frozen=True):
    """`cause` is why `stranded` pods have no node."""

    target: Target
    stranded: int
    cause: Cause

    def finding(self, severity: Severity | None = None) -> Finding:
        return wrapping(self, self.cause, severity)
