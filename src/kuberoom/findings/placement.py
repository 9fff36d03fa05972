"""Why pods cannot be created or placed, and why that sometimes cannot be told."""

from abc import abstractmethod
from typing import Literal, NamedTuple

from msgspec.structs import replace

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.rejections import Rejection
from kuberoom.model.report import Finding, Severity, plural, sentence, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload
from kuberoom.quantity import describe_amount, format_amount, format_quantity

RELAX = "Relax that constraint, or add nodes that meet it."


class Cause(Fact, frozen=True):
    """What keeps a scenario from passing."""

    @abstractmethod
    def brief(self) -> str:
        """In a few words, as the scenario's summary."""

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return ()

    @property
    def blocked(self) -> Workload | None:
        """The workload that it stops, where it stops one in particular."""
        return None


class Obstacle(Cause, frozen=True):
    """A cause that holds in every order."""

    severity = "error"


class StopsWorkload(Obstacle, frozen=True):
    """An obstacle to one workload in particular."""

    workload: Workload

    @property
    def blocked(self) -> Workload:
        return self.workload


class InsufficientResources(Obstacle, frozen=True):
    """`users` are the workloads that ask for the resource, the largest first.

    `nodes` is None where it is not known how many the pools would add.
    """

    code = "insufficient-resources"
    shortfall: Shortfall
    nodes: int | None
    users: tuple[Workload, ...]

    def words(self) -> Words:
        name, needed, free, short = _figures(self.shortfall)
        shared = self.shortfall.within == "machine"
        grown = "the eligible nodes and all that their pools may add"
        nodes = grown if self.nodes is None else plural(self.nodes, "eligible node")
        where = "the machine that the nodes share" if shared else nodes
        needs = f"{needed:,} pod slots" if name == "pods" else describe_amount(name, needed)
        users = some(dict.fromkeys(workload.key.name for workload in self.users))
        return Words(
            name,
            f"The pods need {needs}, and {format_amount(name, free)} is free on {where}: "
            f"{format_amount(name, short)} short. Most of it goes to {users}.",
            f"Free or add at least {describe_amount(name, short)}. It may take more, since each "
            "pod needs its room on one node.",
        )

    def brief(self) -> str:
        return f"{describe_amount(self.shortfall.resource, self.shortfall.short)} short"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return (self.shortfall,)

    @property
    def blocked(self) -> Workload:
        return self.users[0]


class Unschedulable(StopsWorkload, frozen=True):
    """At `most` so many of the pods have a node. `why` is None if finding out was too much work."""

    code = "unschedulable"
    pods: int
    most: int
    why: Rejection | None
    lacks_declared_label: bool

    def words(self) -> Words:
        few = f"Only {self.most:,}" if self.most else "None"
        count = f"{few} of {self.pods:,} pods can be placed"
        if self.why and self.why.remedy:
            remedy = self.why.remedy
        elif self.shortfalls:
            remedy = "Lower its requests, or add a node with room for it."
        elif self.lacks_declared_label:
            remedy = (
                "No --node has that label. Give it with zone=, arch= (amd64 is assumed) or "
                "label:KEY=, or give Node objects with --cluster."
            )
        else:
            remedy = RELAX
        why = self.why or "its placement rules allow no more pods"
        message = f"{'Its pod has no node' if self.pods == 1 else count}: {why}."
        return Words(str(self.workload), message, remedy)

    def brief(self) -> str:
        return f"no node for {self.workload}"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return self.why.shortfalls if self.why else ()


class NoPacking(Obstacle, frozen=True):
    """`workload` is the one left out when the largest pods go first."""

    code = "no-packing"
    pods: int
    workload: Workload | None = None
    why: Rejection | None = None

    def words(self) -> Words:
        message = f"The totals fit, but no arrangement of the {plural(self.pods, 'pod')} does."
        if self.why:
            message += f" Placing the largest first leaves this one without a node: {self.why}."
        remedy = "Add a node, or make the largest pods smaller."
        return Words(str(self.workload or "pods"), message, remedy)

    def brief(self) -> str:
        return f"no node for {self.workload or 'pods'}"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return self.why.shortfalls if self.why else ()

    @property
    def blocked(self) -> Workload | None:
        return self.workload


