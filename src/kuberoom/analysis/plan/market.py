"""Offers and pods as arrays: what each node has room for, and which pods may use it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kuberoom.analysis.plan.demand import Demand, SpotAndArch, spot_and_arch
from kuberoom.analysis.plan.offers import OVERFLOW, Offer
from kuberoom.analysis.plan.options import PlanOptions
from kuberoom.kube.rules.selectors import matches
from kuberoom.kube.rules.zones import zone_name
from kuberoom.model.cluster import HOSTNAME, Node
from kuberoom.model.workload import WorkloadKey
from kuberoom.simulator.state.nodes import Floats, Ints
from kuberoom.simulator.state.pod_classes import Mask, PodClass
from kuberoom.simulator.state.setup import Setup

Fleet = Ints
"""How many nodes there are of each column of the market."""


class Needs(NamedTuple):
    """A row for each kind of pod: its size, the columns that it may use, and its steady count.

    `apart` is the most of them that need a node each.
    """

    sizes: Floats
    masks: Mask
    pods: Floats
    apart: Floats

    def confined_to(self, columns: Mask) -> Mask:
        """The kinds of pod that may use some of these columns, and no other."""
        return np.asarray(~(self.masks & ~columns).any(axis=1) & self.masks.any(axis=1))


def _named(template: Node, name: str) -> Node:
    return replace(template, name=name, labels={**template.labels, HOSTNAME: name})


class Market:
    """Columns are the kept nodes, then the offers that no other beats in price and room."""

    def __init__(self, demand: Demand, offers: Sequence[Offer], options: PlanOptions) -> None:
        self.max_pools, self.kept = options.max_pools, len(demand.kept)
        nodes = [*demand.kept, *(_named(o.node, f"+{n}") for n, o in enumerate(offers))]
        setup = Setup(
            replace(demand.snapshot, nodes=tuple(nodes), workloads=()),
            replace(demand.release, workloads=demand.workloads),
        )
        room = setup.state.free.astype(np.float64)
        for group in setup.missing:
            if group.each is not None:
                room -= setup.table.demand(group.pod_class.requests)[:, None] * group.each
        # The kinds of each workload's pods, by their claims.
        self.kinds: dict[WorkloadKey, dict[tuple[str, ...], int]] = {}
        needs = self._needs(setup, room, demand.homes, options)
        prices = np.array([0] * self.kept + [offer.price for offer in offers], np.float64)
        columns = [*range(self.kept), *self._worth_buying(offers, room, needs.masks)]
        self.offers = {at: offers[c - self.kept] for at, c in enumerate(columns) if c >= self.kept}
        self.room: Floats = room[:, columns].clip(0)
        self.prices: Floats = prices[columns]
        self.needs = needs._replace(masks=needs.masks[:, columns])
        # How large each kind of pod is: its greatest share of the most that a node has.
        most = np.maximum(self.room.max(axis=1, initial=0), 1)
        self.bulk: Floats = (needs.sizes / most).max(axis=1, initial=0)
        self.zones = np.array([zone_name(nodes[column]) for column in columns])
        pools = [(o.role.name, o.type.name) for o in self.offers.values()]
        codes = {pool: code for code, pool in enumerate(dict.fromkeys(pools))}
        self.pools = np.array([-1] * self.kept + [codes[pool] for pool in pools], np.int64)
        self.for_sale: Mask = self.pools >= 0
        self.overflow = np.array([OVERFLOW in nodes[c].taints for c in columns], np.bool_)

    def _needs(
        self,
        setup: Setup,
        room: Floats,
        homes: Mapping[WorkloadKey, Counter[SpotAndArch]],
        options: PlanOptions,
    ) -> Needs:
        table, rows = setup.table, dict[tuple[bytes, bytes], int]()
        spot = np.array([spot_and_arch(node).spot for node in table.nodes], np.bool_)
        arch = np.array([spot_and_arch(node).arch for node in table.nodes])
        usable = (room >= 0).all(axis=0)
        sizes, masks, pods, apart = list[Floats](), list[Mask](), Counter[int](), Counter[int]()
        for member in (m for m in setup.members if m.workload.behaviour != "daemonset"):
            key = member.workload.key
            left = iter(homes.get(key, Counter()).elements())
            groups = [(g.pod_class, g.pods * g.pod_class.required) for g in member.missing]
            for pod_class, count in groups or [(member.current, 0)]:
                size = table.demand(pod_class.requests).astype(np.float64)
                allowed = table.eligible(pod_class) & usable & (room >= size[:, None]).all(axis=0)
                found = Counter(home for _, home in zip(range(count), left, strict=False))
                found[SpotAndArch()] += count - found.total()
                for home, share in (+found or found).items():
                    mask = allowed & ((arch == home.arch) | ("arm64" in options.allow))
                    mask = mask if mask.any() else allowed
                    if not (home.spot or "spot" in options.allow) and (mask & ~spot).any():
                        mask = mask & ~spot
                    row = rows.setdefault((size.tobytes(), mask.tobytes()), len(rows))
                    if row == len(sizes):
                        sizes.append(size)
                        masks.append(mask)
                    pods[row] += share
                    apart[row] = max(apart[row], share * _needs_own_node(pod_class))
                    self.kinds.setdefault(key, {})[pod_class.claims] = row
        return Needs(
            np.array(sizes, np.float64).reshape(len(rows), len(room)),
            np.array(masks, np.bool_).reshape(len(rows), len(table.nodes)),
            np.array([pods[row] for row in range(len(rows))], np.float64),
            np.array([apart[row] for row in range(len(rows))], np.float64),
        )

    def _worth_buying(self, offers: Sequence[Offer], room: Floats, masks: Mask) -> list[int]:
        """Today's types stay on offer, so that today's nodes can be a plan."""
        bought: dict[tuple[str, str], list[int]] = {}
        by_price = sorted(
            range(len(offers)), key=lambda n: (offers[n].price, -room[0, n + self.kept])
        )
        chosen = []
        for number in by_price:
            offer, column = offers[number], number + self.kept
            cheaper = bought.setdefault((offer.role.name, offer.zone), [])
            beaten = (room[:, cheaper] >= room[:, [column]]).all(axis=0) & (
                masks[:, cheaper] >= masks[:, [column]]
            ).all(axis=0)
            if masks[:, column].any() and (offer.type.is_present or not beaten.any()):
                cheaper.append(column)
                chosen.append(column)
        return sorted(chosen)

    def price(self, fleet: Fleet) -> float:
        return round(float(self.prices @ fleet), 9)

    def empty(self) -> Fleet:
        """Only the kept nodes."""
        return (~self.for_sale).astype(np.int64)

    def pool_count(self, fleet: Fleet) -> int:
        return len(set(self.pools[self.for_sale & (fleet > 0)].tolist()))

    def in_pools_of(self, fleet: Fleet) -> Mask:
        """The columns of the pools that the fleet uses, in any zone."""
        return np.isin(self.pools, self.pools[fleet > 0])

    def open_to(self, fleet: Fleet) -> Mask:
        """The columns that can be added without exceeding the number of pools."""
        if self.max_pools is None or self.pool_count(fleet) < self.max_pools:
            return self.for_sale
        return self.for_sale & self.in_pools_of(fleet)

    def nodes(self, fleet: Fleet) -> list[Node]:
        templates = [o.node for column, o in self.offers.items() for _ in range(fleet[column])]
        return [_named(node, f"new-{number}") for number, node in enumerate(templates, 1)]

    def share(self, total: Floats) -> Floats:
        """How much of this total one node of each column holds, by its scarcest resource."""
        wanted = total > 0
        shares: Floats = (self.room[wanted] / total[wanted, None]).min(axis=0, initial=np.inf)
        return shares


def _needs_own_node(pod_class: PodClass) -> bool:
    rules = pod_class.shape.constraints
    return bool(rules.host_ports) or any(
        term.topology_key == HOSTNAME
        and matches(term.selector, pod_class.labels)
        and not (term.namespaces or term.namespace_selector or term.mismatch_keys)
        for term in rules.anti_affinity
    )
