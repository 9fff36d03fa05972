"""The scenarios that only add pods: steady, autoscale and jobs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from kuberoom.model.report import Finding, plural
from kuberoom.model.workload import Workload
from kuberoom.scenarios.outcome import Outcome, doubt, failure, unplaced
from kuberoom.scenarios.overlap import job_overlap
from kuberoom.scenarios.peaks import Load, autoscale_load, total_requests, without_ceiling
from kuberoom.scenarios.settings import JobSettings
from kuberoom.simulator.proof.refute import Proof, refute, still_running, without
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.scheduler.scheduler import Scheduler, TooMuchWorkError, order_count
from kuberoom.simulator.state.cluster import ClusterState, PodGroup
from kuberoom.simulator.state.quotas import QuotaUsage
from kuberoom.simulator.state.setup import Setup

_MOST_MOMENTS = 40


class Trials:
    """The steady state as each order of scheduling leaves it, which other scenarios start from.

    Without `prove`, anything short of a pass is left unknown, which is enough to test a remedy.
    """

    def __init__(self, setup: Setup, *, prove: bool = True) -> None:
        self.setup, self.prove = setup, prove
        self._settled: dict[int, tuple[ClusterState, list[PodGroup]]] = {}

    def settled(self, run: int) -> tuple[ClusterState, list[PodGroup]]:
        """The state, and the pods left without a node."""
        if run not in self._settled:
            state = self.setup.cleared[0].fork()
            self._settled[run] = state, Scheduler(run).schedule(state, self.setup.missing)
        return self._settled[run]

    @cached_property
    def outgoing(self) -> list[PodGroup]:
        """The running pods that the release replaces."""
        changed = (member for member in self.setup.members if member.changed)
        return still_running(self.setup.state, [c for member in changed for c in member.running])

    def refute(self, problem: Problem, *, thorough: bool = True) -> Proof:
        return refute(problem, thorough=thorough) if self.prove else Proof()


def place_beside_steady(trials: Trials, extra: Sequence[PodGroup]) -> Outcome:
    """Whether the steady pods fit, and then these too."""
    state, quotas = trials.setup.cleared
    problem = Problem(state, [*trials.setup.missing, *extra], outgoing=trials.outgoing)
    return _place(trials, problem, quotas, trials.settled, extra)


def place_on(trials: Trials, groups: Sequence[PodGroup]) -> Outcome:
    """Whether these pods fit on the cluster as it is."""
    state, quotas = trials.setup.state, trials.setup.quotas
    return _place(trials, Problem(state, groups), quotas, lambda _: (state, []), groups)


def _place(
    trials: Trials,
    problem: Problem,
    quotas: QuotaUsage,
    start: Callable[[int], tuple[ClusterState, list[PodGroup]]],
    extra: Sequence[PodGroup],
) -> Outcome:
    pods, shown = sum(group.pods for group in problem.groups), None
    if obstacles := quotas.obstacles(problem.groups):
        return failure(obstacles)
    try:
        for run in range(order_count(pods) if _order_matters(problem) else 1):
            placed, left = start(run)
            if extra and not left:
                placed = placed.fork()
                left = Scheduler(run).schedule(placed, extra)
            if left:
                return unplaced(Proof() if run else trials.refute(problem), placed, left[0])
            shown = shown or placed
    except TooMuchWorkError:
        proof = trials.refute(problem, thorough=False)
        return failure(proof.obstacles) if proof.obstacles else doubt("too-many-pods")
    return Outcome("pass", f"{plural(pods, 'pod')} placed", state=shown)


def _order_matters(problem: Problem) -> bool:
    """Pods of one kind, or pods on one node, fit in any order unless they select other pods."""
    pod_classes = {group.pod_class for group in problem.groups}
    rules = (pod_class.shape.constraints for pod_class in pod_classes)
    related = any(rule.affinity or rule.anti_affinity or rule.spread for rule in rules)
    return related or (len(pod_classes) > 1 and len(problem.state.table.nodes) > 1)


def steady(trials: Trials) -> Outcome:
    outcome = place_beside_steady(trials, [])
    if outcome.verdict == "pass" and not trials.setup.missing:
        return replace(outcome, summary="no pod is waiting for a node")
    if outcome.verdict == "fail" and outcome.blocked and _may_fit_once_restarted(trials):
        detail = f"{outcome.findings[0].message} An upgrade that moves running pods may make room."
        unsure = doubt("order-dependent", str(outcome.blocked[0]), detail)
        return replace(unsure, blocked=outcome.blocked, shortfalls=outcome.shortfalls)
    return outcome


def _may_fit_once_restarted(trials: Trials) -> bool:
    """A change that we do not see, such as a new image, also moves a release's running pods."""
    setup = trials.setup
    staying = {t for t in setup.judged if t.running and t.upgraded and not t.changed}
    if not (setup.is_release and staying):
        return False
    moved = [
        pod_class for member in setup.judged if member in staying for pod_class in member.running
    ]
    outgoing = [*trials.outgoing, *still_running(setup.state, moved)]
    groups = [g for t in setup.judged for g in (t.upgraded if t in staying else t.missing)]
    problem = Problem(without(setup.cleared[0], moved), groups, outgoing=outgoing)
    return not trials.refute(problem).obstacles


