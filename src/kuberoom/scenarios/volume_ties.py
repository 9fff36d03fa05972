"""Among equal free volumes, an Immediate claim gets any one, whatever nodes its pod can use."""

from collections.abc import Callable

from msgspec.structs import replace

from kuberoom.findings.volumes import AnyOfEqualVolumes
from kuberoom.model.policies import Policies
from kuberoom.scenarios.evidence import in_doubt
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.remedies import Inputs
from kuberoom.simulator.state.setup import Setup

_MOST_DRAWS = 16


def for_any_volume(
    setup: Setup, inputs: Inputs, outcome: Outcome, rerun: Callable[[Inputs], Outcome], most: int
) -> Outcome:
    """Unknown, if it goes the other way when those claims get other volumes."""
    claims = tuple(setup.volumes.tied_claims)
    if outcome.verdict == "unknown" or not claims:
        return outcome
    for draw in range(1, min(most, _MOST_DRAWS) + 1):
        other = rerun(_with_draw(inputs, draw))
        if (other.verdict == "pass") != (outcome.verdict == "pass"):
            return in_doubt(outcome, other, [AnyOfEqualVolumes(claims).finding()])
    return outcome


def _with_draw(inputs: Inputs, draw: int) -> Inputs:
    def drawn(policies: Policies) -> Policies:
        return replace(policies, storage=replace(policies.storage, draw=draw))

    return inputs.with_policies(drawn)
