"""What a drain or a pool upgrade runs into, what it costs, and what leaves it in doubt."""

from typing import NamedTuple

from kuberoom.findings.disruption_budgets import BudgetBlocks
from kuberoom.findings.disruptions import AtTarget, Target, names, with_subject
from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import (
    Cause,
)
from kuberoom.model.policies import BudgetStatus, DisruptionBudget
from kuberoom.model.report import Finding, Severity, plural, some
from kuberoom.model.workload import Workload


class BlockedInOneOrder(NamedTuple):
    blocks: BudgetBlocks

    def __str__(self) -> str:
        return (
            f"If pods move in an unlucky order, {self.blocks.brief()} on {some(self.blocks.nodes)}."
        )


class DrainStalls(AtTarget, frozen=True):
    code = "drain-stalls"
    budget: DisruptionBudget

    def words(self) -> Words:
        message = (
            f"The drain never ends: {self.budget} allows no further eviction until a replacement "
            f"is ready, and that has no node. {with_subject(self.cause)}"
        )
        return Words(self.target.subject, message, self.cause.words().remedy)

    def brief(self) -> str:
        return f"it stalls at {self.budget}: {self.cause.brief()}"


class DrainLeavesPending(AtTarget, frozen=True):
    code = "drain-leaves-pending"

    def words(self) -> Words:
        left = f"The drain finishes, and leaves {plural(self.stranded, 'pod')} Pending."
        message = f"{left} {with_subject(self.cause)}"
        return Words(self.target.subject, message, self.cause.words().remedy)

    def brief(self) -> str:
        return f"it leaves {plural(self.stranded, 'pod')} Pending: {self.cause.brief()}"


class UpgradeStops(Cause, frozen=True):
    """`cause` is what the drain of these nodes runs into."""

    code = "pool-upgrade-stops"
    pool: Target
    nodes: tuple[str, ...]
    surge: int
    unavailable: int
    cause: Cause

    def words(self) -> Words:
        subject, message, remedy = self.cause.words()
        pace = f"a surge of {self.surge:,} and {self.unavailable:,} unavailable"
        if isinstance(self.cause, BudgetBlocks):
            message = f"{subject}: {message}"
        elif self.unavailable and not self.surge:
            remedy += f' If it can surge, set max_surge in a [[pool]] named "{self.pool.name}".'
        message = f"With {pace}, it gets as far as {some(self.nodes)}. {message}"
        return Words(self.pool.subject, message, remedy)

    def finding(self, severity: Severity | None = None) -> Finding:
        inner = self.cause.finding(severity)
        code = self.code if inner.severity == "error" else inner.code
        return Finding(code, inner.severity, *self.words())

    def brief(self) -> str:
        return f"it stops at {some(self.nodes)}: {self.cause.brief()}"


class OwnerlessPodsLost(Fact, frozen=True):
    code = "ownerless-pods-lost"
    pods: tuple[Workload, ...]

    def words(self) -> Words:
        message = "No controller makes these pods again. kubectl drain needs --force for them."
        return Words(names(self.pods), message, "Run them from a Deployment or a Job.")


class EmptyDirLost(Fact, frozen=True):
    code = "emptydir-lost"
    workloads: tuple[Workload, ...]

    def words(self) -> Words:
        return Words(
            names(self.workloads),
            "What these pods keep in an emptyDir is lost when they are evicted.",
            "If it is only scratch space, drain with --delete-emptydir-data.",
        )


class DrainDowntime(Fact, frozen=True):
    code = "drain-downtime"
    workloads: tuple[Workload, ...]

    def words(self) -> Words:
        return Words(
            names(self.workloads),
            "A drain evicts the only replica, or all replicas at once, so nothing serves until a "
            "replacement is ready.",
            "Run two replicas or more, under a disruption budget with maxUnavailable: 1.",
        )


class AlreadyPending(Fact, frozen=True):
    code = "already-pending"
    workloads: tuple[Workload, ...]

    def words(self) -> Words:
        return Words(
            names(self.workloads),
            "These have pods with no node before any drain. Those pods are left out, and count as "
            "not ready for their disruption budgets.",
            "See why with `kuberoom why`.",
        )


class BudgetsUnknown(Fact, frozen=True):
    code = "budgets-unknown"

    def words(self) -> Words:
        return Words(
            "cluster",
            "The input does not show whether the cluster has PodDisruptionBudgets.",
            "Add kubectl get pdb -A -o json to it. If there are none, set "
            "no_disruption_budgets = true under [drain].",
        )


class PodsOnlyDescribed(Fact, frozen=True):
    code = "budgets-unknown"

    def words(self) -> Words:
        return Words(
            "cluster",
            "Describe text gives no pod's labels or owner, on which an eviction depends.",
            "Add the pods as objects: kubectl get pods -A -o json.",
        )


class BudgetDisagrees(Fact, frozen=True):
    code = "budget-disagrees"
    budget: DisruptionBudget
    status: BudgetStatus

    def words(self) -> Words:
        return Words(
            str(self.budget),
            f"Its status allows no eviction, but with {plural(self.status.healthy, 'ready pod')} "
            f"in the input it should allow {self.status.allowed:,}.",
            "Read the cluster again. If it stays so, kubectl describe pdb says why.",
        )


class EarlierPodUnready(Fact, frozen=True):
    code = "earlier-pod-unready"
    workload: Workload
    pod: str

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"It makes its pods in order, and so replaces no later one until {self.pod} is ready.",
            f"Get {self.pod} ready before the drain.",
        )


class DoNotDisrupt(Fact, frozen=True):
    code = "do-not-disrupt"
    workload: Workload

    def words(self) -> Words:
        return Words(
            str(self.workload),
            "Its pods have karpenter.sh/do-not-disrupt, so Karpenter may not replace their nodes "
            "for as long as they run.",
            "Remove the annotation for the upgrade, or drain those nodes by hand.",
        )
