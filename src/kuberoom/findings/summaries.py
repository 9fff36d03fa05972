"""The few words in which a scenario's result is summed up, where no single cause does that."""

from collections.abc import Sequence

from kuberoom.findings.disruption_budgets import BudgetBlocks
from kuberoom.findings.placement import Cause
from kuberoom.findings.rollout import RolloutStuck
from kuberoom.model.report import Finding, Verdict, plural, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.quantity import COLUMN_UNITS, Units, describe_amount, in_column

NOTHING_WAITS = "no pod is waiting for a node"
STEADY_FAILS = "the steady state does not fit"
STEADY_IN_DOUBT = "it is unknown whether the steady state fits"
NODES_UNKNOWN = "the nodes are not known"
# A node, a zone or a pool, and why it does not pass.
WITHOUT, DRAINING, UPGRADING = "without {}: {}", "on {}, {}", "in {}, {}"
_EVERYTHING = {"cluster", "nodes"}


def causes(found: Sequence[Cause]) -> str:
    stuck = [cause.workload.key.name for cause in found if isinstance(cause, RolloutStuck)]
    return f"stuck on {some(stuck)}" if isinstance(found[0], RolloutStuck) else found[0].brief()


def in_units(summary: str, shortfalls: Sequence[Shortfall], units: Units) -> str:
    """A summary's only amount is its first shortfall. Plainly, that is always in cores or GiB."""
    if units is Units.KUBERNETES or not shortfalls:
        return summary
    name, short = shortfalls[0].resource, shortfalls[0].short
    unit = COLUMN_UNITS.get(name)
    plain = f"{in_column(name, short)} {unit} short"
    return summary.replace(f"{describe_amount(name, short)} short", plain) if unit else summary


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


def survives_loss_of(nodes: Sequence[str]) -> str:
    return f"survives the loss of {some(nodes)}"


def survives_zone_loss(zones: int) -> str:
    return f"survives the loss of any one of {plural(zones, 'zone')}"


def drained(together: Sequence[str]) -> str:
    return f"{some(together) or 'every node'} can be drained"


def only_if_it_lands(blocks: BudgetBlocks) -> str:
    return f"{blocks.budgets[0]} blocks it if {blocks.workload.key.name} lands there"


def pools_upgraded(pools: int, surge: int) -> str:
    pace = f"with a surge of at most {plural(surge, 'node')}" if surge else "without surge"
    return f"{plural(pools, 'pool')} replaced {pace}"


def how_many(kind: str, verdict: Verdict, alike: int, of: int) -> str:
    """`alike` of the nodes, zones or pools have the worst verdict."""
    state = "is undecided" if verdict == "unknown" else "fails"
    return f" (the check {state} for {alike:,} of {plural(of, kind)})" if of > 1 else ""


def fits_as_far_as_known(unknown: Finding) -> str:
    about = "" if unknown.subject in _EVERYTHING else "there is a doubt about "
    return f"no obstacle found, but {about}{in_doubt(unknown)}"


def in_doubt(unknown: Finding) -> str:
    message = unknown.message.removesuffix(".")
    if unknown.subject in _EVERYTHING:
        return message[0].lower() + message[1:]
    return f"{unknown.subject}: {message}"
