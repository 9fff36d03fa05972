"""From the machines' capacity down to the room that is left."""

from collections.abc import Iterator

from kuberoom.analysis.budget.ledger import Ledger, known
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.review.report import Stage

CAPACITY, ALLOCATABLE = "capacity", "allocatable"
CONCURRENT, SERIALIZED = "room, concurrent", "room, serialized"
TAKING_TURNS = "events take turns"


def waterfall(ledger: Ledger) -> tuple[Stage, ...]:
    """Each level is the one before it, less what is taken and plus what is returned."""
    sheet = ledger.cluster
    now, then = sheet.current_residual or sheet.residual, sheet.residual
    spent_now, spent_then = sheet.current_total or sheet.total, sheet.total
    stages = [
        *_supply(ledger),
        Stage(ALLOCATABLE, "level", sheet.allocatable, sheet.allocatable),
        *(Stage(line.name, "taken", line.current, line.proposed) for line in sheet.lines),
        Stage(CONCURRENT, "level", now.concurrent, then.concurrent),
    ]
    saved = [(known(t.concurrent) - known(t.serialized)) for t in (spent_now, spent_then)]
    if any(amounts.positive() for amounts in saved):
        stages.append(Stage(TAKING_TURNS, "returned", *(s.amounts() for s in saved)))
        stages.append(Stage(SERIALIZED, "level", now.serialized, then.serialized))
    return tuple(stages)


def _supply(ledger: Ledger) -> Iterator[Stage]:
    nodes = ledger.snapshot.nodes
    if "nodes" in ledger.snapshot.coverage.refused:
        yield Stage(CAPACITY, "level", unknown_amounts(), unknown_amounts())
        return
    capacity = Resources.total(node.size for node in nodes)
    offered = Resources.total(node.allocatable for node in nodes)
    in_service = Resources.total(node.allocatable for node in ledger.pools.nodes)
    yield Stage(CAPACITY, "level", _amounts(capacity), _amounts(capacity))
    yield Stage("kept by kubelets", "taken", *[_amounts(capacity - offered)] * 2)
    for name, taken in (
        ("nodes out of service", offered - in_service),
        ("counted twice on a shared machine", in_service - known(ledger.cluster.allocatable)),
    ):
        if taken.only(*RESOURCES).positive():
            yield Stage(name, "taken", _amounts(taken), _amounts(taken))


def _amounts(resources: Resources) -> Amounts:
    return resources.only(*RESOURCES).amounts()
