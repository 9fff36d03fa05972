"""Trying the same disruption on each of many nodes, zones or pools, for a verdict on every one.

A failure is proven for the steady state of its own order. Where orders differ before the
disruption, the scenario fails only if each of them has a target that is proven to.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.disruptions import FailsInSomeOrders, NoNodeInAnyOrder, Target
from kuberoom.findings.placement import Obstacle, Undecided
from kuberoom.model.cluster import UnknownReason
from kuberoom.model.report import Finding, Verdict
from kuberoom.model.scenarios import MOVING_PODS
from kuberoom.scenarios.outcome import Outcome, TargetVerdict, outcome_of, unknown
from kuberoom.scenarios.question import Question
from kuberoom.simulator.driver import Result, Scenario, Simulation
from kuberoom.simulator.order import MANY_PODS, Order, TooMuchWorkError, order_count
from kuberoom.simulator.proof.refute import Proof, refute
from kuberoom.simulator.proof.relaxation import Problem
from kuberoom.simulator.run import Event, Run, all_pods_run
from kuberoom.simulator.scheduler.rejection import rejection
from kuberoom.simulator.state.cluster import ClusterState

_MOST_SOLVED = 100
_MOST_DESCRIBED = 10
_MORE_ORDERS, _FEWEST_ORDERS = 4, 48
_RANK: dict[Verdict, int] = {"fail": 0, "unknown": 1, "pass": 2}


class Trial(NamedTuple):
    """One target. For a run that failed, `obstacles` need no proof, and else any of `problems`
    that has no solution is one. `describe` words a result that is not a pass.
    """

    target: Target
    events: Sequence[Event]
    problems: Callable[[Run], Iterable[Problem]]
    describe: Callable[[Result], Outcome]
    obstacles: Callable[[Run], Sequence[Obstacle]] = lambda _: ()


def target_of(simulation: Simulation, nodes: Sequence[int]) -> Target:
    """One node, or several that go together."""
    names = tuple(simulation.steady(0).table.nodes[node].name for node in nodes)
    return Target("node", names[0], names) if len(names) == 1 else Target("nodes", "", names)


def chosen_or_each(simulation: Simulation, names: Sequence[str]) -> list[list[int]]:
    """The named nodes together, or with no names each on its own, also those that steady adds."""
    position = simulation.steady(0).table.position
    return [[position[name] for name in names]] if names else [[n] for n in position.values()]


def problem_after(start: ClusterState, events: Sequence[Event]) -> Problem:
    run = Run(start, Order(0)).apply(events)
    run.controllers.replace_and_retire_pods()
    return Problem(run.state, run.state.pending)


def try_each(
    simulation: Simulation, trials: Sequence[Trial], *, in_steps: bool = False
) -> list[tuple[Target, Outcome]]:
    """The worst come first. A simulation that does not prove stops at the first failure.

    A trial `in_steps` is proven to fail at one step, from a state that differs by order.
    """
    judge = _Judge(simulation)
    orders: dict[int, Order] = {}
    found: list[tuple[Trial, Outcome, tuple[int, int]]] = []
    for trial in trials:
        try:
            run = simulation.try_orders(judge.scenario(trial), orders)
        except TooMuchWorkError:
            found.append((trial, unknown(Undecided("too-many-pods")), (0, 0)))
        else:
            found.append((trial, judge.outcome(trial, run), _stranded(run)))
        if found[-1][1].verdict != "pass" and not simulation.prove:
            break
    found.sort(key=lambda one: (_RANK[one[1].verdict], -one[2][0], -one[2][1]))
    troubled = [trial for trial, outcome, _ in found if outcome.verdict != "pass"]
    varies = in_steps or bool(simulation.setup.missing)
    if varies and found[0][1].verdict == "fail" and not judge.fails_in_every_order(troubled):
        return [(trial.target, _in_doubt(outcome)) for trial, outcome, _ in found]
    return [(trial.target, outcome) for trial, outcome, _ in found]


def combined(results: Sequence[tuple[Target, Outcome]], passed: str, lead: str) -> Outcome:
    """The outcome of the worst target, with the findings of the next worst and every verdict.

    `passed` sums up a pass, and `lead` is the form of a target with its reason.
    """
    results = sorted(results, key=lambda pair: _RANK[pair[1].verdict])
    verdicts = [TargetVerdict(target, one.verdict, one.summary) for target, one in results]
    troubled = [outcome for _, outcome in results if outcome.verdict != "pass"]
    if not troubled:
        results.sort(key=lambda pair: -sum(pair[1].nodes_added.values()))
        telling = next((o for _, o in results if o.findings or o.summary), results[0][1])
        return replace(telling, summary=passed + telling.summary, state=None, targets=verdicts)
    target, worst = results[0]
    alike = [outcome for outcome in troubled if outcome.verdict == worst.verdict]
    count = summaries.how_many(target.kind, worst.verdict, len(alike), len(results))
    return replace(
        worst,
        summary=lead.format(target, worst.summary) + count,
        findings=[finding for one in alike[:_MOST_DESCRIBED] for finding in one.findings],
        blocked=list(dict.fromkeys(workload for one in troubled for workload in one.blocked)),
        blocks=[block for one in troubled for block in one.blocks],
        worst_node=target.name if target.kind == "node" else worst.worst_node,
        targets=verdicts,
    )


class _Judge:
    """Bounds are tried for every target, and the solver until it has had its share of work."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._solves_left = simulation, _MOST_SOLVED
        self._always_fails = False
        steady = simulation.steady(0)
        pods = int((steady.table.allocatable[2] - steady.free[2]).sum())
        self._orders = order_count(4 * pods) if pods < MANY_PODS else 1

    def scenario(self, trial: Trial) -> Scenario:
        return Scenario(trial.events, self._orders, refute=partial(self._refute, trial))

    def outcome(self, trial: Trial, run: Run) -> Outcome:
        if all_pods_run(run):
            return replace(outcome_of(Result("pass", run), ""), state=None)
        result = self._simulation.judge_failure(self.scenario(trial), run)
        return trial.describe(self._in_many_orders(trial, result) or result)

    def _in_many_orders(self, trial: Trial, result: Result) -> Result | None:
        """A placement that the scheduler's scoring never leads to is no help."""
        run, orders = result.run, _MORE_ORDERS * self._orders
        is_open = result.verdict == "unknown" and self._simulation.prove
        if not (is_open and run and run.unplaced()) or run.order.number or orders < _FEWEST_ORDERS:
            return None
        if not self._simulation.failures(self.scenario(trial), orders):
            return None
        self._always_fails = True
        left = run.unplaced()[0]
        obstacle = NoNodeInAnyOrder(left.pod_class.workload, rejection(run.state, left), orders)
        return Result("fail", run, Proof([obstacle]))

    def fails_in_every_order(self, trials: Sequence[Trial]) -> bool:
        orders = range(1, self._orders)
        return self._always_fails or all(
            any(self._fails(trial, order) for trial in trials) for order in orders
        )

    def _fails(self, trial: Trial, order: int) -> bool:
        try:
            run = self._simulation.play(self.scenario(trial), Order(order))
        except TooMuchWorkError:
            return False
        return not all_pods_run(run) and bool(
            run.stranded_victims() or self._refute(trial, run).obstacles
        )

    def _refute(self, trial: Trial, run: Run) -> Proof:
        if obstacles := trial.obstacles(run):
            return Proof(obstacles)
        problems = []
        for problem in trial.problems(run):
            problems.append(problem)
            if (proof := refute(problem, thorough=False)).obstacles:
                return proof
        for problem in problems if self._solves_left > 0 else ():
            if (proof := refute(problem)).obstacles:
                break
        # A search that runs out of time took as long as many that did not.
        is_cut_short = not proof.obstacles and proof.unknown == "proof-timed-out"
        self._solves_left -= _MOST_SOLVED // 5 if is_cut_short else 1
        return proof


