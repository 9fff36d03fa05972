"""The conditions on which a budget holds, and what would make it hold."""

from collections.abc import Iterator, Sequence

from kuberoom.analysis.budget.holding import Holding, setting_name
from kuberoom.analysis.budget.ledger import Ledger, known, lack
from kuberoom.analysis.budget.placing import CONCURRENT, SERIALIZED, ceiling, is_small
from kuberoom.analysis.budget.report import Ceiling, Condition, Remedy, Sheet
from kuberoom.analysis.budget.shortage import OUT_OF_REACH, OVERUSED, Shortage
from kuberoom.analysis.budget.words import both
from kuberoom.model.cluster import Node
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.quantity import divide_up

_CURED_BY_CEILINGS = {"autoscale", SERIALIZED}


def declared_ceilings(ledger: Ledger) -> list[Ceiling]:
    return [
        ceiling(old, old.autoscaler, new.autoscaler.maximum, declared=True)
        for old, new in ledger.changed
        if old.autoscaler and new.autoscaler and new.autoscaler.maximum is not None
        if old.autoscaler.maximum != new.autoscaler.maximum
    ]


def cure_by_ceilings(standing: Holding) -> tuple[list[Ceiling], Holding]:
    """Ceilings with the standing under them, if they end the failure; else none, and this one."""
    placing = standing.placing
    refused = {name for name, outcome in placing.judged.items() if outcome.verdict == "fail"}
    overused = any(shortage.finding.code == OVERUSED for shortage in standing.failures)
    if standing.verdict != "fail" or overused or not refused <= _CURED_BY_CEILINGS:
        return [], standing
    pools = (shortage.sheet for shortage in standing.failures if shortage.sheet.name)
    if ceilings := placing.ceilings([standing.ledger.cluster, *pools]):
        capped = standing.with_ceilings(ceilings)
        if capped.verdict != "fail":
            return ceilings, capped
    return [], standing


def conditions(standing: Holding, ceilings: Sequence[Ceiling]) -> Iterator[Condition]:
    """What a budget that does not fail rests on. `ceilings` are already part of `standing`."""
    undecreased = standing.without_decreases()
    if undecreased and (loss := _loss(standing, undecreased, today=True)):
        yield Condition("accepted-decreases", f"The proposed decreases are accepted. {loss}")
    if lowered := [c for c in ceilings if c.current is None or c.proposed < c.current]:
        met = all(c.declared for c in lowered)
        endless = any(c.current is None for c in lowered)
        if not met or endless or _loss(standing, standing.without_ceilings()):
            yield Condition("capped-autoscalers", f"Autoscalers are capped: {_caps(lowered)}.", met)
    if not standing.holds_at_once:
        events = "; ".join(some(names, 6) for names in _shared_groups(standing.ledger.cluster))
        cause = _why_not_at_once(standing)
        yield Condition("serialized-events", f"Events take turns: {events}. All at once, {cause}.")


def _loss(standing: Holding, other: Holding, *, today: bool = False) -> str:
    """How the budget stands worse as `other`, if it does."""
    at_once = standing.holds_at_once
    for shortage in other.failures or (other.short_at_once if at_once else []):
        total = "serialized" if other.failures else "concurrent"
        when = "" if other.failures else " with every event at once"
        sheet = next(s for s in standing.ledger.sheets if s.name == shortage.sheet.name)
        if today and (now := lack(getattr(sheet.current_residual or sheet.residual, total))):
            return f"Today {is_short(shortage._replace(amount=now))}{when}."
        return f"Otherwise {is_short(shortage)}{when}."
    if is_small(standing.ledger) and (
        other.verdict == "fail" or (at_once and not other.holds_at_once)
    ):
        return "Otherwise some pods find no node."
    return ""


def is_short(shortage: Shortage) -> str:
    where = f"pool {shortage.sheet.name}" if shortage.sheet.name else "it"
    untainted = " on untainted nodes" * (shortage.finding.code == OUT_OF_REACH)
    return f"{where} is {both(shortage.amount)} short{untainted}"


def _why_not_at_once(standing: Holding) -> str:
    if standing.short_at_once:
        return is_short(standing.short_at_once[0])
    return f"their pods do not all find nodes ({standing.placing.outcomes[CONCURRENT].summary})"


