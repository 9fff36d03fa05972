"""Why a PodDisruptionBudget allows no eviction."""

from typing import Literal

from kuberoom.findings.fact import Words
from kuberoom.findings.placement import (
    Obstacle,
)
from kuberoom.model.policies import BudgetStatus, DisruptionBudget
from kuberoom.model.report import plural, some
from kuberoom.model.workload import Workload

BlockReason = Literal["overlap", "no-scale", "no-bound", "no-owner", "never", "unready", "used-up"]


class BudgetBlocks(Obstacle, frozen=True):
    """However much room there is. `status` is that of the first of `budgets`."""

    code = "budget-blocks-drain"
    budgets: tuple[DisruptionBudget, ...]
    status: BudgetStatus
    workload: Workload
    nodes: tuple[str, ...]

    @property
    def reason(self) -> BlockReason:
        budget, status = self.budgets[0], self.status
        if len(self.budgets) > 1:
            return "overlap"
        if status.sync_failed:
            return "no-scale"
        if not status.expected:
            unbounded = budget.min_available is None and budget.max_unavailable is None
            return "no-bound" if unbounded else "no-owner"
        if self.workload.key.kind == "Pod" and status.healthy == status.pods:
            return "used-up"
        return "never" if status.desired >= self._wanted else "unready"

    @property
    def _wanted(self) -> int:
        return max(self.status.pods, self.status.expected, self.workload.replicas)

    def words(self) -> Words:
        why, remedy = self._why()
        message = f"{why} That blocks the drain of {some(self.nodes)}."
        return Words(str(self.budgets[0]), message, remedy)

    def _why(self) -> tuple[str, str]:
        budget, status, workload = self.budgets[0], self.status, self.workload
        bound = f"maxUnavailable: {budget.max_unavailable}"
        if budget.max_unavailable is None:
            bound = f"minAvailable: {budget.min_available}"
        count = "Give minAvailable as a number, or take those pods out of its selector."
        needs = f"{bound} needs {plural(status.desired, 'ready pod')}"
        more = "" if budget.max_unavailable is not None else ", or run more replicas"
        words: dict[BlockReason, tuple[str, str]] = {
            "overlap": (
                f"{some(b.name for b in self.budgets)} each select the pods of {workload}, and "
                "Kubernetes evicts no pod that has more than one budget.",
                "Narrow the selectors, so that each pod has one budget.",
            ),
            "no-scale": (
                f"It can never allow an eviction: {bound} is worked out from replicas, and it "
                "selects pods of a Job or a DaemonSet, which have none.",
                count,
            ),
            "no-bound": (
                "It can never allow an eviction: it has neither minAvailable nor maxUnavailable.",
                "Set maxUnavailable: 1.",
            ),
            "no-owner": (
                f"It can never allow an eviction: {bound} is worked out from replicas, and no "
                f"controller wants any for {workload}.",
                count,
            ),
            "never": (
                f"It can never allow an eviction of {workload}: {needs}, of "
                f"{self._wanted:,} in all.",
                f"Use maxUnavailable: 1{more}.",
            ),
            "unready": (
                f"It allows no eviction of {workload} until more pods are ready: {needs}, and has "
                f"{status.healthy:,}.",
                "Get those pods running. With unhealthyPodEvictionPolicy: AlwaysAllow, a drain "
                "may evict the ones that are not ready.",
            ),
            "used-up": (
                f"It does not let {workload} go: {needs}, and no controller replaces this one.",
                "Lower minAvailable, or give the pod a controller.",
            ),
        }
        return words[self.reason]

    def brief(self) -> str:
        if self.reason == "overlap":
            return f"{self.workload} has {len(self.budgets)} disruption budgets"
        return f"{self.budgets[0]} allows no eviction"