class QuotaExceeded(Obstacle, frozen=True):
    code = "quota-exceeded"
    quota: str
    term: str
    hard: int
    shortfall: Shortfall

    def words(self) -> Words:
        name = self.shortfall.resource
        # A term such as requests.cpu counts pods, and one such as count/secrets is its own name.
        of_pods = name == "pods" or name not in {self.term, "storage"}
        message = f"{'The pods need' if of_pods else 'The objects need'} {self.figures()}."
        return Words(self.quota, message, f"{self.raise_it()}, or ask for less.")

    def figures(self) -> str:
        name, needed, left, short = _figures(self.shortfall)
        wanted, free, lacking, whole = (
            format_amount(name, amount) for amount in (needed, max(0, left), short, self.hard)
        )
        wanted = plural(needed, "pod slot") if self.term == "pods" else f"{wanted} of {self.term}"
        return f"{wanted}, and the quota has {free} of {whole} left: {lacking} short"

    @property
    def enough(self) -> str:
        return format_quantity(self.shortfall.resource, self.hard + self.shortfall.short)

    def raise_it(self) -> str:
        return f"Raise {self.term} to {self.enough}"

    def brief(self) -> str:
        short = describe_amount(self.shortfall.resource, self.shortfall.short)
        return f"{short} short in {self.quota}"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return (self.shortfall,)


class UnstatedForQuota(NamedTuple):
    quota: str
    terms: tuple[str, ...]
    containers: tuple[str, ...]


class PodRefused(Obstacle, frozen=True):
    code = "pod-refused"
    workload: str
    refusals: tuple[str, ...]
    unstated: tuple[UnstatedForQuota, ...] = ()

    def words(self) -> Words:
        unstated = (
            f"{quota} needs {some(terms, 4)} stated for {some(containers)}"
            for quota, terms, containers in self.unstated
        )
        message = f"The API server refuses its pods: {'; '.join([*self.refusals, *unstated])}."
        remedy = "Correct the manifest, or the policy that it conflicts with."
        return Words(self.workload, message, remedy)

    def brief(self) -> str:
        return f"the API server refuses {self.workload}"


UnknownCause = Literal[
    "order-dependent", "needs-preemption", "proof-timed-out", "too-many-pods", "unknown-strategy"
]
_UNKNOWN: dict[UnknownCause, tuple[str, str]] = {
    "order-dependent": (
        "it depends on the order in which pods are scheduled",
        "Leave more room, so that every order works.",
    ),
    "needs-preemption": (
        "it fits only by preempting pods whose priority and owner describe text does not give",
        "Add the pods as objects: kubectl get pods -A -o json.",
    ),
    "proof-timed-out": (
        "the simulated scheduler left a pod out, and the search for a packing ran out of time",
        "Leave more room, or judge fewer workloads at a time.",
    ),
    "unknown-strategy": (
        "it is stuck under the default update strategy, and the real one is not in the input",
        "Add deployments, statefulsets and daemonsets to the dump.",
    ),
    "too-many-pods": (
        "there are too many constrained pods to place one by one",
        "Judge fewer replicas or workloads at a time.",
    ),
}


class Undecided(Cause, frozen=True):
    """Neither a pass nor a fail was shown. `example` is what went wrong in one order."""

    code = "order-dependent"
    cause: UnknownCause
    workload: Workload | None = None
    example: object = None

    def words(self) -> Words:
        summary, remedy = _UNKNOWN[self.cause]
        message = f"{sentence(summary)} {self.example or ''}".strip()
        return Words(str(self.workload or "pods"), message, remedy)

    def finding(self, severity: Severity | None = None) -> Finding:
        return replace(super().finding(severity), code=self.cause)

    def brief(self) -> str:
        return _UNKNOWN[self.cause][0]

    @property
    def blocked(self) -> Workload | None:
        return self.workload


class NoNodeInOneOrder(NamedTuple):
    why: Rejection

    def __str__(self) -> str:
        return f"In an unlucky order it has no node: {self.why}."


class FitsOnlyOnceRestarted(NamedTuple):
    obstacle: Cause

    def __str__(self) -> str:
        return f"{self.obstacle.words().message} An upgrade that moves running pods may make room."


class NoCeiling(Cause, frozen=True):
    code = "no-ceiling"
    workload: Workload

    def words(self) -> Words:
        message = "Its autoscaler has no ceiling, so there is no largest size to place."
        return Words(str(self.workload), message, "Set a maximum scale.")

    def brief(self) -> str:
        return f"{self.workload} has no ceiling"


class ConflictOnOneNode(NamedTuple):
    workload: Workload
    why: Rejection
    in_upgrade: bool

    def __str__(self) -> str:
        when = " during an upgrade" * self.in_upgrade
        rules = some(str(reason) for reason, _ in self.why.reasons)
        return f"{self.workload} needs a second node{when} ({rules})"


def wrapping(outer: Fact, cause: Cause, severity: Severity | None) -> Finding:
    """The outer fact's words. It has the code of a cause that was not proven."""
    inner = cause.finding(severity)
    code = outer.code if isinstance(cause, Obstacle) else inner.code
    return Finding(code, inner.severity, *outer.words())


def _figures(short: Shortfall) -> tuple[str, int, int, int]:
    return short.resource, short.needed, short.free, short.short
