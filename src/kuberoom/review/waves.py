"""A safe order: changes in waves, each judged by `fit` on what the earlier ones leave."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.budget.ledger import known
from kuberoom.analysis.budget.placing import is_small
from kuberoom.analysis.budget.report import BudgetReport, Ceiling, Check
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.analysis.rightsize.proposal import Change
from kuberoom.findings.summaries import in_units
from kuberoom.findings.waves import DrainFirst, ReservationOverfills
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding, Verdict, by_severity, worst_verdict
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.quantity import Units
from kuberoom.review.apply_wave import after_reserving
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import PoolReservation, Wave, WaveName
from kuberoom.review.side_effects import EVENTS, WholeCluster, manual_restarts, unselected
from kuberoom.scenarios.judge import judge
from kuberoom.scenarios.outcome import Outcome, failure
from kuberoom.simulator.state.export import as_snapshot

_TAKING_ROOM: tuple[WaveName, ...] = ("mixed", "increases")
# On a large cluster a judgement takes seconds, so a wave is thinned out fewer times.
_MOST_TRIES, _FEWEST_TRIES = 6, 2


def safe_order(
    inputs: ReviewInputs,
    budget: BudgetReport,
    at_rest: Verdict,
    ceilings: Sequence[Ceiling],
    reservations: Sequence[PoolReservation],
    progress: Progress,
) -> tuple[Wave, ...]:
    """What frees room goes before what takes it. What blocks its wave is tried again later."""
    order = _Order(inputs, budget, at_rest, ceilings, progress)

    def going(direction: WaveName) -> list[Workload]:
        return [c.proposed for c in inputs.changes.values() if _direction(c) == direction]

    order.resize("decreases", going("decreases"))
    for direction in _TAKING_ROOM:
        if workloads := going(direction):
            if direction == "increases" and order.waves:
                order.retry()
            order.cap(only_if_it_fits=True)
            order.resize(direction, workloads)
    order.retry()
    order.give_up()
    order.cap()
    if reservations:
        order.reserve(reservations)
    return tuple(order.waves)


def _direction(change: Change) -> WaveName:
    difference = change.proposed.pod.requests - change.current.pod.requests
    if not difference.positive():
        return "decreases"
    return "mixed" if (difference * -1).positive() else "increases"


class _Trial(NamedTuple):
    """A wave's checks, and the cluster as it would leave it."""

    workloads: Sequence[Workload]
    outcomes: dict[str, Outcome]
    after: Snapshot

    @property
    def verdict(self) -> Verdict:
        return worst_verdict(outcome.verdict for outcome in self.outcomes.values())


