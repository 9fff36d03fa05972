"""What a drain, a pool upgrade or an outage runs into. `target` is a node, nodes or a zone."""

from typing import Literal, NamedTuple

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import Cause, InsufficientResources, Obstacle, wrapping
from kuberoom.findings.rejections import Rejection
from kuberoom.model.policies import BudgetStatus, DisruptionBudget
from kuberoom.model.report import Finding, Severity, plural, some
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


def _names(workloads: tuple[Workload, ...]) -> str:
    return some(map(str, workloads), 6)


def _with_subject(cause: Cause) -> str:
    subject, message, _ = cause.words()
    return message if isinstance(cause, InsufficientResources) else f"{subject}: {message}"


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


class BlockedInOneOrder(NamedTuple):
    blocks: BudgetBlocks

    def __str__(self) -> str:
        return (
            f"If pods move in an unlucky order, {self.blocks.brief()} on {some(self.blocks.nodes)}."
        )


class FailsInSomeOrders(NamedTuple):
    cause: Cause

    def __str__(self) -> str:
        return f"In an unlucky order it fails: {self.cause.words().message}"


class NoNodeInAnyOrder(Obstacle, frozen=True):
    """No proof rules out a placement, but none of so many `orders` led to one."""

    code = "unschedulable"
    workload: Workload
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

    @property
    def blocked(self) -> Workload:
        return self.workload


class _AtTarget(Cause, frozen=True):
    """`cause` is why `stranded` pods have no node."""

    target: Target
    stranded: int
    cause: Cause

    def finding(self, severity: Severity | None = None) -> Finding:
        return wrapping(self, self.cause, severity)


class DrainStalls(_AtTarget, frozen=True):
    code = "drain-stalls"
    budget: DisruptionBudget

    def words(self) -> Words:
        message = (
            f"The drain never ends: {self.budget} allows no further eviction until a replacement "
            f"is ready, and that has no node. {_with_subject(self.cause)}"
        )
        return Words(self.target.subject, message, self.cause.words().remedy)

    def brief(self) -> str:
        return f"it stalls at {self.budget}: {self.cause.brief()}"


class DrainLeavesPending(_AtTarget, frozen=True):
    code = "drain-leaves-pending"

    def words(self) -> Words:
        left = f"The drain finishes, and leaves {plural(self.stranded, 'pod')} Pending."
        message = f"{left} {_with_subject(self.cause)}"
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


class NodeLoss(_AtTarget, frozen=True):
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
        message, remedy = f"{stranded} {_with_subject(self.cause)}", self.cause.words().remedy
        if self.once_deleted:
            message += f" Only once the dead nodes are deleted: {_names(self.once_deleted)}."
        if self.never:
            message += f" Not even with the dead nodes deleted: {_names(self.never)}."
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
        return Words(_names(self.workloads), message, remedy)


class OwnerlessPodsLost(Fact, frozen=True):
    code = "ownerless-pods-lost"
    pods: tuple[Workload, ...]

    def words(self) -> Words:
        message = "No controller makes these pods again. kubectl drain needs --force for them."
        return Words(_names(self.pods), message, "Run them from a Deployment or a Job.")


class EmptyDirLost(Fact, frozen=True):
    code = "emptydir-lost"
    workloads: tuple[Workload, ...]

    def words(self) -> Words:
        return Words(
            _names(self.workloads),
            "What these pods keep in an emptyDir is lost when they are evicted.",
            "If it is only scratch space, drain with --delete-emptydir-data.",
        )


class DrainDowntime(Fact, frozen=True):
    code = "drain-downtime"
    workloads: tuple[Workload, ...]

    def words(self) -> Words:
        return Words(
            _names(self.workloads),
            "A drain evicts the only replica, or all replicas at once, so nothing serves until a "
            "replacement is ready.",
            "Run two replicas or more, under a disruption budget with maxUnavailable: 1.",
        )


class AlreadyPending(Fact, frozen=True):
    code = "already-pending"
    workloads: tuple[Workload, ...]

    def words(self) -> Words:
        return Words(
            _names(self.workloads),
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
