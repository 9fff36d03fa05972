"""The nodes of the present types that would make a budget hold, and their price."""

from collections import Counter
from collections.abc import Sequence

from kuberoom.analysis.budget import advice
from kuberoom.analysis.budget.growth import groups_for
from kuberoom.analysis.budget.holding import Holding
from kuberoom.analysis.budget.ledger import Ledger, known
from kuberoom.analysis.budget.placing import SERIALIZED, is_small
from kuberoom.analysis.budget.report import Remedy
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.kube.rules.prices import price_hour, type_name
from kuberoom.model.cluster import Node
from kuberoom.model.prices import Prices, monthly
from kuberoom.model.resources import Resources
from kuberoom.quantity import Units
from kuberoom.review.answer import NewNodes, Purchase
from kuberoom.scenarios.node_remedies import models, with_copies

_MOST_ROUNDS = 6


def purchase_for(holding: Holding, namespace: str | None, prices: Prices | None) -> Purchase | None:
    """A budget's count is a lower bound. On a small cluster it is added, and the budget run again.

    None if the budget does not fail, or no number of nodes was found to help.
    """
    ledger, trial = holding.ledger, holding
    nodes = {node.name: node for node in ledger.pools.nodes}
    remedies = _capacity_remedies(holding)
    lacks = Resources.total(known(remedy.amounts or {}) for remedy in remedies)
    least, counts, enough = Counter[Node](), Counter[Node](), False
    for _ in range(_MOST_ROUNDS):
        # A copy's name is its model's and a number.
        more = [(nodes[name.partition("+")[0]], n) for r in remedies for name, n in r.nodes.items()]
        step = sum((Counter({node: n}) for node, n in more), Counter[Node]()) or _guess(
            trial, ledger
        )
        counts += step
        least += step if more else Counter()
        if not (step and is_small(ledger)):
            break
        snapshot = with_copies(ledger.snapshot, counts)
        trial = Holding(Ledger(snapshot, ledger.measured, ledger.settings, ledger.jobs), namespace)
        if trial.verdict != "fail":
            enough = all(outcome.verdict == "pass" for outcome in trial.placing.judged.values())
            least = counts
            break
        remedies = _capacity_remedies(trial)
    bought = [_priced(ledger.pools.of_node[n.name], n, c, prices) for n, c in least.items()]
    is_shared = bool(lacks and ledger.snapshot.machines)
    return _total(bought, lacks, enough=enough) if bought or is_shared else None


def _guess(trial: Holding, ledger: Ledger) -> Counter[Node]:
    """One more node, where only the peaks together find none: no remedy is searched for that."""
    failed = {name: o for name, o in trial.placing.judged.items() if o.verdict == "fail"}
    if failed.keys() != {SERIALIZED}:
        return Counter()
    return Counter(models(ledger.snapshot, failed[SERIALIZED].blocked)[:1])


def _capacity_remedies(holding: Holding) -> list[Remedy]:
    found = advice.remedies(holding, (), (), Units.PLAIN) if holding.verdict == "fail" else ()
    return [remedy for remedy in found if remedy.kind == "add-capacity"]


def growth_for(holding: Holding, added: dict[str, int], prices: Prices | None) -> Purchase | None:
    """A pool may have several sizes, so each new node is taken to be its largest."""
    bought = []
    for pool, count in added.items():
        templates = (
            t for group in groups_for(holding.placing.start, pool) for t in group.templates
        )
        largest = max(templates, key=lambda node: (node.allocatable.cpu, node.allocatable.memory))
        bought.append(_priced(pool, largest, count, prices))
    return _total(bought, Resources(), enough=True) if bought else None


def _priced(pool: str, node: Node, count: int, prices: Prices | None) -> NewNodes:
    each = price_hour(node, prices) if prices else None
    size = node.allocatable.only(*RESOURCES).amounts()
    return NewNodes(pool, type_name(node), count, size, each and monthly(each * count))


def _total(nodes: Sequence[NewNodes], lacks: Resources, *, enough: bool) -> Purchase:
    prices = [one.price_month for one in nodes if one.price_month is not None]
    price = round(sum(prices), 2) if nodes and len(prices) == len(nodes) else None
    return Purchase(tuple(nodes), price, enough, lacks.only(*RESOURCES).amounts())
