"""Findings about capacity, each with the amount at stake."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from math import ceil

import numpy as np

from kuberoom.analysis.budget.host import host_use, reserved
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.findings import capacity
from kuberoom.kube.build.findings import request_findings
from kuberoom.kube.rules.pod_resources import deciding_init_containers, with_containers
from kuberoom.model.cluster import Node
from kuberoom.model.pod import Pod
from kuberoom.model.report import Finding
from kuberoom.model.resources import NOTHING, Amounts, Resources
from kuberoom.model.workload import Workload
from kuberoom.quantity import MI
from kuberoom.review.inputs import ReviewInputs, demand_of
from kuberoom.review.report import ReviewFinding
from kuberoom.scenarios.peaks import autoscale_load, total_requests

WithAmount = tuple[Finding, Mapping[str, int | None]]

_CRASH_LOOP = "CrashLoopBackOff"
_CANNOT_START = {
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
    "CreateContainerError",
}
# By its fifth restart a container has been failing for minutes, not just once.
_RESTARTS_OF_A_LOOP = 5
_DEFAULT_EVICTION = 100 * MI


def capacity_findings(inputs: ReviewInputs) -> list[ReviewFinding]:
    """Largest first. Those that were not measured cannot be ranked, and follow."""
    found: list[tuple[WithAmount, str | None]] = [
        (pair, None) for pair in _nothing_reserved(inputs)
    ]
    now, room = moment_of(inputs), _Room(inputs)
    throttled = {
        finding.subject: finding
        for finding in (inputs.proposal.findings if inputs.proposal else ())
        if finding.code == "cpu-throttled"
    }
    for workload in inputs.workloads:
        pairs = (
            *_no_requests(inputs, workload),
            *_init_request(inputs, workload),
            *_missized(inputs, workload),
            *_throttled(inputs, workload, throttled),
            *_ceiling(room, workload),
            *_stuck(inputs, workload, now),
            *_latent(workload),
        )
        found += ((pair, inputs.rows[workload.key].owner) for pair in pairs)
    if not any(finding.code == "ceiling-beyond-nodes" for (finding, _), _ in found):
        found += ((pair, None) for pair in _ceilings_together(inputs, room))
    ranked = [_ranked(*pair, owner, inputs.ledger.cluster.allocatable) for pair, owner in found]
    return sorted(ranked, key=lambda finding: (finding.share is None, -(finding.share or 0)))


def _ranked(
    found: Finding, amounts: Mapping[str, int | None], owner: str | None, supply: Amounts
) -> ReviewFinding:
    at_stake = {name: amounts.get(name, 0) for name in RESOURCES}
    shares = [
        amount / whole if amount is not None and (whole := supply[name]) else None
        for name, amount in at_stake.items()
    ]
    share = None if None in shares else round(max(filter(None, shares), default=0.0), 9)
    fields = found.code, found.severity, found.subject, found.message, found.remedy
    return ReviewFinding(*fields, "capacity", owner, at_stake, share)


def _no_requests(inputs: ReviewInputs, workload: Workload) -> Iterator[WithAmount]:
    demand = inputs.rows[workload.key].demand
    for finding in request_findings([workload]):
        if finding.code == "no-requests":
            lacking = (name for name in RESOURCES if not workload.pod.requests.amount(name))
            yield finding, {name: demand[name] for name in lacking}


def _init_request(inputs: ReviewInputs, workload: Workload) -> Iterator[WithAmount]:
    shape, pods = workload.pod, inputs.rows[workload.key].pods
    deciding = {n: c for n, c in deciding_init_containers(shape.sizing).items() if n in RESOURCES}
    if not (deciding and pods):
        return
    running = with_containers(shape, (c for c in shape.containers if c.role != "init")).requests
    asked = {name: running.amount(name) for name in deciding}
    names, held = list(dict.fromkeys(deciding.values())), shape.requests.only(*deciding)
    finding = capacity.InitHoldsRoom(str(workload), names, held, asked).finding()
    yield finding, (shape.requests - running).only(*deciding) * pods


def _missized(inputs: ReviewInputs, workload: Workload) -> Iterator[WithAmount]:
    pods, over, under = inputs.rows[workload.key].pods, NOTHING, NOTHING
    exceeded = []
    sizing = workload.pod.sizing
    # Where something else sets the pod's request, a container that asks less frees nothing.
    set_elsewhere = {*deciding_init_containers(sizing), *sizing.exact_pod_requests}
    for advice in inputs.advice.get(workload.key, ()) if pods else ():
        for name, used in demand_of(advice).items():
            now, advised = (advice.current or {}).get(name) or 0, advice.proposed[name]
            # A pod with no request at all has a finding of its own.
            if used is None or advised is None or not workload.pod.requests.amount(name):
                continue
            # A pod-level request covers containers that state none.
            if not now and name in sizing.exact_pod_requests:
                continue
            if name not in set_elsewhere:
                over += Resources({name: now - advised}).positive()
            under += Resources({name: advised - now}).positive()
            exceeded += [advice.container] * (advised > now and used > now)
    if over:
        yield capacity.OverRequested(str(workload), pods, over).finding(), over * pods
    if under:
        fact = capacity.UnderRequested(str(workload), pods, under, list(dict.fromkeys(exceeded)))
        yield fact.finding("warning" if exceeded else "info"), under * pods


def _throttled(
    inputs: ReviewInputs, workload: Workload, found: Mapping[str, Finding]
) -> Iterator[WithAmount]:
    """What it wanted is not measured, so its limit in the throttled periods stands in."""
    for advice in inputs.advice.get(workload.key, ()):
        if advice.subject in found and advice.usage and advice.usage.throttled:
            limit = sum(c.limits.cpu for c in workload.pod.containers if c.name == advice.container)
            held = ceil(round(limit * advice.usage.throttled, 3)) * inputs.rows[workload.key].pods
            yield found[advice.subject], {"cpu": held}


class _Room:
    """What is free on the schedulable nodes today."""

    def __init__(self, inputs: ReviewInputs) -> None:
        self.growing = inputs.snapshot.growing_pools
        self._pools, nodes = inputs.ledger.pools, inputs.ledger.pools.nodes
        self.known = inputs.knows_pods and bool(nodes)
        self.free = [(n.allocatable - inputs.requested[n.name]).positive() for n in nodes]
        self._column = cache(lambda name: np.array([free.amount(name) for free in self.free]))

    def most_pods(self, workload: Workload) -> int:
        """An upper bound, since rules among pods can only lower it."""
        wanted = workload.pod.requests.positive().items()
        each = np.min([self._column(name) // amount for name, amount in wanted], axis=0)
        return int(each[self._pools.allowed(workload.pod.constraints)].sum())


def _ceiling(room: _Room, workload: Workload) -> Iterator[WithAmount]:
    for _, more in autoscale_load([workload]) if room.known else ():
        if (fitting := room.most_pods(workload)) < more:
            ceiling, room_for = workload.replicas + more, workload.replicas + fitting
            finding = capacity.CeilingBeyondNodes(
                str(workload), ceiling, room_for, room.growing
            ).finding()
            yield finding, workload.pod.requests * (more - fitting)


def _ceilings_together(inputs: ReviewInputs, room: _Room) -> Iterator[WithAmount]:
    load = autoscale_load(inputs.workloads)
    short = (total_requests(load) - Resources.total(room.free)).only(*RESOURCES).positive()
    if short and room.known:
        yield capacity.CeilingsTogether(len(load), short, room.growing).finding(), short


def moment_of(inputs: ReviewInputs) -> datetime | None:
    """When the cluster was read. A dump does not say, but it is no older than its newest pod."""
    newest = max((pod.created for pod in inputs.snapshot.pods), default="")
    return _time(inputs.snapshot.identity.taken_at) or _time(newest)


def _time(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _stuck(inputs: ReviewInputs, workload: Workload, now: datetime | None) -> Iterator[WithAmount]:
    patience = inputs.settings.stuck_after
    stuck: list[tuple[Pod, str]] = []
    for pod in workload.pods:
        if pod.troubles and pod.holds_room and not pod.deleted and (reason := _why_stuck(pod)):
            created = _time(pod.created)
            if not (now and created) or (now - created).total_seconds() >= patience:
                stuck.append((pod, reason))
    if stuck:
        held = Resources.total(pod.requests for pod, _ in stuck).only(*RESOURCES)
        dated = now and all(_time(pod.created) for pod, _ in stuck)
        age, reasons = patience if dated else None, sorted({reason for _, reason in stuck})
        yield capacity.PodsCannotRun(str(workload), len(stuck), age, reasons, held).finding(), held


def _why_stuck(pod: Pod) -> str | None:
    reasons = (
        trouble.waiting
        for trouble in pod.troubles
        if trouble.waiting in _CANNOT_START
        or (trouble.waiting == _CRASH_LOOP and trouble.restarts >= _RESTARTS_OF_A_LOOP)
    )
    return next(reasons, None)


def _latent(workload: Workload) -> Iterator[WithAmount]:
    if workload.replicas or not workload.resident or workload.from_pods:
        return
    pods = max(1, workload.autoscaler.minimum) if workload.autoscaler else 1
    if latent := (workload.pod.requests * pods).only(*RESOURCES).positive():
        yield capacity.LatentRequests(str(workload), pods, latent).finding(), latent


def unreserved_nodes(nodes: list[Node]) -> list[Node]:
    """Where the kubelet's settings were not read, its default eviction threshold is allowed for."""

    def keeps_nothing(node: Node) -> bool:
        kept = reserved(node)
        return not kept.cpu and kept.memory <= _DEFAULT_EVICTION * (node.eviction_hard is None)

    return [node for node in nodes if node.capacity and keeps_nothing(node)]


def _nothing_reserved(inputs: ReviewInputs) -> Iterator[WithAmount]:
    for pool, members in inputs.ledger.pools.members.items():
        if nodes := unreserved_nodes(members):
            host = host_use(nodes, inputs.ledger.measured.hosts)
            used = None if host.unmeasured else host.measured
            finding = capacity.PoolReservesNothing(pool, len(nodes), used).finding()
            yield finding, dict.fromkeys(RESOURCES) if host.unmeasured else host.measured
