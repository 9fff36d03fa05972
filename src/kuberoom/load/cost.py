"""The money in a report, from prices, usage and the settings that name owners."""

from collections.abc import Sequence
from functools import partial

from kuberoom.analysis.cost.report import Cost, RequestCost
from kuberoom.analysis.cost.requests import request_cost
from kuberoom.analysis.cost.split import cost_of
from kuberoom.analysis.nodes.bill import price_findings
from kuberoom.analysis.rightsize.usage import Usage, decode_usage
from kuberoom.findings.prices import RequestsNotPriced
from kuberoom.formats.settings import Settings
from kuberoom.load.budget import history_of
from kuberoom.model.cluster import Node, Snapshot
from kuberoom.model.policies import Policies
from kuberoom.model.prices import Prices
from kuberoom.model.report import Finding
from kuberoom.review.owners import owner_of
from kuberoom.scenarios.peaks import Load


def cluster_cost(
    snapshot: Snapshot,
    prices: Prices,
    settings: Settings,
    namespace: str | None = None,
    usage: Usage | None = None,
) -> tuple[Cost, list[Finding]]:
    """With no `usage`, it takes what the snapshot stores."""
    if usage is None and snapshot.usage is not None:
        usage = decode_usage(snapshot.usage, "the snapshot")
    owner = partial(owner_of, policies=snapshot.policies, settings=settings.review)
    cost = cost_of(snapshot, prices, history_of(snapshot, usage), owner, namespace)
    return cost, list(price_findings(snapshot.nodes, cost))


def release_cost(
    load: Load,
    before: Load | None,
    nodes: Sequence[Node],
    policies: Policies,
    prices: Prices,
    settings: Settings,
) -> tuple[RequestCost, list[Finding]]:
    owner = partial(owner_of, policies=policies, settings=settings.review)
    cost = request_cost(load, before, nodes, prices, owner)
    fact = RequestsNotPriced(cost.unpriced, has_nodes=bool(nodes))
    return cost, [fact.finding()] if cost.unpriced else []
