"""Running the scenarios on a cluster, with or without a release."""

from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.findings import summaries
from kuberoom.findings.placement import Undecided
from kuberoom.findings.unknowns import DependsOnSharedMachine
from kuberoom.model.cluster import Machine, Release, Snapshot, UnknownReason
from kuberoom.model.progress import Progress, silent, tracked
from kuberoom.model.report import Finding
from kuberoom.model.scenarios import EVICTING
from kuberoom.scenarios import drain, steady
from kuberoom.scenarios.assumptions import Assumptions
from kuberoom.scenarios.disruption_remedies import disruption_remedies
from kuberoom.scenarios.evidence import disagreements, in_every_case
from kuberoom.scenarios.hooks import with_install_hooks
from kuberoom.scenarios.outcome import Outcome, failure, unknown
from kuberoom.scenarios.question import EACH_IN_TURN, Disruptions, Question
from kuberoom.scenarios.remedies import Inputs, Remedy, RemedySearch
from kuberoom.scenarios.settings import JobSettings
from kuberoom.scenarios.targets import for_all_nodes, with_doubts
from kuberoom.scenarios.unknowns import placement_unknowns
from kuberoom.scenarios.volume_ties import for_any_volume
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.order import TooMuchWorkError
from kuberoom.simulator.state.admission import Case
from kuberoom.simulator.state.setup import Setup

# Above this many pods a run of a scenario takes seconds, so searches make few of them.
SMALL_CLUSTER = 3000
_MOST_ATTEMPTS = 40
_PLACING = "Trying scenarios"
_PODS_FOR_ALL_ATTEMPTS = 200_000


class Judgement(NamedTuple):
    setup: Setup
    outcomes: dict[str, Outcome]
    remedies: dict[str, list[Remedy]]


def judge(
    snapshot: Snapshot,
    release: Release | None,
    scenarios: Sequence[str],
    jobs: JobSettings,
    *,
    namespace: str | None = None,
    remedies_for: Sequence[str] = (),
    disruptions: Disruptions = EACH_IN_TURN,
    progress: Progress = silent,
) -> Judgement:
    """Each scenario's outcome: `outcomes[name]` has a verdict, a short summary and findings.

    A workload of the release that the cluster already has is replaced. With no release, the
    cluster's own workloads are judged, in `namespace` if one is given. A pass becomes unknown
    under anything unknown in the inputs, and when it would not survive an uncertain shared machine.
    Remedies are searched for the scenarios in `remedies_for` that do not pass.
    """
    progress(_PLACING, 0, len(scenarios))
    assumptions = Assumptions(Inputs(snapshot, release))
    snapshot, release = inputs = assumptions.inputs
    certain = [machine for machine in snapshot.machines if machine.certain]
    setup = Setup(snapshot, release, namespace, certain)
    unknowns = [
        *snapshot.unknowns,
        *(release.unknowns if release else ()),
        *placement_unknowns(setup),
        *disagreements(setup),
        *(drain.eviction_unknowns(snapshot, setup) if set(scenarios) & set(EVICTING) else ()),
    ]
    if not snapshot.nodes:
        return Judgement(setup, {name: _without_nodes(setup, unknowns) for name in scenarios}, {})
    question = Question(Simulation(setup), jobs, disruptions)
    base = steady.outcome(question)
    names = tracked(scenarios, _PLACING, progress)
    outcomes = {name: run_scenario(name, question, base) for name in names}

    def rerun(name: str, machines: Sequence[Machine], changed: Inputs) -> Outcome:
        simulation = Simulation(Setup(*changed, namespace, machines), prove=False)
        again = question._replace(simulation=simulation)
        return run_scenario(name, again, steady.outcome(again))

    @cache
    def in_case(case: Case) -> tuple[Question, Outcome]:
        simulation = Simulation(Setup(*inputs, namespace, certain, case), prove=False)
        again = question._replace(simulation=simulation)
        return again, steady.outcome(again)

    def rerun_in(name: str, case: Case) -> Outcome:
        return run_scenario(name, *in_case(case))

    remedies = {}
    for name, outcome in outcomes.items():
        follows_steady = name != "steady" and "steady" in outcomes and base.verdict != "pass"
        if outcome.verdict != "pass" and name in remedies_for and not follows_steady:
            search = RemedySearch(inputs, partial(rerun, name, certain), _attempts(setup))
            remedies[name] = list(
                search.remedies(name, outcome, [t.workload for t in setup.members])
            )
            if outcome.targets:
                again = partial(rerun, name, certain)
                remedies[name][:0] = disruption_remedies(inputs, outcome, again, _attempts(setup))
        unsettled: list[Finding] = []
        if outcome.verdict == "pass" and len(certain) < len(snapshot.machines):
            bounded = rerun(name, snapshot.machines, inputs)
            unsettled += [] if bounded.verdict == "pass" else [_shared_machine(snapshot.machines)]
        if outcome.verdict == "pass":
            doubts = assumptions.doubts(name, outcome, setup.state, partial(rerun, name, certain))
            unsettled += [doubt.finding() for doubt in doubts]
        reasons = [reason for reason in unknowns if name in reason.scenarios]
        reasons += map(UnknownReason, unsettled)
        outcome = in_every_case(setup, outcome, partial(rerun_in, name))
        redo = partial(rerun, name, certain)
        outcome = for_any_volume(setup, inputs, outcome, redo, _attempts(setup))
        outcomes[name] = _with_unknowns(*with_doubts(outcome, reasons))
    return Judgement(setup, outcomes, remedies)