def autoscale(trials: Trials) -> Outcome:
    workloads = [member.workload for member in trials.setup.members]
    load = autoscale_load(workloads)
    outcome = replace(place_beside_steady(trials, groups_of(trials.setup, load)), added=load)
    endless = without_ceiling(workloads)
    if outcome.verdict != "pass":
        return outcome
    if endless:
        findings = [_no_ceiling(workload) for workload in endless]
        return Outcome("unknown", f"{endless[0]} has no ceiling", findings)
    pods = sum(group.pods for group in load)
    summary = f"{plural(pods, 'more pod')} at the ceilings" if pods else "nothing scales out"
    return replace(outcome, summary=summary)


def _no_ceiling(workload: Workload) -> Finding:
    message = "Its autoscaler has no ceiling, so there is no largest size to place."
    return Finding("no-ceiling", "warning", str(workload), message, "Set a maximum scale.")


def jobs(trials: Trials, settings: JobSettings) -> Outcome:
    setup = trials.setup
    overlap = job_overlap((member.workload for member in setup.members), settings)
    outcome = _worst_moment(trials, overlap.moments)
    heaviest = next(_heaviest_first(overlap.moments))
    if outcome.verdict == "pass":
        most = max(sum(group.pods for group in moment) for moment in overlap.moments)
        summary = f"up to {plural(most, 'job pod')} at once" if most else "there are no jobs"
        outcome = replace(outcome, summary=summary)
    return replace(outcome, findings=[*outcome.findings, *overlap.findings], added=heaviest)


def _worst_moment(trials: Trials, moments: list[Load]) -> Outcome:
    def attempt(load: Load) -> Outcome:
        return place_beside_steady(trials, groups_of(trials.setup, load))

    if len(moments) == 1:
        return attempt(moments[0])
    most = {group.workload: group for group in sorted(chain(*moments), key=lambda g: g.pods)}
    # If all jobs fit at once there is no need to try each moment, nor to prove that they do not.
    unproven = Trials(trials.setup, prove=False)
    all_at_once = place_beside_steady(unproven, groups_of(trials.setup, list(most.values())))
    if all_at_once.verdict == "pass":
        return all_at_once
    outcomes = []
    for moment in list(_heaviest_first(moments))[:_MOST_MOMENTS]:
        outcomes.append(attempt(moment))
        if outcomes[-1].verdict == "fail":
            return outcomes[-1]
    fallback = doubt("too-many-pods") if len(moments) > _MOST_MOMENTS else outcomes[0]
    return next((outcome for outcome in outcomes if outcome.verdict != "pass"), fallback)


def _heaviest_first(moments: list[Load]) -> Iterator[Load]:
    totals = [total_requests(moment) for moment in moments]
    peak = {name: max(total.amount(name) for total in totals) for name in set().union(*totals)}

    def weight(index: int) -> float:
        return max((n / peak[name] for name, n in totals[index].positive().items()), default=0)

    return (moments[index] for index in sorted(range(len(moments)), key=weight, reverse=True))


def groups_of(setup: Setup, load: Load) -> list[PodGroup]:
    """The load as pods to place. A job's pods that run now are part of it."""
    members = {member.workload: member for member in setup.members}
    groups = []
    for workload, pods in load:
        member = members[workload]
        running = sum(map(setup.state.count, member.running)) if workload.batch else 0
        if pods > running:
            groups.append(PodGroup(member.current, pods - running))
    return groups