class _Order:
    def __init__(
        self,
        inputs: ReviewInputs,
        budget: BudgetReport,
        at_rest: Verdict,
        ceilings: Sequence[Ceiling],
        progress: Progress,
    ) -> None:
        self.waves: list[Wave] = []
        waves = self.waves
        self._progress: Progress = lambda _, done, total: progress(
            f"Checking wave {len(waves) + 1}", done, total
        )
        self._inputs, self._snapshot = inputs, inputs.snapshot
        saw_all = len(inputs.ledger.current.workloads) == len(inputs.snapshot.workloads)
        all_run = at_rest == "pass" and saw_all and not inputs.namespace
        self._cluster = WholeCluster(inputs, self._progress, all_run=all_run)
        self._ceilings = {ceiling.workload: ceiling.proposed for ceiling in ceilings}
        self._held: list[Workload] = []
        rollout = budget.placement.get("rollout")
        self._ends_upgradable = rollout and rollout.verdict == "pass" and not inputs.namespace

    def resize(self, name: WaveName, workloads: list[Workload]) -> None:
        """Add a wave of those that can go now, and hold back the rest."""
        tries = _MOST_TRIES if is_small(self._inputs.ledger) else _FEWEST_TRIES
        for tries_left in reversed(range(tries)):
            if not workloads:
                return
            trial = self._resized(workloads)
            blocked = _blocked(trial.outcomes.values(), workloads)
            if not (blocked and tries_left):
                self._add_resizing(name, trial)
                return
            self._held += (workload for workload in workloads if workload.key in blocked)
            workloads = [workload for workload in workloads if workload.key not in blocked]

    def retry(self) -> None:
        held, self._held = self._held, []
        self.resize("held-back", held)

    def give_up(self) -> None:
        if self._held:
            self._add_resizing("held-back", self._resized(self._held))

    def cap(self, *, only_if_it_fits: bool = False) -> None:
        capped = [
            replace(
                w, autoscaler=replace(w.autoscaler, maximum=most), replicas=min(w.replicas, most)
            )
            for w in self._snapshot.workloads
            if w.autoscaler and (most := self._ceilings.get(str(w))) is not None
        ]
        if not capped:
            return
        trial = self._released(capped, ["steady", "autoscale"])
        if trial.verdict == "pass" or not only_if_it_fits:
            change = (self._inputs.ceiling_change(w, self._ceilings[str(w)]) for w in capped)
            self._add("ceilings", trial, Resources.total(change))
            self._ceilings = {}

    def reserve(self, reservations: Sequence[PoolReservation]) -> None:
        taken = {node: known(pool.each) for pool in reservations for node in pool.nodes}
        after, drained, overfull = after_reserving(self._snapshot, taken)
        if overfull:
            outcomes = {"steady": _overfull(overfull)}
        else:
            events = self._cluster.outcomes(after, ["steady", *EVENTS])
            outcomes = {"steady": events.pop("steady")}
            if outcomes["steady"].verdict != "fail":
                outcomes["afterwards"] = self._cluster.harm(self._snapshot, events)
        notes = [DrainFirst(tuple(drained)).finding()] if drained and not overfull else []
        self._add("reservations", _Trial((), outcomes, after), NOTHING, notes, reservations)

    def _released(self, workloads: Sequence[Workload], scenarios: Sequence[str]) -> _Trial:
        snapshot, inputs = self._snapshot, self._inputs
        release = Release(tuple(workloads), policies=snapshot.policies)
        setup, outcomes, _ = judge(
            snapshot,
            release,
            scenarios,
            inputs.ledger.jobs,
            namespace=inputs.namespace,
            progress=self._progress,
        )
        state = outcomes["steady"].state
        fails = any(outcome.verdict == "fail" for outcome in outcomes.values())
        after = snapshot if fails or not state else as_snapshot(snapshot, setup, state)
        return _Trial(workloads, outcomes, after)

    def _resized(self, proposed: Sequence[Workload]) -> _Trial:
        installed = {workload.key: workload for workload in self._snapshot.workloads}
        # An earlier wave may have capped them.
        workloads = [
            replace(w, replicas=installed[w.key].replicas, autoscaler=installed[w.key].autoscaler)
            for w in proposed
        ]
        jobs = ["jobs"] if any(workload.batch for workload in workloads) else []
        trial = self._released(workloads, ["steady", "rollout", *jobs])
        growing = [w for w in workloads if _direction(self._inputs.changes[w.key]) != "decreases"]
        if growing and trial.verdict != "fail":
            events = self._cluster.outcomes(trial.after, self._events_at_risk())
            trial.outcomes["afterwards"] = self._cluster.harm(self._snapshot, events)
            if elsewhere := unselected(self._inputs, growing):
                trial.outcomes["elsewhere"] = elsewhere
        return trial

    def _events_at_risk(self) -> Sequence[str]:
        """Upgrading a large cluster is slow to judge, and the budget has done it for the end."""
        on_course = not self._held and all(wave.verdict != "fail" for wave in self.waves)
        if self._ends_upgradable and on_course and not is_small(self._inputs.ledger):
            return [name for name in EVENTS if name != "rollout"]
        return EVENTS

    def _add_resizing(self, name: WaveName, trial: _Trial) -> None:
        change = Resources.total(map(self._inputs.requests_change, trial.workloads))
        self._add(name, trial, change, manual_restarts(trial.workloads))

    def _add(
        self,
        name: WaveName,
        trial: _Trial,
        change: Resources,
        notes: Iterable[Finding] = (),
        reservations: Sequence[PoolReservation] = (),
    ) -> None:
        """A wave that fails is taken to be left out, so later ones do not count on it."""
        outcomes = trial.outcomes
        found = (f for o in outcomes.values() for f in o.findings if f.severity != "info")
        self.waves.append(
            Wave(
                len(self.waves) + 1,
                name,
                trial.verdict,
                {scenario: _check(outcome) for scenario, outcome in outcomes.items()},
                tuple(map(str, trial.workloads)),
                change.only(*RESOURCES).amounts(),
                by_severity([*notes, *found]),
                tuple(reservations),
            )
        )
        if trial.verdict != "fail":
            self._snapshot = trial.after


def _check(outcome: Outcome) -> Check:
    return Check(outcome.verdict, in_units(outcome.summary, outcome.shortfalls, Units.PLAIN))


def _blocked(outcomes: Iterable[Outcome], workloads: Sequence[Workload]) -> set[WorkloadKey]:
    """A failure that names none of them, such as a shortage in total, holds back the largest."""
    troubled = [outcome for outcome in outcomes if outcome.verdict != "pass"]
    named = {w.key for outcome in troubled for w in outcome.blocked} & {w.key for w in workloads}
    short = next((s.resource for o in troubled if o.verdict == "fail" for s in o.shortfalls), None)
    if named or short is None:
        return named
    resource = short.removeprefix("requests.")

    def growth(workload: Workload) -> int:
        held = sum(pod.requests.amount(resource) for pod in workload.pods)
        return workload.pod.requests.amount(resource) * max(1, len(workload.pods)) - held

    largest = max(workloads, key=growth)
    return {largest.key} if growth(largest) > 0 else set()


def _overfull(nodes: Sequence[str]) -> Outcome:
    return failure([ReservationOverfills(tuple(nodes))])