def _stranded(run: Run) -> tuple[int, int]:
    """The CPU and the count of the pods that are left without a node."""
    left = run.unplaced()
    return sum(g.pod_class.requests.cpu * g.pods for g in left), sum(g.pods for g in left)


def _in_doubt(outcome: Outcome) -> Outcome:
    if outcome.verdict != "fail" or not outcome.cause:
        return outcome
    workload = next(iter(outcome.blocked), None)
    doubt = unknown(Undecided("order-dependent", workload, FailsInSomeOrders(outcome.cause)))
    return replace(doubt, shortfalls=outcome.shortfalls, blocks=outcome.blocks)


def with_doubts(
    outcome: Outcome, reasons: Sequence[UnknownReason]
) -> tuple[Outcome, list[Finding]]:
    """Each target that passes under one of these is unknown. Returns those that bear on any."""
    targets, bearing = [], dict[Finding, None]()
    for target, verdict, summary in outcome.targets:
        own = [
            r.finding for r in reasons if r.nodes is None or not r.nodes.isdisjoint(target.nodes)
        ]
        bearing |= dict.fromkeys(own)
        if own and verdict == "pass":
            targets.append(TargetVerdict(target, "unknown", summaries.fits_as_far_as_known(own[0])))
        else:
            targets.append(TargetVerdict(target, verdict, summary))
    found = list(bearing) if targets else [reason.finding for reason in reasons]
    return replace(outcome, targets=targets), found


def for_all_nodes(scenario: str, question: Question, found: Outcome) -> Outcome:
    """A verdict that was reached before any node was tried holds for each of them."""
    if scenario not in MOVING_PODS:
        return found
    drain, lose, _ = question.disruptions
    named = {"drain": drain, "pool-upgrade": ()}.get(scenario, lose)
    target = Target("nodes", "", tuple(named or question.simulation.setup.table.position))
    return replace(found, targets=[TargetVerdict(target, found.verdict, found.summary)])
