"""Where a budget is short, by how much, and whether the scheduler or the machines run out."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from kuberoom.analysis.budget.history import summed
from kuberoom.analysis.budget.ledger import Ledger, add_up, known, lack, left
from kuberoom.analysis.budget.report import Sheet, Use
from kuberoom.analysis.budget.settings import HOST
from kuberoom.analysis.budget.words import both
from kuberoom.model.constraints import Constraints
from kuberoom.model.report import Finding, Severity, some
from kuberoom.model.resources import Resources

Total = Literal["concurrent", "serialized"]

OVERUSED, OUT_OF_REACH = "use-exceeds-capacity", "room-out-of-reach"
SHARED_MACHINE = "depends-on-shared-machine"


class Shortage(NamedTuple):
    """The `sheet` with no name is the cluster's."""

    sheet: Sheet
    amount: Resources
    finding: Finding

    @property
    def is_certain(self) -> bool:
        return self.finding.severity == "error"


def shortages(ledger: Ledger, total: Total) -> Iterator[Shortage]:
    for sheet in ledger.sheets:
        if amount := lack(getattr(sheet.residual, total)):
            yield _shortage(ledger, sheet, total, amount)
    yield from _out_of_reach(ledger, total)


def _shortage(ledger: Ledger, sheet: Sheet, total: Total, at_worst: Resources) -> Shortage:
    """`at_worst` takes a shared machine of unknown size to be as small as it can be."""
    at_best = ledger.pools.supply(ledger.nodes(sheet.name or None), surely=False).amounts()
    short = lack(getattr(left(at_best, sheet.total), total))

    def found(code: str, severity: Severity, message: str, remedy: str = "") -> Shortage:
        subject = f"pool {sheet.name}" if sheet.name else "cluster"
        return Shortage(sheet, short or at_worst, Finding(code, severity, subject, message, remedy))

    unless = f"It is {both(at_worst)} short, unless each node really has what it reports."
    if not short:
        return found(SHARED_MACHINE, "warning", unless, "Give the machine's size with --vm.")
    if sheet.name and not (short - _movable(ledger, sheet.name, total)).positive():
        message = f"It is {both(short)} short, unless some of its pods go to other pools."
        return found("pool-short", "warning", message, "Add a node to it, or let them go there.")
    besides = f" {unless}" if short != at_worst else ""
    if refused := lack(getattr(sheet.scheduler_residual, total)):
        besides = besides or f" The machines are {both(short)} short." * (short != refused)
        message = (
            f"With one event of each group at a time, requests exceed allocatable by "
            f"{both(refused)}, so the scheduler will refuse pods.{besides}"
        )
        return found("requests-exceed-allocatable", "error", message)
    why = (
        "the nodes share a machine" if ledger.snapshot.machines else "of what is used outside them"
    )
    message = (
        f"The scheduler will accept the pods, but because {why}, they cannot all get what they "
        f"request: {both(short)} is missing.{besides}"
    )
    return found("machine-short", "error", message)


def _movable(ledger: Ledger, pool: str, total: Total) -> Resources:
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
        message = (
            f"{both(behind)} of what is left is on the tainted nodes of "
            f"{some(sheet.name for sheet in closed)}. The other nodes are {both(short)} short."
        )
        remedy = "Add untainted nodes, or set `pool` on the lines whose pods tolerate the taints."
        yield Shortage(
            ledger.cluster, short, Finding(OUT_OF_REACH, "error", "cluster", message, remedy)
        )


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
        message = (
            f"At their busiest the pods used {both(use.pods)}. With the host's use that is "
            f"{both(short)} more than the nodes have for them, whatever they request."
        )
        yield Shortage(ledger.cluster, short, Finding(OVERUSED, "error", "cluster", message, ""))
