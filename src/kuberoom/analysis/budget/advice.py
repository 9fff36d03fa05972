"""The conditions on which a budget holds, and what would make it hold."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kuberoom.analysis.budget.holding import Holding, setting_name
from kuberoom.analysis.budget.ledger import Ledger, known, lack
from kuberoom.analysis.budget.placing import CONCURRENT, SERIALIZED, ceiling, is_small
from kuberoom.analysis.budget.report import Ceiling, Remedy, Sheet
from kuberoom.analysis.budget.shortage import Shortage
from kuberoom.findings.conditions import (
    AcceptedDecreases,
    Cap,
    CappedAutoscalers,
    ConditionFact,
    Loss,
    PoolsGrow,
    SerializedEvents,
    caps_text,
)
from kuberoom.findings.shortages import UseExceedsCapacity
from kuberoom.model.cluster import Node
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.quantity import Units, divide_up

_CURED_BY_CEILINGS = {"autoscale", SERIALIZED}


def declared_ceilings(ledger: Ledger) -> list[Ceiling]:
    return [
        ceiling(old, old.autoscaler, new.autoscaler.maximum, declared=True)
        for old, new in ledger.changed
        if old.autoscaler and new.autoscaler and new.autoscaler.maximum is not None
        if old.autoscaler.maximum != new.autoscaler.maximum
    ]


def cure_by_ceilings(holding: Holding) -> tuple[list[Ceiling], Holding]:
    """Ceilings and how the budget holds under them, if they end the failure; else no change."""
    placing = holding.placing
    refused = {name for name, outcome in placing.judged.items() if outcome.verdict == "fail"}
    overused = any(isinstance(s.fact, UseExceedsCapacity) for s in holding.failures)
    if holding.verdict != "fail" or overused or not refused <= _CURED_BY_CEILINGS:
        return [], holding
    pools = (shortage.sheet for shortage in holding.failures if shortage.sheet.name)
    if ceilings := placing.ceilings([holding.ledger.cluster, *pools]):
        capped = holding.with_ceilings(ceilings)
        if capped.verdict != "fail":
            return ceilings, capped
    return [], holding


def conditions(holding: Holding, ceilings: Sequence[Ceiling]) -> Iterator[ConditionFact]:
    """What a budget that does not fail rests on. `ceilings` are already part of `holding`."""
    undecreased = holding.without_decreases()
    if undecreased and (loss := _loss(holding, undecreased)):
        yield AcceptedDecreases(loss)
    if lowered := [c for c in ceilings if c.current is None or c.proposed < c.current]:
        met = all(c.declared for c in lowered)
        endless = any(c.current is None for c in lowered)
        if not met or endless or _loss(holding, holding.without_ceilings()):
            yield CappedAutoscalers(_caps(lowered), met=met)
    if holding.nodes_added:
        yield PoolsGrow(holding.nodes_added)
    if not holding.holds_at_once:
        groups = shared_groups(holding.ledger.cluster)
        if holding.short_at_once:
            yield SerializedEvents(groups, holding.short_at_once[0].fact)
        else:
            yield SerializedEvents(groups, None, holding.placing.outcomes[CONCURRENT].summary)


def _loss(holding: Holding, other: Holding) -> Loss | None:
    """How the budget is worse off as `other`, if it is."""
    at_once = holding.holds_at_once
    for shortage in other.failures or (other.short_at_once if at_once else []):
        total = "serialized" if other.failures else "concurrent"
        sheet = next(s for s in holding.ledger.sheets if s.name == shortage.sheet.name)
        now = lack(getattr(sheet.current_residual or sheet.residual, total))
        fact = replace(shortage.fact, amount=now or shortage.amount)
        return Loss(fact, today=bool(now), only_at_once=not other.failures)
    if is_small(holding.ledger) and (
        other.verdict == "fail" or (at_once and not other.holds_at_once)
    ):
        return Loss(None)
    return None


def shared_groups(sheet: Sheet) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for line in sheet.lines:
        if line.group:
            groups.setdefault(line.group, []).append(line.name)
    idle = {line.name for line in sheet.lines if not known(line.proposed).positive()}
    busy = ([name for name in names if name not in idle] for names in groups.values())
    return [names for names in busy if len(names) > 1] or list(groups.values())


def _caps(ceilings: Sequence[Ceiling]) -> list[Cap]:
    return [Cap(setting_name(c), c.current, c.proposed) for c in ceilings]


def remedies(
    holding: Holding, conditions: Sequence[ConditionFact], searched: Sequence[Ceiling], units: Units
) -> Iterator[Remedy]:
    """Amounts of capacity are what lacks after the proposal, with no searched ceiling set."""
    yield from _corrections(holding, conditions, units)
    if searched:
        spared = "no new capacity"
        if holding.can_grow:
            pools = some(holding.ledger.snapshot.growing_pools)
            spared = f"no more nodes than {pools} can already grow to"
        description = f"Cap autoscalers, which needs {spared}: {caps_text(_caps(searched))}."
        yield Remedy("cap-autoscalers", description)
    found = (remedy for listed in holding.placing.remedies.values() for remedy in listed)
    if raises := [r for r in found if r.kind == "raise-ceiling" and holding.verdict == "fail"]:
        highest = max(raises, key=lambda remedy: sum(remedy.changes.values()))
        yield Remedy("raise-ceiling", highest.description)
    if holding.failures:
        opening = "Or add" if searched else "Add"
        yield from _capacity(holding.ledger, holding.failures, opening, units)
    elif holding.verdict == "fail":
        yield from _placement_remedies(holding)
    else:
        certain = [shortage for shortage in holding.short_at_once if shortage.is_certain]
        yield from _capacity(holding.ledger, certain, "For all peaks to fit at once, add", units)


def _corrections(
    holding: Holding, conditions: Sequence[ConditionFact], units: Units
) -> Iterator[Remedy]:
    """The proposal is a remedy where the budget rests on it, or it narrows a shortage."""
    sheet = holding.ledger.cluster
    today = known((sheet.current_total or sheet.total).serialized)
    freed = (today - known(sheet.total.serialized)).positive()
    narrows = any(shortage.amount.only(*freed) for shortage in holding.failures)
    needed = any(isinstance(condition, AcceptedDecreases) for condition in conditions)
    if needed or (narrows and holding.without_decreases()):
        net = f", which frees {units.both(freed)}, peaks included" if freed else ""
        yield Remedy("correct-requests", f"Change the requests as proposed{net}.", freed.amounts())


def _capacity(
    ledger: Ledger, shortages: Sequence[Shortage], opening: str, units: Units
) -> Iterator[Remedy]:
    """Each short pool gets what it lacks, and the cluster whatever it lacks beyond those."""
    needs = {s.sheet.name: s.amount for s in shortages if s.sheet.name}
    whole = Resources.peak(s.amount for s in shortages if not s.sheet.name)
    if rest := (whole - Resources.total(needs.values())).positive():
        needs[""] = rest
    for pool, amount in needs.items():
        where = f" to pool {pool}" if pool else " more, in any pool" if len(needs) > 1 else ""
        nodes = _as_nodes(ledger, ledger.nodes(pool or None), amount)
        like = "".join(f": at least {plural(n, 'node')} like {name}" for name, n in nodes.items())
        if ledger.snapshot.machines:
            like = ", by enlarging the shared machine or with nodes on another"
        description = f"{opening} {units.both(amount)}{where}{like}."
        if opening == "Add" and ledger.derives and not ledger.used and pool == list(needs)[-1]:
            description += " Usage was not measured, so lower requests may be enough instead."
        yield Remedy("add-capacity", description, amount.amounts(), nodes)


def _as_nodes(ledger: Ledger, nodes: Sequence[Node], short: Resources) -> dict[str, int]:
    """A lower bound, since a new node also brings its daemons."""
    usable = [node for node in nodes if all(node.allocatable.amount(name) for name in short)]
    if ledger.snapshot.machines or not usable:
        return {}
    model = max(usable, key=lambda n: (not n.taints, n.allocatable.cpu, n.allocatable.memory))
    count = max(divide_up(amount, model.allocatable[name]) for name, amount in short.items())
    return {model.name: count}


def _placement_remedies(holding: Holding) -> Iterator[Remedy]:
    """Adding the most nodes that any scenario needs of a model serves the others too."""
    found = [remedy for listed in holding.placing.remedies.values() for remedy in listed]
    yield from (Remedy("change-strategy", r.description) for r in found if r.kind == "no-surge")
    for node in holding.ledger.pools.nodes:
        if copies := [r for r in found if r.kind == "add-nodes" and node.name in r.changes]:
            count, description = max((r.changes[node.name], r.description) for r in copies)
            amounts = node.allocatable.only("cpu", "memory") * count
            yield Remedy("add-capacity", description, amounts.amounts(), {node.name: count})
