"""A fleet as named pools."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from kuberoom.analysis.plan.demand import DAEMON_MARK, Demand, machines_of
from kuberoom.analysis.plan.machine_types import present_type
from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.offers import is_of_role, selected_labels
from kuberoom.analysis.plan.report import PlannedPool
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.prices import listed_type, price_hour, region_name
from kuberoom.kube.rules.upgrades import platform_of
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Node
from kuberoom.model.prices import Prices

_CLOUDS = {"EKS": "aws", "GKE": "gcp", "AKS": "azure"}


def planned_pools(
    demand: Demand, market: Market, fleet: Fleet, largest: Fleet | None, prices: Prices | None
) -> Iterator[PlannedPool]:
    """In the order in which the simulator had their nodes."""
    selected = {key for key in selected_labels(demand.workloads) if is_of_role(key)}
    selected = {key for key in selected if not key.startswith(DAEMON_MARK)}
    kept: dict[object, PlannedPool] = {}
    for node in demand.kept:
        pool = _pool(pool_name(node, None), present_type(node), node, selected, prices)
        key = pool.name, pool.type, pool.zone, node.allocatable, pool.price_hour
        count = kept[key].count + 1 if key in kept else 1
        kept[key] = replace(pool, count=count, max_count=count, kept=True)
    yield from kept.values()
    names = Counter[str]()
    for column, offer in market.offers.items():
        most = None if largest is None else int(largest[column])
        if fleet[column] or most:
            words = f"{offer.role.name}-{offer.type.name}-{offer.zone}".lower()
            name = re.sub("[^a-z0-9]+", "-", words)[:58].strip("-")
            names[name] += 1
            name += f"-{names[name]}" * (names[name] > 1)
            pool = _pool(name, offer.type.name, offer.node, selected, prices)
            yield replace(pool, count=int(fleet[column]), max_count=most)


def _pool(
    name: str, kind: str, node: Node, selected: Collection[str], prices: Prices | None
) -> PlannedPool:
    price = price_hour(node, prices) if prices else None
    row = listed_type(prices, kind, region_name(node)) if prices else None
    return PlannedPool(
        name,
        kind,
        zone_name(node) or None,
        0,
        None,
        node.size.only("cpu", "memory").amounts(),
        node.allocatable.positive().amounts("pods"),
        price and round(price, 8),
        *machines_of(node),
        {key: value for key, value in sorted(node.labels.items()) if key in selected},
        tuple(map(str, node.taints)),
        node.basis,
        (row and row.cloud) or _CLOUDS.get(platform_of(node)),
    )
