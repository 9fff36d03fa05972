"""What the nodes cost, by pool, namespace and owner, and how much of it is put to use."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import asdict, replace

from kuberoom.analysis.budget.history import History, Series
from kuberoom.analysis.cost.rates import node_rates
from kuberoom.analysis.cost.report import Cost, Split
from kuberoom.analysis.nodes.bill import bill
from kuberoom.kube.build.nodes import requested_by_node
from kuberoom.kube.rules.pools import pool_name
from kuberoom.kube.rules.prices import price_hour
from kuberoom.model.cluster import Snapshot
from kuberoom.model.prices import Prices, in_cents
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload

OwnerOf = Callable[[Workload], str | None]


class _Account(NamedTuple):
    """Every sum is of these, and they are rounded once, so all sums agree to the cent."""

    part: str
    pool: str
    namespace: str | None = None
    owner: str | None = None


class _Holder(NamedTuple):
    """`used` is the share of each request that is used, where that was measured."""

    namespace: str | None
    owner: str | None
    used: Mapping[str, float]


def cost_of(
    snapshot: Snapshot,
    prices: Prices,
    history: History | None,
    owner_of: OwnerOf,
    namespace: str | None = None,
) -> Cost:
    cost = Cost(**asdict(bill(snapshot.nodes, prices)), namespace=namespace)
    if cost.price_month is None or not snapshot.coverage.pods_known:
        return cost
    held, requested = _held(snapshot, history, owner_of, namespace), requested_by_node(snapshot)
    pools: dict[str, dict[_Account, float]] = defaultdict(lambda: defaultdict(float))
    for node in snapshot.nodes:
        if (left := price_hour(node, prices)) is None:
            continue
        pool = pool_name(node, None)
        rates = node_rates(node, left, requested[node.name], prices.settings)
        for holder, requests in [*held[node.name], (_Holder(None, None, {}), node.other_requests)]:
            for name, rate in rates.items():
                amount = rate * requests.amount(name)
                left -= amount
                for part, share in _parts(holder.used.get(name)) if amount else ():
                    account = _Account(part, pool, holder.namespace, holder.owner)
                    pools[pool][account] += amount * share
        pools[pool][_Account("unrequested", pool)] += max(0, left)
    cents: dict[_Account, int] = {}
    for pool, accounts in pools.items():
        cents |= in_cents(cost.pools[pool] or 0, accounts)
    charged = {account: n for account, n in cents.items() if account.part != "unrequested"}
    return replace(
        cost,
        split=_grouped(cents, lambda _: None)[0],
        by_pool=_grouped(cents, lambda account: account.pool),
        by_namespace=_grouped(charged, lambda account: account.namespace),
        by_owner=_grouped(charged, lambda account: account.owner),
    )


def _parts(used: float | None) -> list[tuple[str, float]]:
    return [("unmeasured", 1)] if used is None else [("used", used), ("unused", 1 - used)]


def _held(
    snapshot: Snapshot, history: History | None, owner_of: OwnerOf, namespace: str | None
) -> dict[str, list[tuple[_Holder, Resources]]]:
    """Who requests what on each node."""
    holders = {}
    for workload in snapshot.workloads:
        pods = [pod for pod in workload.pods if pod.holds_room]
        series = history.workloads.get(workload.key) if history else None
        used = dict(_used(series, Resources.total(pod.requests for pod in pods))) if series else {}
        holder = _Holder(workload.key.namespace, owner_of(workload), used)
        holders.update(dict.fromkeys(pods, holder))
    held = defaultdict(list)
    for pod in snapshot.pods:
        if pod.holds_room:
            holder = holders.get(pod) or _Holder(pod.namespace, None, {})
            if namespace and pod.namespace != namespace:
                holder = _Holder(None, None, holder.used)
            held[pod.node].append((holder, pod.requests))
    return held


def _used(series: Series, requests: Resources) -> Iterator[tuple[str, float]]:
    for name, points in (("cpu", series.cpu), ("memory", series.memory)):
        measured = [point for point in points if point is not None]
        if measured and requests.amount(name):
            yield name, min(1, sum(measured) / len(measured) / requests[name])


def _grouped(
    cents: Mapping[_Account, int], name_of: Callable[[_Account], str | None]
) -> tuple[Split, ...]:
    """The dearest first."""
    groups: dict[str | None, Counter[str]] = defaultdict(Counter)
    for account, amount in cents.items():
        groups[name_of(account)][account.part] += amount
    splits = (
        Split(
            name,
            parts.total() / 100,
            parts["used"] / 100 if "used" in parts else None,
            parts["unused"] / 100 if "used" in parts else None,
            parts["unmeasured"] / 100,
            parts["unrequested"] / 100,
        )
        for name, parts in groups.items()
    )
    return tuple(sorted(splits, key=lambda split: (-split.total, split.name or "")))
