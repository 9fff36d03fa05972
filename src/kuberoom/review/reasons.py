"""Why each value of a proposal changes, in words for the workload's owner."""

from kuberoom.analysis.budget.report import Ceiling
from kuberoom.analysis.rightsize.report import ContainerAdvice
from kuberoom.quantity import MI, divide_up, format_amount
from kuberoom.review.inputs import demand_of

FOR_LIMIT = "It has no memory limit, and the settings ask for one."
FOR_TARGET = "The target is a percentage of the request, so it changes with the request."


def for_request(advice: ContainerAdvice, resource: str, proposed: int) -> str:
    """What was measured, and how the new request stands to it."""
    usage = advice.usage
    used = demand_of(advice)[resource]
    if usage is None or used is None:
        return "Its use was not measured."
    if resource == "cpu":
        measured = f"It uses {format_amount(resource, used)} or less, 95% of the time."
    else:
        measured = f"It uses {format_amount(resource, divide_up(used, MI) * MI)} at its peak."
    parts = [measured, _margin(proposed, used)]
    if resource == "memory" and usage.oom_killed:
        parts.append("It was killed for lack of memory.")
    if proposed < (advice.proposed[resource] or 0):
        parts.append("Its limit allows no more.")
    return " ".join(filter(None, parts))


def _margin(proposed: int, used: int) -> str:
    if not used:
        return ""
    if proposed >= 2 * used:
        return f"The new request is {proposed / used:,.1f} times that."
    if percent := round(100 * (proposed - used) / used):
        return f"The new request is {abs(percent)}% {'above' if percent > 0 else 'below'} that."
    return "The new request matches that."


def for_ceiling(ceiling: Ceiling) -> str:
    if ceiling.declared:
        return "The settings give this ceiling, under [budget.ceilings]."
    return "At today's ceilings, autoscalers could ask for more pods than the nodes have room for."


def container_notes(advice: ContainerAdvice) -> list[str]:
    """What overruled the policy's figure."""
    return [f"{advice.container}: {note}" for note in advice.notes]
