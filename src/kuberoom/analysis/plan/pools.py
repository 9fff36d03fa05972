"""A fleet as named pools."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, count

from msgspec.structs import replace

from kuberoom.analysis.plan.demand import DAEMON_MARK, Demand, spot_and_arch
from kuberoom.analysis.plan.machine_types import present_type
from kuberoom.analysis.plan.market import Fleet, Market
from kuberoom.analysis.plan.offers import Offer, is_of_role, selected_labels
from kuberoom.analysis.plan.report import PlannedPool
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.prices import listed_type, price_hour, region_name
from kuberoom.kube.rules.upgrades import platform_of
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import Node
from kuberoom.model.prices import Prices

# A label value has 63 characters at most, and a number may follow.
_LONGEST_NAME = 58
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
        nodes = kept[key].count + 1 if key in kept else 1
        kept[key] = replace(pool, count=nodes, max_count=nodes, kept=True)
    yield from kept.values()
    taken = {pool.name for pool in kept.values()}
    for column, offer in market.offers.items():
        most = None if largest is None else int(largest[column])
        if fleet[column] or most:
            name = _new_name(offer, taken)
            taken.add(name)
            pool = _pool(name, offer.type.name, offer.node, selected, prices)
            yield replace(pool, count=int(fleet[column]), max_count=most)


def _new_name(offer: Offer, taken: Collection[str]) -> str:
    """ROLE-TYPE-ZONE, where the role leaves out what the rest says.

    A role may have the name of the type's family, or of a pool that an earlier plan named.
    """
    role, kind, zone = map(_dashed, (offer.role.name, offer.type.name, offer.zone))
    family = kind.partition("-")[0]
    role = re.sub(rf"\b(?:{kind}(?:-{zone})?|{family})\b", "", role)
    name = _dashed(_dashed(f"{role}-{kind}-{zone}")[:_LONGEST_NAME])
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(one for one in names if one not in taken)


def _dashed(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))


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
        *spot_and_arch(node),
        {key: value for key, value in sorted(node.labels.items()) if key in selected},
        tuple(map(str, node.taints)),
        node.basis,
        (row and row.cloud) or _CLOUDS.get(platform_of(node)),
    )
