"""The rollout scenario: does the upgrade of every judged workload finish?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.kube.rules.rollout import pace
from kuberoom.model.report import Finding, plural, some
from kuberoom.scenarios import peaks
from kuberoom.scenarios.hooks import hook_outcome, install_hook_findings
from kuberoom.scenarios.outcome import Outcome, doubt, failure
from kuberoom.scenarios.steady import Trials
from kuberoom.simulator.controllers.rolling import Roll, play, start_roll, start_upgrade
from kuberoom.simulator.proof.deadlock import Deadlock, find_deadlocks
from kuberoom.simulator.proof.refute import without
from kuberoom.simulator.scheduler.rejection import Shortfall, rejection
from kuberoom.simulator.scheduler.scheduler import Scheduler, TooMuchWorkError, order_count
from kuberoom.simulator.state.cluster import ClusterState, PodGroup
from kuberoom.simulator.state.quotas import QuotaUsage
from kuberoom.simulator.state.setup import Member

NO_SURGE = "maxSurge: 0 and maxUnavailable: 1"


class _Run(NamedTuple):
    state: ClusterState
    quotas: QuotaUsage
    stuck: list[Roll]
    slow: list[Finding]


def rollout(trials: Trials) -> Outcome:
    setup = trials.setup
    rolling = [member for member in setup.judged if _rolls(member)]
    new_pods = [group for member in rolling for group in member.upgraded]
    refused = [o for o in setup.quotas.obstacles(new_pods) if o.code == "pod-refused"]
    if refused:
        return failure(refused)
    hooks = hook_outcome(trials)
    if hooks.verdict == "fail":
        return hooks
    try:
        outcome = _play_orders(trials, rolling, sum(group.pods for group in new_pods))
    except TooMuchWorkError:
        return doubt("too-many-pods")
    if outcome.verdict == "pass" and hooks.verdict == "unknown":
        return hooks
    notes = [*_assumptions(rolling), *install_hook_findings(trials)]
    counts = ((t.workload, sum(group.pods for group in t.upgraded)) for t in rolling)
    surges = [peaks.Replicas(workload, pace(workload, pods).surge) for workload, pods in counts]
    return replace(outcome, findings=[*outcome.findings, *notes], added=surges)


def _rolls(member: Member) -> bool:
    workload = member.workload
    controlled = workload.strategy.type != "OnDelete" and any(g.pods for g in member.upgraded)
    return workload.resident and (member.changed or controlled)


def _play_orders(trials: Trials, rolling: list[Member], pods: int) -> Outcome:
    slow: list[Finding] = []
    for number in range(order_count(3 * pods) if pods else 1):
        run = _play(trials, rolling, number)
        if run.stuck:
            return _stuck(trials, rolling, run, finished_once=number > 0)
        slow = run.slow if number == 0 else slow
    if not rolling:
        return Outcome("pass", "nothing to upgrade")
    count = plural(len(rolling), "workload")
    return Outcome("pass", f"{count} upgraded" + (", in waves" if slow else ""), slow)


def _play(trials: Trials, rolling: list[Member], number: int) -> _Run:
    """First what the release does to the cluster, then an upgrade of what it newly installed."""
    setup = trials.setup
    state, quotas, scheduler = setup.state.fork(), setup.quotas.copy(), Scheduler(number)
    upgrades = {member for member in rolling if member.running}
    installs = [member for member in setup.judged if member not in upgrades and member.missing]
    slow: list[Finding] = []
    if not upgrades:
        state, left = trials.settled(number)
        if left:
            owners = {group.pod_class: t.workload for t in installs for group in t.missing}
            waiting = [start_roll(owners[group.pod_class], [], [group], state) for group in left]
            return _Run(state, quotas, waiting, [])
        state = state.fork()
        for group in setup.missing:
            quotas.add(group.pod_class, group.pods)
    for stage in (upgrades, set(rolling) - upgrades):
        rolls = [start_upgrade(member, state) for member in rolling if member in stage]
        slow += _slowness(rolls, state, quotas) if number == 0 else []
        if upgrades and stage is upgrades:
            rolls += [start_roll(t.workload, [], t.missing, state) for t in installs]
        if stuck := play(rolls, state, quotas, scheduler):
            return _Run(state, quotas, stuck, slow)
    return _Run(state, quotas, [], slow)


def _slowness(rolls: Sequence[Roll], state: ClusterState, quotas: QuotaUsage) -> list[Finding]:
    """An upgrade is slow if the surges do not all have room from the start."""
    wave = [group for roll in rolls for group in roll.first_wave()]
    findings = [
        Finding(
            "rollout-slow",
            "warning",
            obstacle.subject,
            "The quota has no room for the surge, so the upgrade crawls: each refused pod makes "
            "the controller back off, for up to minutes, and it can miss its progress deadline.",
            f"{obstacle.remedy.removesuffix(', or ask for less.')}, or set {NO_SURGE}.",
        )
        for obstacle in quotas.obstacles(wave)
    ]
    if left := Scheduler(0).schedule(state.fork(), wave):
        names = dict.fromkeys(g.pod_class.workload.key.name for g in left if g.pod_class.workload)
        waiting, surge = sum(g.pods for g in left), sum(g.pods for g in wave)
        findings.append(
            Finding(
                "rollout-slow",
                "warning",
                str(left[0].pod_class) if len(names) == 1 else plural(len(names), "workload"),
                f"The upgrade finishes, but in waves: {waiting:,} of {plural(surge, 'surge pod')} "
                f"({some(names)}) must wait for old pods to go.",
                "Add room for the surge, or allow for the wait in deployment timeouts.",
            )
        )
    return findings


def _stuck(trials: Trials, rolling: list[Member], run: _Run, finished_once: bool) -> Outcome:
    deadlocks = []
    if trials.prove and not finished_once:
        deadlocks = find_deadlocks(trials.setup, rolling, run.stuck)
    # Where the strategy was assumed, so is the deadlock.
    proven = [d for d in deadlocks if d.proof.obstacles and not d.roll.workload.from_pods]
    blocked = [roll.workload for roll in run.stuck]
    if proven:
        findings, shortfalls = zip(*(_stuck_finding(run, d) for d in proven), strict=True)
        summary = f"stuck on {some(d.roll.workload.key.name for d in proven)}"
        return Outcome("fail", summary, findings, [s for ss in shortfalls for s in ss], blocked)
    if guessed := [deadlock.roll for deadlock in deadlocks if deadlock.proof.obstacles]:
        detail = f"Its new pod has no room: {_cause(run, guessed[0])[0]}."
        return replace(doubt("unknown-strategy", str(guessed[0].workload), detail), blocked=blocked)
    roll = run.stuck[0]
    detail = f"In one order its upgrade gets stuck: {_cause(run, roll)[0]}."
    reason = deadlocks[0].proof.doubt if deadlocks else "order-dependent"
    return replace(doubt(reason, str(roll.workload), detail), blocked=blocked)


def _cause(run: _Run, roll: Roll) -> tuple[str, tuple[Shortfall, ...]]:
    next_pod = [PodGroup(group.pod_class, 1) for group in roll.uncreated[:1] if not roll.pending]
    for obstacle in run.quotas.obstacles(next_pod):
        message = obstacle.message.removeprefix("The pods need").removesuffix(".")
        return f"under {obstacle.subject} it needs{message}", obstacle.shortfalls
    return rejection(run.state, (roll.pending or roll.uncreated or roll.new)[0])


def _stuck_finding(run: _Run, deadlock: Deadlock) -> tuple[Finding, tuple[Shortfall, ...]]:
    roll = deadlock.roll
    why, shortfalls = _cause(run, roll)
    if roll.unavailable or roll.recreates or not _fits_in_place_of_old_pods(run, roll):
        message = f"The upgrade cannot finish, as a new pod has no room: {why}."
        remedy = "Relax that constraint, or add nodes that meet it."
        remedy = "Add room, or make the new pods smaller." if shortfalls else remedy
    else:
        message = (
            f"The upgrade cannot finish. No old pod may stop before a new one is ready, and the "
            f"new one has no room: {why}."
        )
        more = "add room for one more pod" if shortfalls else "add a node that can take it"
        more = more if roll.pending or not roll.held_by_quota else "raise the quota"
        remedy = f"Set {NO_SURGE}, or {more}."
    return Finding("rollout-stuck", "error", str(roll.workload), message, remedy), shortfalls


def _fits_in_place_of_old_pods(run: _Run, roll: Roll) -> bool:
    emptied = without(run.state, list(roll.old))
    return all(Scheduler(0).place(emptied, g).pods < g.pods for g in roll.pending[:1])


def _assumptions(rolling: Sequence[Member]) -> Iterator[Finding]:
    controlled = (t.workload for t in rolling if t.workload.behaviour != "fixed")
    if guessed := [workload.key.name for workload in controlled if workload.from_pods]:
        yield Finding(
            "assumed-strategy",
            "info",
            plural(len(guessed), "workload"),
            f"Only the pods of {some(guessed)} are in the input, so the default update strategy "
            "is assumed.",
            "Add deployments, statefulsets and daemonsets to the dump.",
        )
