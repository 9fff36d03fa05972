"""The money in a report, from prices, usage and the settings that name owners."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from kuberoom.analysis.budget.history import History
from kuberoom.analysis.cost.report import Cost, RequestCost
from kuberoom.analysis.cost.requests import request_cost
from kuberoom.analysis.cost.split import cost_of
from kuberoom.analysis.nodes.bill import price_findings
from kuberoom.analysis.rightsize.proposal import Proposal
from kuberoom.analysis.rightsize.usage import Usage, decode_usage
from kuberoom.findings.prices import RequestsNotPriced
from kuberoom.formats.settings import Settings
from kuberoom.load.budget import history_of
from kuberoom.model.cluster import Node, Release, Snapshot
from kuberoom.model.policies import Policies
from kuberoom.model.prices import Prices
from kuberoom.model.progress import Progress
from kuberoom.model.report import Finding
from kuberoom.model.resources import Amounts
from kuberoom.review.owners import owner_of
from kuberoom.scenarios.drain import with_all_budgets_listed
from kuberoom.scenarios.peaks import Load, steady_load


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
    cost = cost_of(snapshot, prices, _history(snapshot, usage), owner, namespace)
    return cost, list(price_findings(snapshot.nodes, cost))


def _history(snapshot: Snapshot, usage: Usage | None) -> History | None:
    """A file may have fewer series than a workload has pods. The others are taken to be alike."""
    history = history_of(snapshot, usage)
    if not (usage and history):
        return None
    seen = {c.key: c.pods for c in sorted(usage.containers, key=lambda c: c.pods)}
    series = dict(history.workloads)
    for workload in (w for w in snapshot.workloads if w.key in series and w.resident):
        key, running = workload.key, sum(pod.holds_room for pod in workload.pods)
        names = key, key._replace(kind=""), key._replace(kind="", namespace="")
        measured = next((seen[name] for name in names if name in seen), running)
        if 0 < measured < running:
            series[key] = series[key].part(running, measured)
    return replace(history, workloads=series)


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


def with_savings(
    cost: Cost,
    snapshot: Snapshot,
    proposed: Release | None,
    settings: Settings,
    rooms: tuple[Amounts | None, Amounts | None] = (None, None),
    *,
    progress: Progress,
) -> tuple[Cost, list[Finding]]:
    """`rooms` are the most that a budget can spare, today and once `proposed` is applied."""
    from kuberoom.analysis.cost.saving import saving_of

    if cost.split is None:
        return cost, []
    if settings.drain.no_disruption_budgets:
        snapshot = with_all_budgets_listed(snapshot)
    today, unknowns = saving_of(snapshot, None, cost.nodes, settings.jobs, rooms[0], progress)
    if proposed is None:
        return replace(cost, saving=today), list(unknowns)
    after, more = saving_of(snapshot, proposed, cost.nodes, settings.jobs, rooms[1], progress)
    return replace(cost, saving=today, proposed_saving=after), list(unknowns or more)


def proposed_release(
    snapshot: Snapshot, release: Release | None, proposal: Proposal | None
) -> Release | None:
    """What applying the proposal installs, or None if it changes nothing."""
    if not (proposal and proposal.changes):
        return None
    if release is None:
        return Release(tuple(c.proposed for c in proposal.changes), policies=snapshot.policies)
    return replace(release, workloads=proposal.applied_to(release.workloads))


def proposal_cost(
    snapshot: Snapshot,
    release: Release | None,
    proposal: Proposal,
    usage: Usage,
    prices: Prices,
    settings: Settings,
    namespace: str | None,
    progress: Progress,
) -> tuple[Cost | None, RequestCost, list[Finding]]:
    """What the nodes cost and can save, and what the sized requests are worth before and after."""
    nodes, policies = snapshot.nodes, (release or snapshot).policies
    before = steady_load(proposal.workloads, nodes)
    after = steady_load(proposal.applied_to(proposal.workloads), nodes)
    requests, findings = release_cost(after, before, nodes, policies, prices, settings)
    if not nodes:
        return None, requests, findings
    cost, unpriced = cluster_cost(snapshot, prices, settings, namespace, usage)
    proposed = proposed_release(snapshot, release, proposal)
    cost, unknowns = with_savings(cost, snapshot, proposed, settings, progress=progress)
    return cost, requests, [*findings, *unpriced, *unknowns]
