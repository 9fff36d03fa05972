"""The conditions on which a budget holds."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from kuberoom.findings.fact import Words
from kuberoom.findings.pools import more_nodes
from kuberoom.findings.shortages import InUnits, Short
from kuberoom.model.report import some
from kuberoom.quantity import Units

ConditionCode = Literal[
    "serialized-events", "capped-autoscalers", "accepted-decreases", "pool-growth"
]
_PEAKS = {"surge": "a rollout", "autoscaler": "a scale-out", "cronjobs": "jobs"}


class ConditionFact(InUnits, frozen=True, kw_only=True):
    """`met` is false for one that the totals do not include yet.

    With `capped`, its figures take for granted ceilings that the totals do not include.
    """

    code: ClassVar[ConditionCode]
    met: bool = True
    capped: bool = False

    @property
    def _even_if_capped(self) -> str:
        return ", even with the autoscalers capped" * self.capped


class Loss(NamedTuple):
    """What goes wrong without a condition. With no `short`, the totals fit but pods do not."""

    short: Short | None
    today: bool = False
    only_at_once: bool = False


class AcceptedDecreases(ConditionFact, frozen=True):
    code = "accepted-decreases"
    loss: Loss

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        short, today, only_at_once = self.loss
        effect = short.clause(units) if short else "some pods find no node"
        return Words(
            "condition",
            f"Requests must be lowered as proposed. {'Today' if today else 'Otherwise'} {effect}"
            f"{' with all peaks at once' * only_at_once}{self._even_if_capped * (not today)}.",
            "Apply the decreases before any increase.",
        )


class Cap(NamedTuple):
    workload: str
    current: int | None
    proposed: int


def caps_text(caps: Sequence[Cap]) -> str:
    return some((f"{c.workload} at {c.proposed} (now {c.current or 'none'})" for c in caps), 6)


class CappedAutoscalers(ConditionFact, frozen=True):
    code = "capped-autoscalers"
    caps: Sequence[Cap]

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        return Words(
            "condition",
            f"Autoscalers must be capped: {caps_text(self.caps)}.",
            "Set those ceilings on the autoscalers."
            if self.met
            else "Set them on the autoscalers, or propose them under [budget.ceilings].",
        )


class PoolsGrow(ConditionFact, frozen=True):
    code = "pool-growth"
    severity = "info"
    nodes: Mapping[str, int]

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        return Words(
            "condition",
            f"The node autoscaler adds {more_nodes(self.nodes)}{self._even_if_capped}. "
            "The totals are of today's nodes.",
            "Allow for their cost, and for the minutes that pods wait for them.",
        )


class SerializedEvents(ConditionFact, frozen=True):
    """All at once the totals are `short`, or else `placement` is the summary of placing pods."""

    code = "serialized-events"
    groups: Sequence[Sequence[str]]
    short: Short | None
    placement: str = ""

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        peaks = "; ".join(some((_PEAKS.get(n, n) for n in names), 6) for names in self.groups)
        unplaced = f"their pods do not all find nodes ({self.placement})"
        cause = self.short.clause(units) if self.short else unplaced
        together = f"Together, {cause}{self._even_if_capped}."
        message = f"These must not happen at the same time: {peaks}. {together}"
        return Words("condition", message, "Run them at different times, or add capacity.")
