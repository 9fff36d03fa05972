"""Hooks, each of which must find a node when its turn comes."""

from collections.abc import Iterable, Iterator

from kuberoom.findings.rollout import HookBlocked
from kuberoom.scenarios.more_pods import add_pods
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.peaks import hook_stages
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.state.pod_classes import PodGroup, one_on_each
from kuberoom.simulator.state.setup import Member


def hook_outcome(simulation: Simulation) -> Outcome:
    """Hooks before an upgrade run beside the old pods. Those after it can wait for the new."""
    installed = any(m.running and m.workload.resident for m in simulation.setup.judged)
    outcomes = [
        *_phase(simulation, simulation.setup.judged, "pre-upgrade", from_steady=not installed),
        *_phase(simulation, simulation.setup.judged, "post-upgrade", from_steady=True),
    ]
    troubled = sorted(outcomes, key=lambda outcome: outcome.verdict != "fail")
    return troubled[0] if troubled else Outcome("pass", "")


def with_install_hooks(simulation: Simulation, steady: Outcome) -> Outcome:
    """A release comes to rest only if the hooks of its install have run."""
    if steady.verdict == "fail" or not simulation.setup.is_release:
        return steady
    judged = simulation.setup.judged
    installed = {_chart(member) for member in judged if member.running}
    # Of a hook in plain manifests we do not know the release, so any that runs may be it.
    fresh = [m for m in judged if not (_chart(m) in installed if _chart(m) else installed)]
    outcomes = [
        *_phase(simulation, fresh, "pre-install", from_steady=False),
        *_phase(simulation, fresh, "post-install", from_steady=True),
    ]
    return min([steady, *outcomes], key=lambda o: ("fail", "unknown", "pass").index(o.verdict))


def _chart(member: Member) -> str:
    origin = member.workload.origin
    return origin.path if origin and origin.template else ""


def _phase(
    simulation: Simulation, members: Iterable[Member], phase: str, *, from_steady: bool
) -> Iterator[Outcome]:
    """The outcome of the phase's first step that does not pass, if there is one."""
    setup = simulation.setup
    classes = {m.workload: m.current for m in members if m.workload.hook or m.workload.created_by}
    for stage in hook_stages(classes, phase)[0]:
        groups = [
            one_on_each(classes[workload], setup.daemon_nodes(classes[workload]))
            if workload.behaviour == "daemonset"
            else PodGroup(classes[workload], pods)
            for workload, pods in stage
        ]
        outcome = add_pods(simulation, groups, from_steady=from_steady)
        if outcome.cause:
            yield outcome.because(HookBlocked(stage[-1].workload, phase, outcome.cause))
            return
