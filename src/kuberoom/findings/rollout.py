"""Why an upgrade is stuck or slow, and the hooks that hold one up."""

from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import (
    RELAX,
    Cause,
    Obstacle,
    QuotaExceeded,
    StopsWorkload,
    wrapping,
)
from kuberoom.findings.rejections import Rejection
from kuberoom.model.report import Finding, Severity, plural, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload
from kuberoom.quantity import divide_up

NO_SURGE = "maxSurge: 0 and maxUnavailable: 1"

NoRoom = Rejection | QuotaExceeded
"""Why a new pod is not scheduled, or not even created."""


def _clause(why: NoRoom) -> str:
    if isinstance(why, QuotaExceeded):
        return f"under {why.quota} it needs {why.figures()}"
    return str(why)


class RolloutStuck(StopsWorkload, frozen=True):
    """With `waits_for_old`, the new pod would fit if an old one were allowed to stop first.

    `orders_tried` is given where that, and no proof, is the evidence.
    """

    code = "rollout-stuck"
    why: NoRoom
    waits_for_old: bool
    orders_tried: int = 0

    def words(self) -> Words:
        why = _clause(self.why)
        opening = "The upgrade cannot finish"
        if self.orders_tried:
            opening = f"The upgrade finished in none of the {self.orders_tried} orders tried"
        if not self.waits_for_old:
            message = f"{opening}, as a new pod has no room: {why}."
            remedy = "Add room, or make the new pods smaller." if self.shortfalls else RELAX
            return Words(str(self.workload), message, remedy)
        more = "add room for one more pod" if self.shortfalls else "add a node that can take it"
        more = "raise the quota" if isinstance(self.why, QuotaExceeded) else more
        return Words(
            str(self.workload),
            f"{opening}. No old pod may stop before a new one is ready, and the new one has no "
            f"room: {why}.",
            f"Set {NO_SURGE}, or {more}.",
        )

    def brief(self) -> str:
        return f"stuck on {self.workload.key.name}"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return self.why.shortfalls


class StuckInOneOrder(NamedTuple):
    why: NoRoom

    def __str__(self) -> str:
        return f"In an unlucky order its upgrade gets stuck: {_clause(self.why)}."


class SlowedByQuota(Fact, frozen=True):
    code = "rollout-slow"
    exceeded: QuotaExceeded

    def words(self) -> Words:
        return Words(
            self.exceeded.quota,
            "The quota has no room for the surge, so the upgrade crawls: each refused pod makes "
            "the controller back off, for up to minutes, and it can miss its progress deadline.",
            f"{self.exceeded.raise_it()}, or set {NO_SURGE}.",
        )


class SlowedByTerminatingPods(Fact, frozen=True):
    """The quotas have `spare` room for new pods, and the rest wait `waits` times for old ones."""

    code = "rollout-slow"
    workload: Workload
    spare: int
    waits: int

    def words(self) -> Words:
        grace = self.workload.grace_seconds
        minutes = divide_up(self.waits * grace, 60)
        return Words(
            str(self.workload),
            f"Its quota has room for {plural(max(0, self.spare), 'more pod')}, and a terminating "
            f"pod counts against it for up to {grace:,} s. The upgrade waits for that "
            f"{plural(self.waits, 'time')}, so up to {minutes:,} minutes.",
            "Raise the quota, shorten terminationGracePeriodSeconds, or allow for the wait in "
            "progressDeadlineSeconds.",
        )


class HeldByTerminatingPods(Fact, frozen=True):
    code = "rollout-slow"
    exceeded: QuotaExceeded

    def words(self) -> Words:
        return Words(
            self.exceeded.quota,
            "New pods must wait for terminating ones, which count against the quota until they "
            f"exit or their grace period ends. They need {self.exceeded.figures()}.",
            f"{self.exceeded.raise_it()}, or wait for those pods to go.",
        )


class UpgradesInWaves(Fact, frozen=True):
    code = "rollout-slow"
    workloads: tuple[Workload, ...]
    waiting: int
    surge: int

    def words(self) -> Words:
        names = dict.fromkeys(workload.key.name for workload in self.workloads)
        return Words(
            str(self.workloads[0]) if len(names) == 1 else plural(len(names), "workload"),
            f"The upgrade finishes, but in waves: {self.waiting:,} of "
            f"{plural(self.surge, 'surge pod')} ({some(names)}) must wait for old pods to go.",
            "Add room for the surge, or allow for the wait in deployment timeouts.",
        )


class AssumedStrategy(Fact, frozen=True):
    code = "assumed-strategy"
    severity = "info"
    names: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            plural(len(self.names), "workload"),
            f"Only the pods of {some(self.names)} are in the input, so the default update "
            "strategy is assumed.",
            "Add deployments, statefulsets and daemonsets to the dump.",
        )


class HookBlocked(Cause, frozen=True):
    code = "install-hook-blocked"
    hook: Workload
    phase: str
    cause: Cause

    def words(self) -> Words:
        _, message, remedy = self.cause.words()
        hook = self.hook.hook or self.hook.created_by
        waits = f"Helm waits for this {self.phase} hook."
        if hook and hook.tool == "Argo CD":
            waits = "Argo CD's sync waits for this hook."
        return Words(str(self.hook), f"{waits} {message}", remedy)

    def finding(self, severity: Severity | None = None) -> Finding:
        finding = wrapping(self, self.cause, severity)
        stops_upgrade = self.phase.endswith("upgrade") and isinstance(self.cause, Obstacle)
        return replace(finding, code=RolloutStuck.code) if stops_upgrade else finding

    def brief(self) -> str:
        return f"{self.phase} hook: {self.cause.brief()}"
