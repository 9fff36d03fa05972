"""Policies: a statistic, then a few steps that turn it into a request."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from math import isqrt

from msgspec import Struct
from msgspec.structs import asdict, replace

from kuberoom.analysis.rightsize.settings import Resource, RightsizeSettings, RuleSettings
from kuberoom.analysis.rightsize.usage import DAY, P95, PEAK, Measure, Statistic, Wanted
from kuberoom.errors import InputError
from kuberoom.model.report import some
from kuberoom.quantity import GI, MI, format_amount, round_up


class Rule(Struct, frozen=True):
    """The parameters for one resource. Amounts are millicores or bytes."""

    resource: Resource
    percentile: float
    half_life: int = 0
    margin: float = 1
    root_headroom: float = 0
    least_headroom: int = 0
    peak_share: float = 0
    most_below_peak: int | None = None
    minimum: int = 0
    class_floors: bool = False
    step: int = 1
    least_change: int = 0

    @property
    def statistic(self) -> Statistic:
        return Statistic(self.percentile, self.half_life)


class Policy(Struct, frozen=True):
    """One that risks evictions has a `fallback`, for pods that must not run that risk."""

    name: str
    cpu: Rule
    memory: Rule
    fallback: "Policy | None" = None

    def of(self, resource: Resource) -> Rule:
        return self.cpu if resource == "cpu" else self.memory

    def among(self, replicas: int) -> "Policy":
        """Replicas peak together, so they share what may go unreserved."""
        if (most := self.memory.most_below_peak) is None:
            return self
        return replace(self, memory=replace(self.memory, most_below_peak=most // max(replicas, 1)))


_CPU = Rule("cpu", 95, class_floors=True, step=5, least_change=15)
_MEMORY = Rule("memory", 95, margin=1.15, step=16 * MI, least_change=64 * MI)
# docs/background/backtest.md holds the evidence for the parameters of `default` and `packed`.
_DEFAULT = Policy(
    "default",
    replace(_CPU, margin=1.1, root_headroom=1.5),
    replace(_MEMORY, percentile=100, least_headroom=64 * MI),
)
_BUILT_IN = (
    _DEFAULT,
    Policy(
        "packed",
        _DEFAULT.cpu,
        replace(_DEFAULT.memory, percentile=99, most_below_peak=4 * GI),
        fallback=_DEFAULT,
    ),
    Policy("review", replace(_CPU, margin=1.5, peak_share=0.5), _MEMORY),
    Policy(
        "krr",
        Rule("cpu", 95, minimum=10),
        Rule("memory", 100, margin=1.15, minimum=100 * MI, step=MI),
    ),
    Policy(
        "vpa",
        Rule("cpu", 90, DAY, margin=1.15, minimum=25),
        Rule("memory", 90, DAY, margin=1.15, minimum=250 * MI, step=MI),
    ),
)


def all_policies(settings: RightsizeSettings) -> dict[str, Policy]:
    """The built-in ones as the settings adjust them. A new name starts from the default."""
    policies = {policy.name: policy for policy in _BUILT_IN}
    for name, given in settings.policies.items():
        base = policies.get(name, _DEFAULT)
        # Stored settings may have a "packed" of their own, which must not become a riskier one.
        if name == "packed" and given.memory.most_below_peak is None:
            base = _DEFAULT
        cpu, memory = _adjusted(base.cpu, given.cpu), _adjusted(base.memory, given.memory)
        policies[name] = Policy(name, cpu, memory, base.fallback)
    return {
        name: replace(policy, fallback=policy.fallback and policies[policy.fallback.name])
        for name, policy in policies.items()
    }


def _adjusted(rule: Rule, given: RuleSettings) -> Rule:
    return replace(rule, **{k: v for k, v in asdict(given).items() if v is not None})


def chosen_policy(settings: RightsizeSettings) -> Policy:
    policies = all_policies(settings)
    if settings.policy not in policies:
        raise InputError(f"there is no policy {settings.policy!r}; there are {some(policies, 20)}")
    return policies[settings.policy]


def wanted_by(policies: Iterable[Policy]) -> Wanted:
    listed = [one for policy in policies for one in (policy, policy.fallback) if one]
    return Wanted(
        frozenset({P95, PEAK, *(policy.cpu.statistic for policy in listed)}),
        frozenset({P95, PEAK, *(policy.memory.statistic for policy in listed)}),
    )


class _Inputs(Struct, frozen=True):
    rule: Rule
    base: Fraction
    peak: Fraction
    floor: int


@lru_cache(maxsize=64)
def _exact(number: float) -> Fraction:
    """1.15 as it is written, so that 1.15 x 100 does not round up to 116."""
    return Fraction(str(number))


def _margin(value: Fraction, given: _Inputs) -> Fraction:
    return value * _exact(given.rule.margin)


def _root_headroom(value: Fraction, given: _Inputs) -> Fraction:
    root = Fraction(isqrt(int(given.base * 10**6)), 1000)
    headroom = _exact(given.rule.root_headroom) * root
    return max(value, given.base + headroom) if headroom else value


def _least_headroom(value: Fraction, given: _Inputs) -> Fraction:
    headroom = given.rule.least_headroom
    return max(value, given.base + headroom) if headroom else value


def _peak_share(value: Fraction, given: _Inputs) -> Fraction:
    return max(value, _exact(given.rule.peak_share) * given.peak)


def _near_peak(value: Fraction, given: _Inputs) -> Fraction:
    most = given.rule.most_below_peak
    return value if most is None else max(value, given.peak - most)


def _floor(value: Fraction, given: _Inputs) -> Fraction:
    # A request of zero would mean no request at all.
    floor = given.floor if given.rule.class_floors else 0
    return max(value, Fraction(max(given.rule.minimum, floor, 1)))


def _rounded(value: Fraction, given: _Inputs) -> Fraction:
    return Fraction(round_up(value, given.rule.step))


_STEPS: tuple[tuple[Callable[[Fraction, _Inputs], Fraction], str], ...] = (
    (_margin, "times {rule.margin:g}"),
    (_root_headroom, "at least {rule.root_headroom:g} x its square root above it"),
    (_least_headroom, "at least {headroom} above it"),
    (_peak_share, "at least {rule.peak_share:g} x the peak"),
    (_near_peak, "at most {below} below the peak"),
    (_floor, "at least the floor"),
    (_rounded, "rounded up to a multiple of {step}"),
)


def _stages(rule: Rule, measure: Measure, floor: int) -> Iterator[tuple[str, Fraction]]:
    for statistic in (rule.statistic, PEAK):
        if str(statistic) not in measure.values:
            raise InputError(
                f"the stored usage has no {rule.resource} {statistic}, which this policy needs; "
                "take the snapshot again with the same settings"
            )
    value = _exact(measure.values[str(rule.statistic)])
    given = _Inputs(rule, value, _exact(measure.values[str(PEAK)]), floor)
    yield "{rule.statistic}", value
    for step, label in _STEPS:
        if (result := step(value, given)) != value:
            yield label, (value := result)


def request_for(rule: Rule, measure: Measure, floor: int) -> int:
    """`floor` is that of the pod's class, which not every rule honours."""
    *_, (_, value) = _stages(rule, measure, floor)
    return int(value)


def explain_request(rule: Rule, measure: Measure, floor: int) -> Iterator[tuple[str, int]]:
    """The statistic, then each step that changed the figure, with its result."""
    amounts = rule.least_headroom, rule.step, rule.most_below_peak or 0
    headroom, step, below = (format_amount(rule.resource, amount) for amount in amounts)
    for label, value in _stages(rule, measure, floor):
        yield label.format(rule=rule, headroom=headroom, step=step, below=below), round_up(value, 1)