def _shared_groups(sheet: Sheet) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for line in sheet.lines:
        if line.group:
            groups.setdefault(line.group, []).append(line.name)
    idle = {line.name for line in sheet.lines if not known(line.proposed).positive()}
    busy = ([name for name in names if name not in idle] for names in groups.values())
    return [names for names in busy if len(names) > 1] or list(groups.values())


def _caps(ceilings: Sequence[Ceiling]) -> str:
    caps = (f"{setting_name(c)} at {c.proposed} (now {c.current or 'none'})" for c in ceilings)
    return some(caps, 6)


def remedies(
    standing: Holding, conditions: Sequence[Condition], searched: Sequence[Ceiling]
) -> Iterator[Remedy]:
    """Amounts of capacity are what lacks after the proposal, with no searched ceiling set."""
    yield from _corrections(standing, conditions)
    if searched:
        description = f"Cap autoscalers, which needs no new capacity: {_caps(searched)}."
        yield Remedy("cap-autoscalers", description)
    if standing.failures:
        yield from _capacity(standing.ledger, standing.failures, "Or add" if searched else "Add")
    elif standing.verdict == "fail":
        yield from _placement_remedies(standing)
    else:
        certain = [shortage for shortage in standing.short_at_once if shortage.is_certain]
        yield from _capacity(standing.ledger, certain, "For every event to fit at once, add")


def _corrections(standing: Holding, conditions: Sequence[Condition]) -> Iterator[Remedy]:
    """The proposal is a remedy where the budget rests on it, or it narrows a shortage."""
    sheet = standing.ledger.cluster
    today = known((sheet.current_total or sheet.total).serialized)
    freed = (today - known(sheet.total.serialized)).positive()
    narrows = any(shortage.amount.only(*freed) for shortage in standing.failures)
    needed = any(condition.kind == "accepted-decreases" for condition in conditions)
    if needed or (narrows and standing.without_decreases()):
        net = f": events included, the whole proposal frees {both(freed)}" if freed else ""
        yield Remedy("correct-requests", f"Correct requests as proposed{net}.", freed.amounts())


def _capacity(ledger: Ledger, shortages: Sequence[Shortage], opening: str) -> Iterator[Remedy]:
    """Each short pool gets what it lacks, and the cluster whatever it lacks beyond those."""
    needs = {s.sheet.name: s.amount for s in shortages if s.sheet.name}
    whole = Resources.peak(s.amount for s in shortages if not s.sheet.name)
    if rest := (whole - Resources.total(needs.values())).positive():
        needs[""] = rest
    for pool, amount in needs.items():
        where = f" to pool {pool}" if pool else " more, in any pool" if len(needs) > 1 else ""
        nodes = _as_nodes(ledger, ledger.nodes(pool or None), amount)
        description = f"{opening} {both(amount)}{where}{nodes}."
        if opening == "Add" and ledger.derives and not ledger.used and pool == list(needs)[-1]:
            description += " Usage was not measured, so it is open whether lower requests would do."
        yield Remedy("add-capacity", description, amount.amounts())


def _as_nodes(ledger: Ledger, nodes: Sequence[Node], short: Resources) -> str:
    """A lower bound, since a new node also brings its daemons."""
    if ledger.snapshot.machines:
        return ", by enlarging the shared machine or with nodes on another"
    usable = [node for node in nodes if all(node.allocatable.amount(name) for name in short)]
    if not usable:
        return ""
    model = max(usable, key=lambda n: (not n.taints, n.allocatable.cpu, n.allocatable.memory))
    count = max(divide_up(amount, model.allocatable[name]) for name, amount in short.items())
    return f": at least {plural(count, 'node')} like {model.name}"


def _placement_remedies(standing: Holding) -> Iterator[Remedy]:
    """Adding the most nodes that any scenario needs of a model serves the others too."""
    found = [remedy for listed in standing.placing.remedies.values() for remedy in listed]
    yield from (Remedy("change-strategy", r.description) for r in found if r.kind == "no-surge")
    for node in standing.ledger.pools.nodes:
        if copies := [r for r in found if r.kind == "add-nodes" and node.name in r.changes]:
            count, description = max((r.changes[node.name], r.description) for r in copies)
            amounts = node.allocatable.only("cpu", "memory") * count
            yield Remedy("add-capacity", description, amounts.amounts())
