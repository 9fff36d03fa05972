"""Does an upgrade of every judged workload at once finish?"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.fact import Fact
from kuberoom.findings.placement import PodRefused, QuotaExceeded
from kuberoom.findings.rollout import (
    AssumedStrategy,
    HeldByTerminatingPods,
    RolloutStuck,
    SlowedByQuota,
    SlowedByTerminatingPods,
    UpgradesInWaves,
)
from kuberoom.kube.rules.rollout import pace
from kuberoom.quantity import divide_up
from kuberoom.scenarios.hooks import hook_outcome
from kuberoom.scenarios.outcome import Outcome, failure, no_room, outcome_of
from kuberoom.scenarios.peaks import Replicas
from kuberoom.scenarios.question import Question
from kuberoom.scenarios.volumes import stuck_on_multi_attach
from kuberoom.scenarios.waiting import despite, upgrade_waits
from kuberoom.simulator.controllers.rolling import Roll, start_roll
from kuberoom.simulator.driver import Result, Scenario, Simulation
from kuberoom.simulator.events import CreatePods, Upgrade, WaitUntilDone
from kuberoom.simulator.order import Order, order_count
from kuberoom.simulator.proof.deadlock import find_deadlocks
from kuberoom.simulator.proof.refute import Proof, without
from kuberoom.simulator.run import Event, Run
from kuberoom.simulator.scheduler.scheduler import place
from kuberoom.simulator.state.setup import Member, Setup

# To fail with no proof, an upgrade gets this many times the usual orders, and at least so many.
_MORE_ORDERS, _FEWEST_ORDERS = 4, 48
# Seconds of waiting for terminating pods that are worth a warning.
_LONG_WAIT = 120


def outcome(question: Question) -> Outcome:
    simulation, setup = question.simulation, question.simulation.setup
    rolling = [member for member in setup.judged if _rolls(member)]
    obstacles = setup.state.quotas.obstacles(g for member in rolling for g in member.upgraded)
    if refused := [obstacle for obstacle in obstacles if isinstance(obstacle, PodRefused)]:
        return failure(refused)
    deployments = (m.workload for m in rolling if m.workload.key.kind == "Deployment")
    if stuck := [
        *setup.state.quotas.without_replica_sets(deployments),
        *stuck_on_multi_attach(simulation, rolling),
    ]:
        return failure(stuck)
    hooks = hook_outcome(simulation)
    if hooks.verdict == "fail":
        return hooks
    slow: list[Fact] = []
    scenario = _upgrade_all(setup, rolling, slow)
    result = simulation.decide(scenario)
    if result.verdict == "unknown" and simulation.prove:
        result = _stuck_in_every_order(simulation, scenario) or result
    found = outcome_of(result, summaries.upgraded(len(rolling), in_waves=bool(slow)))
    found = despite(found, list(upgrade_waits(setup, rolling)))
    if found.verdict == "pass" and hooks.verdict == "unknown":
        return hooks
    notes = [*(slow if found.verdict == "pass" else ()), *_assumptions(rolling)]
    findings = [*found.findings, *(n.finding() for n in notes)]
    surges = [Replicas(m.workload, pace(m.workload, _replicas(m)).surge) for m in rolling]
    return replace(found, findings=findings, added=surges)


def _rolls(member: Member) -> bool:
    workload = member.workload
    controlled = workload.strategy.type != "OnDelete" and _replicas(member) > 0
    return workload.resident and (member.changed or controlled)


def _replicas(member: Member) -> int:
    return sum(group.pods for group in member.upgraded)


def _upgrade_all(setup: Setup, rolling: list[Member], slow: list[Fact]) -> Scenario:
    """First what the release does to the cluster, then an upgrade of what it newly installed."""
    running = [member for member in rolling if member.running]
    upgraded, fresh = set(running), [member for member in rolling if not member.running]
    installs = [member for member in setup.judged if member not in upgraded and member.missing]
    events: list[Event] = [Upgrade(running, installs), _NoteSlowness(slow)] if running else []
    events += [WaitUntilDone(), Upgrade(fresh), _NoteSlowness(slow)]
    pods = sum(map(_replicas, rolling))
    orders = order_count(3 * pods) if pods else 1
    refute = partial(_deadlocks, setup, rolling)
    return Scenario(events, orders, from_steady=not running, refute=refute)


class _NoteSlowness(NamedTuple):
    """An upgrade is slow if the surges do not all have room from the start."""

    notes: list[Fact]

    def apply(self, run: Run) -> None:
        rolls = run.controllers.rolls if run.order.number == 0 else ()
        upgrades = (roll for roll in rolls if roll.is_upgrade and roll.required)
        wave = [group for roll in upgrades for group in roll.first_wave()]
        obstacles = run.state.quotas.obstacles(wave)
        self.notes.extend(SlowedByQuota(o) for o in obstacles if isinstance(o, QuotaExceeded))
        self.notes.extend(_waits_for_terminating(run, rolls) if not obstacles else ())
        surging = {group.pod_class for group in wave}
        after = Run(run.state, Order(0)).apply([CreatePods(wave)]).settle() if wave else run
        if left := [group for group in after.unplaced() if group.pod_class in surging]:
            workloads = tuple(dict.fromkeys(group.pod_class.workload for group in left))
            waiting, surge = sum(g.pods for g in left), sum(g.pods for g in wave)
            self.notes.append(UpgradesInWaves(workloads, waiting, surge))


def _waits_for_terminating(run: Run, rolls: Sequence[Roll]) -> Iterator[Fact]:
    """A Deployment counts a pod as gone once it is told to stop. Its quota does not."""
    quotas = run.state.quotas
    wave = [group for roll in rolls for group in roll.first_wave()]
    yield from map(HeldByTerminatingPods, quotas.over_while_terminating(wave))
    for roll in rolls:
        if roll.is_upgrade and roll.workload.behaviour == "deployment" and not roll.recreates:
            spare = quotas.admits(roll.new[0].pod_class, roll.replicas)
            waits = divide_up(roll.replicas - spare, max(1, spare + roll.unavailable))
            if waits * roll.workload.grace_seconds >= _LONG_WAIT:
                yield SlowedByTerminatingPods(roll.workload, spare, waits)


def _deadlocks(setup: Setup, rolling: list[Member], run: Run) -> Proof:
    stuck = run.stuck_rolls() or [
        start_roll(group.pod_class.workload, [], [group], run.state) for group in run.unplaced()
    ]
    deadlocks = find_deadlocks(setup, rolling, stuck, run.state)
    proven = [deadlock.roll for deadlock in deadlocks if deadlock.proof.obstacles]
    # Where the strategy was assumed, so is the deadlock.
    if certain := [roll for roll in proven if not roll.workload.from_pods]:
        return Proof([_stuck(run, roll) for roll in certain])
    if proven:
        return Proof(unknown="unknown-strategy", workload=proven[0].workload)
    return deadlocks[0].proof if deadlocks else Proof()


def _stuck_in_every_order(simulation: Simulation, scenario: Scenario) -> Result | None:
    """A proof looks at one moment at a time, and so misses upgrades that block each other."""
    orders = _MORE_ORDERS * scenario.orders
    runs = simulation.failures(scenario, orders) if orders >= _FEWEST_ORDERS else []
    stuck = [(run, rolls) for run in runs if (rolls := run.stuck_rolls())]
    if not stuck or any(roll.workload.from_pods for _, rolls in stuck for roll in rolls):
        return None
    run, rolls = stuck[0]
    obstacles = [replace(_stuck(run, roll), orders_tried=orders) for roll in rolls]
    return Result("fail", run, Proof(obstacles))


def _stuck(run: Run, roll: Roll) -> RolloutStuck:
    emptied, waiting = without(run.state, list(roll.old)), roll.pending(run.state)[:1]
    would_fit = all(place(emptied, group, Order(0)).pods < group.pods for group in waiting)
    waits_for_old = would_fit and not (roll.unavailable or roll.recreates)
    return RolloutStuck(roll.workload, no_room(run, roll), waits_for_old)


def _assumptions(rolling: Sequence[Member]) -> Iterator[Fact]:
    controlled = (m.workload for m in rolling if m.workload.behaviour != "fixed")
    if guessed := tuple(workload.key.name for workload in controlled if workload.from_pods):
        yield AssumedStrategy(guessed)
