"""Where a budget is short, by how much, and whether the scheduler or the machines run out."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from kuberoom.analysis.budget.history import summed
from kuberoom.analysis.budget.ledger import Ledger, add_up, known, lack, left
from kuberoom.analysis.budget.report import Sheet, Use
from kuberoom.analysis.budget.settings import AUTOSCALER, HOST
from kuberoom.findings import shortages as found
from kuberoom.model.constraints import Constraints
from kuberoom.model.resources import Resources

Total = Literal["concurrent", "serialized"]


class Shortage(NamedTuple):
    """The `sheet` with no name is the cluster's."""

    sheet: Sheet
    amount: Resources
    fact: found.Short

    @property
    def is_certain(self) -> bool:
        return self.fact.severity == "error"


def shortages(ledger: Ledger, total: Total) -> Iterator[Shortage]:
    for sheet in ledger.sheets:
        if amount := lack(getattr(sheet.residual, total)):
            yield _shortage(ledger, sheet, total, amount)
    yield from _out_of_reach(ledger, total)


def _shortage(ledger: Ledger, sheet: Sheet, total: Total, at_worst: Resources) -> Shortage:
    """`at_worst` takes a shared machine of unknown size to be as small as it can be."""
    at_best = ledger.pools.supply(ledger.nodes(sheet.name or None), surely=False).amounts()
    short = lack(getattr(left(at_best, sheet.total), total))
    if not short:
        return Shortage(sheet, at_worst, found.DependsOnSharedMachine(sheet.name, at_worst))
    fact: found.Short
    if sheet.name and not (short - movable(ledger, sheet.name, total)).positive():
        fact = found.PoolShort(sheet.name, short)
    elif refused := lack(getattr(sheet.scheduler_residual, total)):
        fact = found.RequestsExceedAllocatable(sheet.name, short, at_worst, refused)
    else:
        unseen = ledger.proposed.above_requests(sheet.name or None).only(*short).positive()
        above = AUTOSCALER in ledger.derived and bool(unseen)
        fact = found.MachineShort(
            sheet.name, short, at_worst, bool(ledger.snapshot.machines), above
        )
    return Shortage(sheet, short, fact)


def movable(ledger: Ledger, pool: str, total: Total) -> Resources:
    """What the pool is charged for pods that another pool would take, and has room for."""
    charged = Resources()
    others: set[str] = set()
    for line in ledger.derived:
        for moment in ledger.proposed.worst(line, pool) if line != HOST else ():
            for charge in moment.charges:
                if charge.pool == pool and charge.workload.behaviour != "daemonset":
                    open_to = ledger.pools.eligible(charge.workload.pod.constraints).keys() - {pool}
                    charged += charge.each * (charge.pods if open_to else 0)
                    others |= open_to
    sheets = (ledger.by_pool[name] for name in others)
    room = Resources.total(known(getattr(sheet.residual, total)).positive() for sheet in sheets)
    return Resources({name: min(amount, room.amount(name)) for name, amount in charged.items()})


def _out_of_reach(ledger: Ledger, total: Total) -> Iterator[Shortage]:
    """Declared requests without a pool cannot spend what is left behind taints."""
    items = [i for i in ledger.settings.item if i.pool is None and i.counted_as == "requests"]
    ordinary = ledger.pools.eligible(Constraints())
    closed = [sheet for name, sheet in ledger.by_pool.items() if name not in ordinary]
    # A stand-in for a derived line covers the tainted pools too, in a share that is not known.
    if not (items and ordinary and closed) or any(item.replaced for item in items):
        return
    spare = known(getattr(ledger.cluster.scheduler_residual, total))
    behind = Resources.total(known(getattr(s.scheduler_residual, total)).positive() for s in closed)
    wanted = Resources.total(item.amounts(proposed=True) for item in items).positive()
    if short := (behind - spare).positive().only(*wanted).only(*behind):
        fact = found.RoomOutOfReach("", short, behind, [sheet.name for sheet in closed])
        yield Shortage(ledger.cluster, short, fact)


def measured_use(ledger: Ledger) -> Use | None:
    if not (ledger.used and ledger.pools.nodes):
        return None
    pods = summed(ledger.used.values()).busiest
    outside = [line for line in ledger.cluster.lines if line.counts == "use"]
    room = ledger.pools.supply(ledger.pools.nodes, surely=False) - known(add_up(outside).serialized)
    running = (w for w in ledger.current.workloads if w.resident and any(p.node for p in w.pods))
    measured = {key for key, series in ledger.used.items() if None not in series.busiest.values()}
    return Use(
        pods,
        {name: None if n is None else room[name] - n for name, n in pods.items()},
        all(line.complete for line in outside) and all(w.key in measured for w in running),
    )


def overuse(ledger: Ledger, use: Use | None) -> Iterator[Shortage]:
    if use and (short := lack(use.residual)):
        yield Shortage(ledger.cluster, short, found.UseExceedsCapacity("", short, use.pods))
