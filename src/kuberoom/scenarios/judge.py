"""Running the scenarios on a cluster, with or without a release."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.model.cluster import Machine, Release, Snapshot, UnknownReason
from kuberoom.model.report import Finding, some
from kuberoom.scenarios import steady as growth
from kuberoom.scenarios.node_loss import node_loss
from kuberoom.scenarios.outcome import Outcome, failure
from kuberoom.scenarios.remedies import Inputs, Remedy, RemedySearch
from kuberoom.scenarios.rollout import rollout
from kuberoom.scenarios.settings import JobSettings
from kuberoom.scenarios.steady import Trials
from kuberoom.scenarios.unknowns import placement_unknowns
from kuberoom.simulator.state.setup import Setup

# Above this many pods a run of a scenario takes seconds, so searches make few of them.
SMALL_CLUSTER = 3000
_MOST_ATTEMPTS = 40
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
) -> Judgement:
    """Each scenario's outcome: `outcomes[name]` has a verdict, a short summary and findings.

    A workload of the release that the cluster already has is replaced. With no release, the
    cluster's own workloads are judged, in `namespace` if one is given. A pass becomes unknown
    under any gap of the inputs, and when it would not survive an uncertain shared machine.
    Remedies are searched for the scenarios in `remedies_for` that do not pass.
    """
    inputs = Inputs(snapshot, release)
    certain = [machine for machine in snapshot.machines if machine.certain]
    setup = Setup(snapshot, release, namespace, certain)
    unknowns = [
        *snapshot.unknowns,
        *(release.unknowns if release else ()),
        *placement_unknowns(setup),
    ]
    if not snapshot.nodes:
        return Judgement(setup, {name: _without_nodes(setup, unknowns) for name in scenarios}, {})
    trials = Trials(setup)
    base = growth.steady(trials)
    outcomes = {name: _run(name, trials, base, jobs) for name in scenarios}

    def rerun(name: str, machines: Sequence[Machine], changed: Inputs) -> Outcome:
        again = Trials(Setup(*changed, namespace, machines), prove=False)
        return _run(name, again, growth.steady(again), jobs)

    remedies = {}
    for name, outcome in outcomes.items():
        follows_steady = name != "steady" and "steady" in outcomes and base.verdict != "pass"
        if outcome.verdict != "pass" and name in remedies_for and not follows_steady:
            search = RemedySearch(inputs, partial(rerun, name, certain), _attempts(setup))
            remedies[name] = list(
                search.remedies(name, outcome, [t.workload for t in setup.members])
            )
        doubts = [unknown.finding for unknown in unknowns if name in unknown.scenarios]
        if outcome.verdict == "pass" and len(certain) < len(snapshot.machines):
            bounded = rerun(name, snapshot.machines, inputs)
            doubts += [] if bounded.verdict == "pass" else [_shared_machine(snapshot.machines)]
        outcomes[name] = _with_doubts(outcome, doubts)
    return Judgement(setup, outcomes, remedies)


def _run(name: str, trials: Trials, base: Outcome, jobs: JobSettings) -> Outcome:
    if name == "steady":
        return base
    if base.verdict == "fail":
        return replace(base, summary="the steady state does not fit")
    if name == "jobs":
        outcome = growth.jobs(trials, jobs)
    else:
        run = {"rollout": rollout, "autoscale": growth.autoscale, "node-loss": node_loss}[name]
        outcome = run(trials)
    in_doubt = base.verdict == "unknown" and outcome.verdict != "fail"
    return replace(base, summary="the steady state is in doubt") if in_doubt else outcome


def _attempts(setup: Setup) -> int:
    pods = sum(sum(spots.values()) for spots in setup.placed.values())
    size = pods + len(setup.table.nodes) + min(5000, sum(group.pods for group in setup.missing))
    return max(2, min(_MOST_ATTEMPTS, _PODS_FOR_ALL_ATTEMPTS // size))


def _without_nodes(setup: Setup, unknowns: Sequence[UnknownReason]) -> Outcome:
    """Quotas and admission can still refuse what cannot be placed for lack of nodes to see."""
    if obstacles := setup.cleared[1].obstacles(setup.missing):
        return failure(obstacles)
    return Outcome("unknown", "the nodes are not known", [unknown.finding for unknown in unknowns])


def _with_doubts(outcome: Outcome, doubts: list[Finding]) -> Outcome:
    if not doubts:
        return outcome
    outcome = replace(outcome, findings=[*outcome.findings, *doubts])
    if outcome.verdict != "pass":
        return outcome
    first = doubts[0]
    cause = first.message.removesuffix(".")
    cause = cause if first.subject in {"cluster", "nodes"} else f"{first.subject}: {cause}"
    return replace(outcome, verdict="unknown", summary=f"what is known fits. {cause}")


def _shared_machine(machines: Sequence[Machine]) -> Finding:
    names = dict.fromkeys(
        name for machine in machines if not machine.certain for name in machine.nodes
    )
    return Finding(
        "depends-on-shared-machine",
        "warning",
        some(names),
        "It fits only if each of these nodes really has what it reports, but they share a machine.",
        "Give the machine's real size with --vm.",
    )
