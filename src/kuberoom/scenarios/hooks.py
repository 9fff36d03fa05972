"""Helm hooks, each of which must find a node when its turn comes."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from kuberoom.model.report import Finding
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.peaks import hook_stages
from kuberoom.scenarios.steady import Trials, place_beside_steady, place_on
from kuberoom.simulator.state.cluster import PodGroup


def hook_outcome(trials: Trials) -> Outcome:
    """Hooks before an upgrade run beside the old pods. Those after it can wait for the new."""
    installed = any(member.running and member.workload.resident for member in trials.setup.judged)
    outcomes = [
        *_phase(trials, "pre-upgrade", as_it_is=installed),
        *_phase(trials, "post-upgrade", as_it_is=False),
    ]
    troubled = sorted(outcomes, key=lambda outcome: outcome.verdict != "fail")
    return troubled[0] if troubled else Outcome("pass", "")


def install_hook_findings(trials: Trials) -> Iterator[Finding]:
    """An install is no part of the upgrade's verdict, but its hooks deserve a warning."""
    if trials.prove and not any(member.running for member in trials.setup.judged):
        for phase in ("pre-install", "post-install"):
            for outcome in _phase(trials, phase, as_it_is=phase == "pre-install"):
                yield from (replace(finding, severity="warning") for finding in outcome.findings)


def _phase(trials: Trials, phase: str, *, as_it_is: bool) -> Iterator[Outcome]:
    """The outcome of the phase's first step that does not pass, if there is one."""
    setup = trials.setup
    pod_classes = {
        member.workload: member.current for member in setup.judged if member.workload.hook
    }
    for stage in hook_stages(pod_classes, phase)[0]:
        groups = []
        for workload, pods in stage:
            pod_class = pod_classes[workload]
            each = setup.daemon_nodes(pod_class) if workload.behaviour == "daemonset" else None
            groups.append(
                PodGroup(pod_class, pods if each is None else int(np.count_nonzero(each)), each)
            )
        outcome = place_on(trials, groups) if as_it_is else place_beside_steady(trials, groups)
        if outcome.verdict != "pass":
            yield _blamed_on_hook(outcome, phase, str(stage[-1].workload))
            return


def _blamed_on_hook(outcome: Outcome, phase: str, hook: str) -> Outcome:
    code = "rollout-stuck" if phase.endswith("upgrade") else "install-hook-blocked"
    findings = [
        replace(
            finding,
            code=code if outcome.verdict == "fail" else finding.code,
            subject=hook,
            message=f"Helm waits for this {phase} hook. {finding.message}",
        )
        for finding in outcome.findings[:1]
    ]
    return replace(outcome, summary=f"{phase} hook: {outcome.summary}", findings=findings)
