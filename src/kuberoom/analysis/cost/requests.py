"""What requests are worth before their pods have nodes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from kuberoom.analysis.cost.rates import node_rates, weights, worth
from kuberoom.analysis.cost.report import RequestCost, Share
from kuberoom.analysis.cost.split import OwnerOf
from kuberoom.kube.rules.prices import price_hour
from kuberoom.kube.rules.selectors import is_eligible
from kuberoom.model.cluster import Node
from kuberoom.model.constraints import Constraints
from kuberoom.model.prices import Prices, in_cents, monthly
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import Load


def request_cost(
    load: Load, before: Load | None, nodes: Sequence[Node], prices: Prices, owner_of: OwnerOf
) -> RequestCost:
    """A pod is worth its mean price on the nodes that can take it; with no nodes, the rates'."""
    settings = prices.settings
    rates = {
        node: node_rates(node, price, NOTHING, settings)
        for node in nodes
        if (price := price_hour(node, prices)) is not None
    }

    @cache
    def eligible(constraints: Constraints) -> list[Node]:
        return [node for node in rates if is_eligible(constraints, node)]

    @cache
    def pod_price(requests: Resources, constraints: Constraints) -> float | None:
        counted = weights(requests.positive(), settings)
        if not nodes:
            lacks_rate = settings.gpu_hour is None and len(counted) > 2
            return None if settings.core_hour is None or lacks_rate else worth(requests, counted)
        each = [
            worth(requests, rates[node])
            for node in eligible(constraints)
            if all(requests.amount(name) <= node.allocatable.amount(name) for name in counted)
        ]
        return sum(each) / len(each) if each else None

    unpriced: dict[str, None] = {}

    def priced(pods: Load) -> tuple[float | None, dict[Workload, float]]:
        amounts: dict[Workload, float] = defaultdict(float)
        running = [group for group in pods if group.pods]
        for workload, count in running:
            if (price := pod_price(workload.pod.requests, workload.pod.constraints)) is None:
                unpriced[str(workload)] = None
            else:
                amounts[workload] += price * count
        return monthly(sum(amounts.values())) if amounts or not running else None, amounts

    total, amounts = priced(load)
    earlier = None if before is None else priced(before)[0]
    cents = in_cents(total or 0, amounts)
    namespaces = _shares(cents, lambda workload: workload.key.namespace)
    return RequestCost(total, earlier, namespaces, _shares(cents, owner_of), tuple(unpriced))


def _shares(
    cents: Mapping[Workload, int], name_of: Callable[[Workload], str | None]
) -> tuple[Share, ...]:
    sums = Counter[str | None]()
    for workload, amount in cents.items():
        sums[name_of(workload)] += amount
    return tuple(Share(name, amount / 100) for name, amount in sums.most_common())
