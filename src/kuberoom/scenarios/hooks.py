"""Helm hooks, each of which must find a node when its turn comes."""

from collections.abc import Iterator

from kuberoom.findings.rollout import HookBlocked
from kuberoom.model.report import Finding
from kuberoom.scenarios.more_pods import add_pods
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.peaks import hook_stages
from kuberoom.simulator.driver import Simulation
from kuberoom.simulator.state.pod_classes import PodGroup, one_on_each


def hook_outcome(simulation: Simulation) -> Outcome:
    """Hooks before an upgrade run beside the old pods. Those after it can wait for the new."""
    installed = any(m.running and m.workload.resident for m in simulation.setup.judged)
    outcomes = [
        *_phase(simulation, "pre-upgrade", from_steady=not installed),
        *_phase(simulation, "post-upgrade", from_steady=True),
    ]
    troubled = sorted(outcomes, key=lambda outcome: outcome.verdict != "fail")
    return troubled[0] if troubled else Outcome("pass", "")


def install_hook_findings(simulation: Simulation) -> Iterator[Finding]:
    """An install is no part of the upgrade's verdict, but its hooks deserve a warning."""
    if simulation.prove and not any(member.running for member in simulation.setup.judged):
        for phase in ("pre-install", "post-install"):
            outcomes = _phase(simulation, phase, from_steady=phase == "post-install")
            yield from (outcome.cause.finding("warning") for outcome in outcomes if outcome.cause)


def _phase(simulation: Simulation, phase: str, *, from_steady: bool) -> Iterator[Outcome]:
    """The outcome of the phase's first step that does not pass, if there is one."""
    setup = simulation.setup
    classes = {member.workload: member.current for member in setup.judged if member.workload.hook}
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
