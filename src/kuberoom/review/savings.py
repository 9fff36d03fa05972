"""A saving that leaves each pool room for its peaks."""

from collections import defaultdict

from msgspec.structs import replace

from kuberoom.analysis.budget.ledger import Ledger, known
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.analysis.budget.shortage import movable
from kuberoom.analysis.cost.report import Cost, Saving
from kuberoom.model.prices import monthly
from kuberoom.model.resources import Resources


def within_pools(cost: Cost, ledger: Ledger) -> Cost:
    """The cluster's total may spare a node that its own pool cannot."""
    nodes = {node.name: node for node in ledger.pools.nodes}

    def kept(saving: Saving | None, *, today: bool) -> Saving | None:
        if saving is None or len(ledger.by_pool) < 2:
            return saving
        gone, names = defaultdict[str, Resources](Resources), list[str]()
        for name in saving.nodes:
            if (pool := ledger.pools.of_node.get(name)) is not None:
                sheet = ledger.by_pool[pool]
                left = (sheet.current_residual if today else None) or sheet.residual
                room = known(left.serialized) + movable(ledger, pool, "serialized")
                gone[pool] += nodes[name].allocatable.only(*RESOURCES)
                if (gone[pool] - room).only(*RESOURCES).positive():
                    price = monthly(sum(cost.nodes[one] or 0 for one in names))
                    is_last = len(names) + 1 == len(saving.nodes)
                    return Saving(tuple(names), price, saving.complete and is_last)
            names.append(name)
        return saving

    today, proposed = kept(cost.saving, today=True), kept(cost.proposed_saving, today=False)
    return replace(cost, saving=today, proposed_saving=proposed)
