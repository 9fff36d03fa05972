"""What nodes cost."""

from collections.abc import Iterator, Sequence

from kuberoom.findings.prices import NoPrice
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.prices import is_spot, price_hour, region_name, type_name
from kuberoom.model.cluster import Node
from kuberoom.model.prices import Prices, in_cents, monthly
from kuberoom.model.report import Finding, Record


class Bill(Record, frozen=True):
    """`nodes` has the price an hour of each, and `pools` the price a month of each.

    The `unpriced` nodes are in no sum, so that with any the sums are lower bounds. A sum of no
    known price is None.
    """

    price_hour: float | None
    price_month: float | None
    pools: dict[str, float | None]
    nodes: dict[str, float | None]
    unpriced: tuple[str, ...]


def bill(nodes: Sequence[Node], prices: Prices) -> Bill:
    each = {node.name: price_hour(node, prices) for node in nodes}
    pools: dict[str, list[float]] = {}
    for node in nodes:
        price = each[node.name]
        pools.setdefault(pool_name(node, None), []).extend([] if price is None else [price])
    known = [price for own in pools.values() for price in own]
    sums = {name: sum(own) for name, own in sorted(pools.items())}
    cents = in_cents(monthly(sum(known)), sums)
    return Bill(
        round(sum(known), 6) if known else None,
        monthly(sum(known)) if known else None,
        {name: cents[name] / 100 if pools[name] else None for name in sums},
        {name: price and round(price, 6) for name, price in each.items()},
        tuple(name for name, price in each.items() if price is None),
    )


def price_findings(nodes: Sequence[Node], found: Bill) -> Iterator[Finding]:
    kinds = (_kind(node) for node in nodes if found.nodes[node.name] is None)
    if found.unpriced:
        yield NoPrice(found.unpriced, tuple(dict.fromkeys(kinds))).finding()


def _kind(node: Node) -> str:
    parts = "spot" * is_spot(node), type_name(node) or "no instance type", region_name(node)
    return " ".join(filter(None, parts))
