"""How far one ledger holds: with every event at once, with events in turn, or not at all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.budget.findings import unknowns
from kuberoom.analysis.budget.growth import cover, groups_for, might_cover
from kuberoom.analysis.budget.ledger import Ledger
from kuberoom.analysis.budget.placing import CONCURRENT, SERIALIZED, Placing
from kuberoom.analysis.budget.report import Ceiling, Use
from kuberoom.analysis.budget.settings import RESOURCES, BudgetSettings, Item
from kuberoom.analysis.budget.shortage import (
    Shortage,
    measured_use,
    overuse,
    shortages,
)
from kuberoom.findings.pools import GrowthUnknown
from kuberoom.findings.shortages import DependsOnSharedMachine, UseExceedsCapacity
from kuberoom.model.cluster import NodeGroup
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding, Verdict, worst_verdict
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload


class _Grown(NamedTuple):
    """The nodes that autoscalers add to each pool, and the shortages that those do not end."""

    nodes: Counter[str]
    left: list[Shortage]


class Holding:
    """Each part is worked out when first asked for, since placing pods is the costly one."""

    def __init__(
        self,
        ledger: Ledger,
        namespace: str | None,
        *,
        remedies: bool = True,
        also: Sequence[str] = (),
        progress: Progress = silent,
    ) -> None:
        self.ledger, self._namespace, self._remedies, self._also = ledger, namespace, remedies, also
        self._progress = progress

    @cached_property
    def use(self) -> Use | None:
        return measured_use(self.ledger)

    @cached_property
    def placing(self) -> Placing:
        return Placing(
            self.ledger,
            self._namespace,
            remedies=self._remedies,
            also=self._also,
            progress=self._progress,
        )

    @cached_property
    def shortages(self) -> list[Shortage]:
        """What lacks, but for what pools would or might add."""
        in_turn = self._in_turn
        left = (s for s in in_turn.left if not self._might_cover(s))
        return [*left, *overuse(self.ledger, self.use)]

    @cached_property
    def _in_turn(self) -> _Grown:
        return self._grown(shortages(self.ledger, "serialized"), at_once=False)

    @cached_property
    def _at_once(self) -> _Grown:
        return self._grown(shortages(self.ledger, "concurrent"), at_once=True)

    @property
    def can_grow(self) -> bool:
        return self.ledger.derives and bool(self.ledger.snapshot.growing_pools)

    @property
    def nodes_added(self) -> dict[str, int]:
        """What the node autoscalers must add to each pool for the budget to hold as it does."""
        return dict(sorted((self._at_once if self.holds_at_once else self._in_turn).nodes.items()))

    def _grown(self, found: Iterable[Shortage], *, at_once: bool) -> _Grown:
        if not self.can_grow:
            return _Grown(Counter(), list(found))
        outcomes = (self.placing.outcomes if at_once else self.placing.judged).values()
        nodes, left = Counter[str](), []
        for outcome in outcomes:
            nodes |= Counter(outcome.nodes_added)
        placed = all(outcome.verdict != "fail" for outcome in outcomes)
        for shortage in sorted(found, key=lambda one: not one.sheet.name):
            more, lacks = cover(self.placing.start, shortage.sheet.name, shortage.amount, nodes)
            if placed and not lacks:
                nodes |= more
            else:
                left.append(shortage)
        return _Grown(nodes, left)

    def _might_cover(self, shortage: Shortage) -> list[NodeGroup]:
        if not self.can_grow or any(o.verdict == "fail" for o in self.placing.judged.values()):
            return []
        state = self.placing.start
        return might_cover(state, groups_for(state, shortage.sheet.name), shortage.amount)

    @property
    def at_ceiling(self) -> list[NodeGroup]:
        """The groups that grow, and cannot add enough to end a failure."""
        if not self.can_grow:
            return []
        short = (s for s in self.failures if not isinstance(s.fact, UseExceedsCapacity))
        groups = [g for outcome in self.placing.judged.values() for g in outcome.at_ceiling]
        others = (g for s in short for g in groups_for(self.placing.start, s.sheet.name))
        return list(dict.fromkeys(groups or (group for group in others if group.limits)))

    @property
    def failures(self) -> list[Shortage]:
        return [shortage for shortage in self.shortages if shortage.is_certain]

    @cached_property
    def short_at_once(self) -> list[Shortage]:
        """What lacks when events coincide, and is not only a matter of moving pods."""
        return [
            shortage
            for shortage in self._at_once.left
            if shortage.is_certain or isinstance(shortage.fact, DependsOnSharedMachine)
            if shortage.sheet.total.concurrent != shortage.sheet.total.serialized
        ]

    @cached_property
    def unknowns(self) -> list[Finding]:
        groups = {g.pool: g for s in self._in_turn.left for g in self._might_cover(s)}.values()
        return [*unknowns(self.ledger), *(GrowthUnknown(g, None).finding() for g in groups)]

    @property
    def depends_on_shared_machine(self) -> bool:
        return any(isinstance(s.fact, DependsOnSharedMachine) for s in self.shortages)

    @cached_property
    def verdict(self) -> Verdict:
        if self.failures:
            return "fail"
        placed = (outcome.verdict for outcome in self.placing.judged.values())
        uncertain = self.unknowns or self.depends_on_shared_machine
        return worst_verdict(["unknown" if uncertain else "pass", *placed])

    @property
    def holds_at_once(self) -> bool:
        if self.short_at_once or self.verdict == "fail":
            return False
        # Events are placed in turn only where they do not pass at once.
        in_turn = self.placing.outcomes.get(SERIALIZED)
        return in_turn is None or in_turn.verdict == self.placing.outcomes[CONCURRENT].verdict

    def with_ceilings(self, ceilings: Iterable[Ceiling]) -> "Holding":
        settings = self.ledger.settings
        named = {setting_name(ceiling): ceiling.proposed for ceiling in ceilings}
        return self._under(replace(settings, ceilings=settings.ceilings | named))

    def without_ceilings(self) -> "Holding":
        return self._under(replace(self.ledger.settings, ceilings={}))

    def without_decreases(self) -> "Holding | None":
        """The proposal's increases alone, or None if it lowers nothing."""
        ledger = self.ledger
        sizes = [
            (old, ledger.resized[old.key]) for old, _ in ledger.changed if old.key in ledger.resized
        ]
        items = tuple(map(_never_lower, ledger.settings.item))
        lowers = any((old.pod.requests - new.pod.requests).positive() for old, new in sizes)
        if not lowers and items == ledger.settings.item:
            return None
        raised = tuple(filter(None, (_only_raised(old, new) for old, new in sizes)))
        return self._under(replace(ledger.settings, item=items), raised)

    def _under(
        self, settings: BudgetSettings, resized: tuple[Workload, ...] | None = None
    ) -> "Holding":
        ledger = self.ledger.under(settings, resized)
        return Holding(ledger, self._namespace, remedies=False, progress=self._progress)


def setting_name(ceiling: Ceiling) -> str:
    """The NAMESPACE/NAME of its workload, as `[budget.ceilings]` takes it."""
    return ceiling.workload.partition("/")[2]


def _never_lower(item: Item) -> Item:
    now, proposed = item.amounts(proposed=False), item.amounts(proposed=True)
    higher = Resources.peak([now, proposed])
    return item if higher == proposed else replace(item, proposed=higher)


def _only_raised(old: Workload, new: Workload) -> Workload | None:
    if not (new.pod.requests - old.pod.requests).only(*RESOURCES).positive():
        return None
    requests = Resources.peak([old.pod.requests, new.pod.requests])
    raised = replace(new.pod.resources, requests=requests)
    return replace(new, pod=replace(new.pod, resources=raised))
