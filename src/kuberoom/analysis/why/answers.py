"""What becomes of each waiting pod, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.analysis.why.diagnosis import Diagnosis, diagnose
from kuberoom.analysis.why.fixes import FixSearch
from kuberoom.analysis.why.report import ClosestNode, Fix, WaitingPod, WaitReason
from kuberoom.analysis.why.waiting import (
    Waiting,
    awaited,
    is_nominated,
    pending,
    pods_of,
    uncreated,
)
from kuberoom.findings import why as words
from kuberoom.findings.admission import ControllerRefused
from kuberoom.findings.placement import Obstacle, QuotaExceeded
from kuberoom.findings.pools import GrowthUnknown
from kuberoom.findings.rejections import Reason
from kuberoom.findings.unknowns import NotModelled
from kuberoom.model.cluster import Snapshot
from kuberoom.model.pod import Pod
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources
from kuberoom.scenarios.unknowns import placement_unknowns
from kuberoom.simulator.node_autoscaler import at_ceiling, unknown_helpers
from kuberoom.simulator.order import Order
from kuberoom.simulator.run import Run
from kuberoom.simulator.scheduler.scheduler import place
from kuberoom.simulator.state.cluster import ClusterState
from kuberoom.simulator.state.growth import Growth
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup
from kuberoom.simulator.state.quotas import QuotaUsage
from kuberoom.simulator.state.setup import Member, Setup

# Fixes are searched for so many kinds of pod, since each takes several runs.
_MOST_SEARCHES = 100


class Answers:
    """The waiting pods of all namespaces, scheduled on today's nodes and then on new ones."""

    def __init__(self, snapshot: Snapshot, setup: Setup) -> None:
        self._snapshot, self._setup, self._searches = snapshot, setup, 0
        self._quotas = QuotaUsage(setup.policies, snapshot, is_upgrade=False)
        self._pending = {member: list(pending(setup, member)) for member in setup.members}
        self._uncreated: dict[Member, PodGroup] = {}
        for member in setup.members if snapshot.coverage.pods_known else ():
            if (group := uncreated(setup, member)).pods:
                # A class of its own, so that its pods are not counted with those that run.
                self._uncreated[member] = group._replace(pod_class=replace(group.pod_class))
        self._queue = [one.group for each in self._pending.values() for one in each]
        classes = [group.pod_class for group in (*self._queue, *self._uncreated.values())]
        self._queue += [group for m, group in self._uncreated.items() if self._is_on_its_way(m)]
        start = setup.state.fork()
        start.index = start.index.including(classes)
        start.quotas, start.growth = self._quotas.fork(), Growth()
        for group in self._queue:
            start.enqueue(group)
        self._today = Run(start, Order(0)).settle().state
        growing = self._today.fork()
        growing.growth = setup.state.growth
        self._later = Run(growing, Order(0)).settle().state
        self._unknowns: dict[str, list[Finding]] = defaultdict(list)
        for reason in placement_unknowns(setup) if classes else ():
            self._unknowns[reason.finding.subject].append(reason.finding)

    def _is_on_its_way(self, member: Member) -> bool:
        workload = member.workload
        is_held = workload.cannot_create or awaited(self._setup, member)
        has_replicas = workload.behaviour in {"deployment", "statefulset"}
        return has_replicas and not (is_held or self._quotas.obstacles([self._uncreated[member]]))

    def deciding_reasons(self) -> Iterator[tuple[PodGroup, Reason]]:
        """The pods that get no node, not even from an autoscaler. No fix is searched for."""
        for pod_class, pods, *_ in self._queue:
            placed = max(self._today.count(pod_class), self._later.count(pod_class))
            is_sure = not (
                pod_class.shape.not_modelled or unknown_helpers(self._later, [pod_class])
            )
            if placed < pods and is_sure and (found := diagnose(self._today, pod_class)):
                yield PodGroup(pod_class, pods - placed), found.reasons[0][0]

    def entries(self, member: Member, named: set[Pod], *, whole: bool) -> Iterator[WaitingPod]:
        key = member.workload.key

        def of_pod(pod: Pod, entry: WaitingPod) -> WaitingPod:
            return replace(entry, namespace=pod.namespace, name=pod.name, workload=str(key))

        for one in self._pending[member]:
            if whole or not named.isdisjoint(one.pods):
                pods = iter(one.pods)
                pairs = ((next(pods), e) for n, e in self._fates(one) for _ in range(n))
                yield from (of_pod(pod, entry) for pod, entry in pairs if whole or pod in named)
        for pod in pods_of(self._setup, member):
            has_node = pod.node or is_nominated(self._setup, pod)
            if has_node and (pod in named or (whole and pod.phase == "Pending")):
                rule = "has-node" if pod.node else "nominated"
                yield of_pod(pod, WaitingPod("pass", (WaitReason(rule, words.on_its_node(pod)),)))
        for count, entry in (
            self._not_created(member) if whole and member in self._uncreated else ()
        ):
            names = replace(entry, namespace=key.namespace, name=key.name, workload=str(key))
            yield replace(names, created=False, count=count)

    def _fates(self, waiting: Waiting) -> Iterator[tuple[int, WaitingPod]]:
        """How many of the pods have room now, will on new nodes, and have none."""
        pod_class, pods = waiting.group.pod_class, waiting.group.pods
        now = min(pods, self._today.count(pod_class))
        helped = max(0, min(pods, self._later.count(pod_class)) - now)
        if now:
            yield now, self._with_room(waiting)
        if helped:
            first, grown = len(self._today.table.nodes), self._later.grown
            pools = Counter(grown[n - first] for n in self._later.spots(pod_class) if n >= first)
            entry = _rejected(self._today, diagnose(self._today, pod_class))
            help_text = words.will_grow(pools or Counter(grown))
            yield (
                helped,
                self._with_unknowns(
                    pod_class, replace(entry, verdict="pass", autoscaler=help_text)
                ),
            )
        if stuck := pods - now - helped:
            yield stuck, self._stuck(PodGroup(pod_class, stuck))

    def _with_room(self, waiting: Waiting) -> WaitingPod:
        pod_class, state = waiting.group.pod_class, self._today
        nodes = [state.table.nodes[node].name for node in sorted(state.spots(pod_class))]
        victims = sum(e.pods for e in state.evictions if e.preemptor is pod_class)
        entry = WaitingPod("pass", (WaitReason("has-room", words.has_room(nodes, victims)),))
        if said := next((pod.unschedulable for pod in waiting.pods), ""):
            reason = WaitReason("cluster-disagrees", words.scheduler_said(said))
            entry = WaitingPod("unknown", (reason,))
        return self._with_unknowns(pod_class, entry)

    def _with_unknowns(self, pod_class: PodClass, entry: WaitingPod) -> WaitingPod:
        """Unknown, if the pod has something that is not modelled, or is not in the input."""
        key = pod_class.workload.key
        own = [NotModelled(key, feature).finding() for feature in pod_class.shape.not_modelled]
        unknowns = dict.fromkeys([*own, *self._unknowns[str(key)]])
        if not unknowns:
            return entry
        reasons = (WaitReason(one.code, one.message) for one in unknowns)
        kept = (reason for reason in entry.reasons if reason.rule != "has-room")
        return replace(entry, verdict="unknown", reasons=(*reasons, *kept))

    def _stuck(self, group: PodGroup) -> WaitingPod:
        pod_class, state, later = group.pod_class, self._today, self._later.fork()
        found = diagnose(state, pod_class)
        entry, pools = _rejected(state, found), self._snapshot.growing_pools
        later.pending = [group] if pod_class.workload.behaviour != "daemonset" else []
        full = at_ceiling(later)
        if later.pending and (helpers := unknown_helpers(later, [pod_class])):
            may_help = words.may_grow(GrowthUnknown(helpers[0], None))
            entry = replace(entry, verdict="unknown", autoscaler=may_help)
        elif full:
            entry = replace(entry, autoscaler=words.cannot_grow(full))
        elif pools:
            entry = replace(entry, autoscaler=words.would_not_help(pools))
        if pod_class.shape.not_modelled or "nodes" in self._snapshot.coverage.refused:
            return self._with_unknowns(pod_class, replace(entry, verdict="unknown"))
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            return replace(entry, remedies=None)
        daemons = [m.current for m in self._setup.members if m.workload.behaviour == "daemonset"]
        search = FixSearch(self._snapshot, state, daemons)
        return replace(entry, remedies=tuple(search.fixes(group, found, full) if found else ()))

    def _not_created(self, member: Member) -> Iterator[tuple[int, WaitingPod]]:
        group, workload = self._uncreated[member], member.workload
        obstacles = self._quotas.obstacles([group])
        if obstacles := obstacles or [*self._quotas.over_while_terminating([group])]:
            yield group.pods, self._refused(group, obstacles)
        elif pod := awaited(self._setup, member):
            yield group.pods, WaitingPod("pass", (WaitReason("ordered", words.waits_for(pod)),))
        elif workload.cannot_create:
            refusal = ControllerRefused(workload.key).finding()
            reasons = (WaitReason(refusal.code, refusal.message),)
            yield group.pods, WaitingPod("unknown", reasons, (Fix("advice", refusal.remedy),))
        elif self._is_on_its_way(member):
            late = WaitReason("not-created", words.UNCREATED)
            for count, entry in self._fates(Waiting(group, [])):
                yield count, replace(entry, reasons=(*entry.reasons, late))

    def _refused(self, group: PodGroup, obstacles: list[Obstacle]) -> WaitingPod:
        """With what the scheduler would say next, so that one fix does not lead to another wait."""
        findings = [obstacle.finding() for obstacle in obstacles]
        over = [obstacle for obstacle in obstacles if isinstance(obstacle, QuotaExceeded)]
        reasons = [
            WaitReason(f.code, f"{f.subject}: {f.message}" if obstacle in over else f.message)
            for obstacle, f in zip(obstacles, findings, strict=True)
        ]
        state = self._today.fork()
        is_daemon = group.pod_class.workload.behaviour == "daemonset"
        left = 0 if is_daemon else place(state, group, Order(0)).pods
        after = (
            _rejected(state, diagnose(state, group.pod_class)) if left else WaitingPod("fail", ())
        )
        fix = Fix("advice", findings[0].remedy)
        if len(over) == len(obstacles) and self._admits(group, over):
            steps = [words.raise_quota(one) for one in over]
            placed = group.pods - left
            fix = Fix("raise-quota", words.fix(steps, placed, group.pods), placed)
        return replace(after, reasons=(*reasons, *after.reasons), remedies=(fix,))

    def _admits(self, group: PodGroup, over: list[QuotaExceeded]) -> bool:
        """Whether the quotas admit the pods once each is raised by what it is short of."""
        policies, namespace = self._setup.policies, group.pod_class.namespace
        raised = tuple(
            replace(
                quota,
                hard=quota.hard
                + Resources({o.term: o.shortfall.short for o in over if o.quota == str(quota)}),
            )
            for quota in policies.quotas
            if quota.namespace == namespace
        )
        usage = QuotaUsage(replace(policies, quotas=raised), self._snapshot, is_upgrade=False)
        return not usage.obstacles([group])


def _rejected(state: ClusterState, found: Diagnosis | None) -> WaitingPod:
    if found is None:
        return WaitingPod("fail", (WaitReason("no-nodes", words.NO_NODES),))
    reasons = tuple(
        WaitReason(
            words.RULES[type(reason)],
            words.ruled_out(reason, where, len(state.table.nodes), deciding=not n),
            where.nodes,
        )
        for n, (reason, where) in enumerate(found.reasons)
    )
    closest = ClosestNode(state.table.nodes[found.closest].name, words.closest(found.there))
    return WaitingPod("fail", reasons, closest=closest)