def run_scenario(name: str, question: Question, base: Outcome) -> Outcome:
    """Before any doubt about the inputs. `base` is the outcome of the steady state."""
    if name == "steady":
        return with_install_hooks(question.simulation, base)
    if base.verdict == "fail" and name in EVICTING and (rest := drain.without_stuck_pods(question)):
        return run_scenario(name, rest[0], steady.outcome(rest[0])).with_findings(rest[1])
    if base.verdict == "fail":
        return for_all_nodes(name, question, replace(base, summary=summaries.STEADY_FAILS))
    module = import_module(f"{__package__}.{name.replace('-', '_')}")
    try:
        outcome: Outcome = module.outcome(question)
    except TooMuchWorkError:
        outcome = unknown(Undecided("too-many-pods"))
    in_doubt = base.verdict == "unknown" and outcome.verdict != "fail"
    if in_doubt:
        return for_all_nodes(name, question, replace(base, summary=summaries.STEADY_IN_DOUBT))
    return outcome


def _attempts(setup: Setup) -> int:
    pods = sum(sum(spots.values()) for spots in setup.placed.values())
    size = pods + len(setup.table.nodes) + min(5000, sum(group.pods for group in setup.missing))
    return max(2, min(_MOST_ATTEMPTS, _PODS_FOR_ALL_ATTEMPTS // size))


def _without_nodes(setup: Setup, unknowns: Sequence[UnknownReason]) -> Outcome:
    """Quotas and admission can still refuse what cannot be placed for lack of nodes to see."""
    if obstacles := setup.cleared.quotas.obstacles(setup.missing):
        return failure(obstacles)
    return Outcome("unknown", summaries.NODES_UNKNOWN, [reason.finding for reason in unknowns])


def _with_unknowns(outcome: Outcome, unsettled: list[Finding]) -> Outcome:
    if not unsettled:
        return outcome
    outcome = replace(outcome, findings=[*outcome.findings, *unsettled])
    if outcome.verdict != "pass":
        return outcome
    summary = summaries.fits_as_far_as_known(unsettled[0])
    return replace(outcome, verdict="unknown", summary=summary, would_settle=unsettled[0].remedy)


def _shared_machine(machines: Sequence[Machine]) -> Finding:
    names = (name for machine in machines if not machine.certain for name in machine.nodes)
    return DependsOnSharedMachine(tuple(dict.fromkeys(names))).finding()
