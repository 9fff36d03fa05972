"""How a review's figures came about, in words."""

from kuberoom.analysis.rightsize.policies import Policy, Rule
from kuberoom.model.settings import format_duration
from kuberoom.quantity import format_amount
from kuberoom.review.inputs import ReviewInputs
from kuberoom.review.report import Method

_ALWAYS = (
    "The nodes stay as they are: no node autoscaler adds any, and none is lost.",
    "Only one release is upgraded at a time, and the largest is the one budgeted for.",
    "CPU and memory are budgeted. Pod slots and other resources count only when pods are placed.",
)
_WITH_USAGE = (
    "The load to come is like that of the window, except for lines declared in the settings.",
    "Every replica is sized alike, and replica counts stay as they are.",
    "Charts compare past use with today's requests, which may have differed at the time.",
)
_WITH_RESERVATIONS = (
    "The budget counts the system's use as it is. The proposed reservations take its place with "
    "a margin, which only their own wave was checked for."
)


def method_of(inputs: ReviewInputs, policy: Policy, *, reserves: bool) -> Method:
    assumptions = [*_ALWAYS, *(_WITH_USAGE if inputs.usage else ())]
    assumptions += [_WITH_RESERVATIONS] * reserves
    assumptions += (
        f"The line {line.name} is taken from the settings, and was not checked."
        for line in inputs.ledger.cluster.lines
        if not line.derived
    )
    return Method(policy.name, _in_words(policy.cpu), _in_words(policy.memory), tuple(assumptions))


def _in_words(rule: Rule) -> str:
    def amount(value: int) -> str:
        return format_amount(rule.resource, value)

    parts = {
        "the peak" if rule.percentile == 100 else f"p{rule.percentile:g}": True,
        f"weighted with a half-life of {format_duration(rule.half_life)}": rule.half_life,
        f"times {rule.margin:g}": rule.margin != 1,
        f"at least {rule.root_headroom:g} x its square root above it": rule.root_headroom,
        f"at least {amount(rule.least_headroom)} above it": rule.least_headroom,
        f"at least {rule.peak_share:g} x the peak": rule.peak_share,
        f"at least {amount(rule.minimum)}": rule.minimum,
        "at least the floor of its class": rule.class_floors,
        f"rounded up to {amount(rule.step)}": rule.step > 1,
    }
    text = ", ".join(part for part, applies in parts.items() if applies)
    return text + f"; a change under {amount(rule.least_change)} is left out" * bool(
        rule.least_change
    )
