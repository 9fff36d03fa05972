"""The few words in which a scenario's result is summed up, where no single cause does that."""

from collections.abc import Sequence

from kuberoom.findings.placement import Cause
from kuberoom.findings.rollout import RolloutStuck
from kuberoom.model.report import Finding, plural, some

NOTHING_WAITS = "no pod is waiting for a node"
STEADY_FAILS = "the steady state does not fit"
STEADY_IN_DOUBT = "the steady state is in doubt"
NODES_UNKNOWN = "the nodes are not known"


def causes(found: Sequence[Cause]) -> str:
    stuck = [cause.workload.key.name for cause in found if isinstance(cause, RolloutStuck)]
    return f"stuck on {some(stuck)}" if isinstance(found[0], RolloutStuck) else found[0].brief()


def placed(pods: int) -> str:
    return f"{plural(pods, 'pod')} placed"


def after_evicting(summary: str, pods: int) -> str:
    return f"{summary}, by evicting {plural(pods, 'pod')}" if pods else summary


def upgraded(workloads: int, *, in_waves: bool) -> str:
    if not workloads:
        return "nothing to upgrade"
    return f"{plural(workloads, 'workload')} upgraded" + ", in waves" * in_waves


def scaled_out(pods: int) -> str:
    return f"{plural(pods, 'more pod')} at the ceilings" if pods else "nothing scales out"


def jobs_at_once(pods: int) -> str:
    return f"up to {plural(pods, 'job pod')} at once" if pods else "there are no jobs"


def survives_node_loss(tightest: str) -> str:
    return f"survives the loss of any node (tightest: {tightest})"


def fits_as_far_as_known(unknown: Finding) -> str:
    about = "" if unknown.subject in {"cluster", "nodes"} else f"{unknown.subject}: "
    return f"what is known fits. {about}{unknown.message.removesuffix('.')}"
