"""What a review looks at, with the figures that several of its parts need."""

from collections import Counter, defaultdict
from functools import cached_property

from kuberoom.analysis.budget.demand import Charge, Demand, charged
from kuberoom.analysis.budget.ledger import Ledger, known
from kuberoom.analysis.budget.settings import RESOURCES, STEADY
from kuberoom.analysis.rightsize.proposal import Change, Proposal
from kuberoom.analysis.rightsize.report import ContainerAdvice
from kuberoom.analysis.rightsize.usage import Usage
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.model.pod import Pod
from kuberoom.model.resources import NOTHING, Amounts, Resources, unknown_amounts
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.review.node_pods import NodePods, node_pods
from kuberoom.review.owners import owner_of
from kuberoom.review.report import NodeRow, WorkloadRow
from kuberoom.review.settings import ReviewSettings

_NODE_RESOURCES = (*RESOURCES, "pods")


class ReviewInputs:
    """With a `namespace`, only its workloads are reviewed, though every pod takes room.

    Workloads that live wholly on nodes that were not read are not reviewed.
    """

    def __init__(
        self,
        ledger: Ledger,
        usage: Usage | None,
        proposal: Proposal | None,
        settings: ReviewSettings,
        namespace: str | None,
    ) -> None:
        self.ledger, self.snapshot = ledger, ledger.snapshot
        self.usage, self.proposal = usage, proposal
        self.settings, self.namespace = settings, namespace
        self._node_names = {node.name for node in self.snapshot.nodes}
        self.workloads = [
            workload
            for workload in self.snapshot.workloads
            if self.covers(workload.key.namespace)
            and not (workload.pods and all(map(self.is_elsewhere, workload.pods)))
        ]
        changes = {change.current.key: change for change in proposal.changes} if proposal else {}
        reviewed = {workload.key for workload in self.workloads}
        self.changes: dict[WorkloadKey, Change] = {
            key: change for key, change in changes.items() if key in reviewed
        }
        self.advice: dict[WorkloadKey, list[ContainerAdvice]] = defaultdict(list)
        for advice in proposal.containers if proposal else ():
            self.advice[WorkloadKey(advice.kind, advice.namespace, advice.workload)].append(advice)

    def covers(self, namespace: str) -> bool:
        return self.namespace in {None, namespace}

    def is_elsewhere(self, pod: Pod) -> bool:
        return bool(self._node_names and pod.node) and pod.node not in self._node_names

    @property
    def knows_pods(self) -> bool:
        return self.snapshot.coverage.pods_known

    @cached_property
    def requested(self) -> dict[str, Resources]:
        return requested_by_node(self.snapshot)

    @cached_property
    def node_pods(self) -> NodePods:
        return node_pods(self.snapshot)

    @cached_property
    def rows(self) -> dict[WorkloadKey, WorkloadRow]:
        """The resident workloads' requests add up to the budget's steady line."""
        current, proposed = _at_rest(self.ledger.current), _at_rest(self.ledger.proposed)
        return {w.key: self._row(w, current[w.key], proposed[w.key]) for w in self.workloads}

    def _row(self, workload: Workload, now: list[Charge], then: list[Charge]) -> WorkloadRow:
        if not workload.resident:
            resized = self.ledger.resized.get(workload.key, workload)
            now, then = ([Charge(w, "", w.replicas, w.pod.requests)] for w in (workload, resized))
        pods = sum(charge.pods for charge in now)
        return WorkloadRow(
            *workload.key,
            owner=owner_of(workload, self.snapshot.policies, self.settings),
            resident=workload.resident,
            pods=pods,
            requested=charged(now).amounts(),
            demand=_demand(self.advice.get(workload.key, []), pods),
            proposed=charged(then).amounts(),
            used=self.ledger.used.get(workload.key),
        )

    def requests_change(self, resized: Workload) -> Resources:
        """What resizing adds to the requests at rest. A job holds none between its runs."""
        row = self.rows[resized.key]
        change = resized.pod.requests * row.pods - known(row.requested)
        return change.only(*RESOURCES) if row.resident else NOTHING

    def ceiling_change(self, workload: Workload, ceiling: int) -> Resources:
        """A ceiling changes the requests at rest only if it is below the present replicas."""
        each = self.ledger.resized.get(workload.key, workload).pod.requests.only(*RESOURCES)
        return each * min(0, ceiling - self.rows[workload.key].pods)

    def node_rows(self) -> tuple[NodeRow, ...]:
        return tuple(
            NodeRow(
                node.name,
                self.ledger.pools.of_node.get(node.name),
                node.allocatable.only(*_NODE_RESOURCES).amounts("pods"),
                self.requested[node.name].only(*_NODE_RESOURCES).amounts("pods")
                if self.knows_pods
                else unknown_amounts("pods"),
                self.node_pods.counts[node.name],
            )
            for node in self.snapshot.nodes
        )


def demand_of(advice: ContainerAdvice) -> Amounts:
    """CPU can be throttled, so its p95 counts. Memory cannot, so its peak does."""
    if advice.usage is None:
        return unknown_amounts()
    return {"cpu": advice.usage.p95["cpu"], "memory": advice.usage.peak["memory"]}


def _demand(containers: list[ContainerAdvice], pods: int) -> Amounts:
    """Unknown unless every container was measured."""
    total: Counter[str] = Counter()
    unknown = set() if containers else set(RESOURCES)
    for advice in containers:
        for name, amount in demand_of(advice).items():
            if amount is None:
                unknown.add(name)
            else:
                total[name] += amount
    return {name: None if name in unknown else total[name] * pods for name in RESOURCES}


def _at_rest(demand: Demand) -> dict[WorkloadKey, list[Charge]]:
    charges: dict[WorkloadKey, list[Charge]] = defaultdict(list)
    for charge in demand.moments[STEADY][0].charges:
        charges[charge.workload.key].append(charge)
    return charges
