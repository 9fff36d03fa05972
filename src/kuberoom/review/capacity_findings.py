"""Findings about capacity, each with the amount at stake."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from math import ceil

from kuberoom.analysis.budget.host import host_use, reserved
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.kube.build.findings import request_findings
from kuberoom.kube.rules.pod_resources import deciding_init_containers, with_containers
from kuberoom.kube.rules.selectors import is_eligible
from kuberoom.model.cluster import Node
from kuberoom.model.pod import Pod
from kuberoom.model.report import Finding, plural, some
from kuberoom.model.resources import NOTHING, Amounts, Resources
from kuberoom.model.settings import format_duration
from kuberoom.model.workload import Workload
from kuberoom.quantity import MI, both
from kuberoom.review.inputs import ReviewInputs, demand_of
from kuberoom.review.report import ReviewFinding
from kuberoom.scenarios.peaks import autoscale_load, total_requests

Staked = tuple[Finding, Mapping[str, int | None]]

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
_SEE_PROPOSAL = "Set the proposed requests."


def capacity_findings(inputs: ReviewInputs) -> list[ReviewFinding]:
    """Largest first. Those that were not measured cannot be ranked, and follow."""
    found: list[tuple[Staked, str | None]] = [(pair, None) for pair in _nothing_reserved(inputs)]
    now, room = moment_of(inputs), _Room(inputs)
    throttled = {
        finding.subject: finding
        for finding in (inputs.proposal.findings if inputs.proposal else ())
        if finding.code == "cpu-throttled"
    }
    for workload in inputs.workloads:
        staked = (
            *_no_requests(inputs, workload),
            *_init_request(inputs, workload),
            *_missized(inputs, workload),
            *_throttled(inputs, workload, throttled),
            *_ceiling(room, workload),
            *_stuck(inputs, workload, now),
            *_latent(workload),
        )
        found += ((pair, inputs.rows[workload.key].owner) for pair in staked)
    if not any(finding.code == "ceiling-beyond-nodes" for (finding, _), _ in found):
        found += ((pair, None) for pair in _ceilings_together(inputs, room))
    ranked = [_ranked(*pair, owner, inputs.ledger.cluster.allocatable) for pair, owner in found]
    return sorted(ranked, key=lambda finding: (finding.share is None, -(finding.share or 0)))


def _ranked(
    found: Finding, stake: Mapping[str, int | None], owner: str | None, supply: Amounts
) -> ReviewFinding:
    at_stake = {name: stake.get(name, 0) for name in RESOURCES}
    shares = [
        amount / whole if amount is not None and (whole := supply[name]) else None
        for name, amount in at_stake.items()
    ]
    share = None if None in shares else round(max(filter(None, shares), default=0.0), 9)
    fields = found.code, found.severity, found.subject, found.message, found.remedy
    return ReviewFinding(*fields, "capacity", owner, at_stake, share)


def _no_requests(inputs: ReviewInputs, workload: Workload) -> Iterator[Staked]:
    demand = inputs.rows[workload.key].demand
    for finding in request_findings([workload]):
        if finding.code == "no-requests":
            lacking = (name for name in RESOURCES if not workload.pod.requests.amount(name))
            yield finding, {name: demand[name] for name in lacking}


def _init_request(inputs: ReviewInputs, workload: Workload) -> Iterator[Staked]:
    shape, pods = workload.pod, inputs.rows[workload.key].pods
    deciding = {n: c for n, c in deciding_init_containers(shape.sizing).items() if n in RESOURCES}
    if not (deciding and pods):
        return
    running = with_containers(shape, (c for c in shape.containers if c.role != "init")).requests
    asked = {name: running.amount(name) for name in deciding}
    message = (
        f"Each pod holds {both(shape.requests.only(*deciding))} for init container "
        f"{some(dict.fromkeys(deciding.values()))}, long after that has ended. The containers "
        f"that keep running request {both(asked) if any(asked.values()) else 'none'}."
    )
    remedy = "Lower the init container's request, and give the others what they use."
    finding = Finding("init-sets-request", "warning", str(workload), message, remedy)
    yield finding, (shape.requests - running).only(*deciding) * pods


def _missized(inputs: ReviewInputs, workload: Workload) -> Iterator[Staked]:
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
    subject, each = str(workload), "Its pod" if pods == 1 else f"Each of its {pods:,} pods"
    if over:
        message = f"{each} requests {both(over)} more than its use calls for."
        yield Finding("over-requested", "info", subject, message, _SEE_PROPOSAL), over * pods
    if under:
        message = f"{each} requests {both(under)} less than its use calls for."
        if exceeded:
            message += f" Container {some(dict.fromkeys(exceeded))} used more than it requests."
        finding = Finding(
            "under-requested", "warning" if exceeded else "info", subject, message, _SEE_PROPOSAL
        )
        yield finding, under * pods


def _throttled(
    inputs: ReviewInputs, workload: Workload, found: Mapping[str, Finding]
) -> Iterator[Staked]:
    """What it wanted is not measured, so its limit in the throttled periods stands in."""
    for advice in inputs.advice.get(workload.key, ()):
        if advice.subject in found and advice.usage and advice.usage.throttled:
            limit = sum(c.limits.cpu for c in workload.pod.containers if c.name == advice.container)
            held = ceil(round(limit * advice.usage.throttled, 3)) * inputs.rows[workload.key].pods
            yield found[advice.subject], {"cpu": held}


class _Room:
    """What is free on the schedulable nodes today."""

    def __init__(self, inputs: ReviewInputs) -> None:
        self._nodes = inputs.ledger.pools.nodes
        self.known = inputs.knows_pods and bool(self._nodes)
        self.free = {
            n.name: (n.allocatable - inputs.requested[n.name]).positive() for n in self._nodes
        }

    def most_pods(self, workload: Workload, enough: int) -> int:
        """An upper bound, since rules among pods can only lower it."""
        wanted, count = workload.pod.requests.positive().items(), 0
        for node in self._nodes:
            free = self.free[node.name]
            here = min(free.amount(name) // amount for name, amount in wanted)
            if here and is_eligible(workload.pod.constraints, node):
                count += here
            if count >= enough:
                break
        return count


def _ceiling(room: _Room, workload: Workload) -> Iterator[Staked]:
    for _, more in autoscale_load([workload]) if room.known else ():
        if (fitting := room.most_pods(workload, more)) < more:
            message = (
                f"Its autoscaler may go to {plural(workload.replicas + more, 'pod')}, and today "
                f"the nodes have room for {workload.replicas + fitting:,} at most."
            )
            remedy = "Lower the ceiling, correct its requests, or add nodes."
            finding = Finding("ceiling-beyond-nodes", "warning", str(workload), message, remedy)
            yield finding, workload.pod.requests * (more - fitting)


def _ceilings_together(inputs: ReviewInputs, room: _Room) -> Iterator[Staked]:
    load = autoscale_load(inputs.workloads)
    short = (total_requests(load) - Resources.total(room.free.values())).only(*RESOURCES).positive()
    if short and room.known:
        message = (
            f"Each ceiling fits alone, but together they need {both(short)} more than is free."
        )
        remedy = "Lower the ceilings, correct requests, or add nodes."
        subject = plural(len(load), "autoscaler")
        yield Finding("ceiling-beyond-nodes", "warning", subject, message, remedy), short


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


def _stuck(inputs: ReviewInputs, workload: Workload, now: datetime | None) -> Iterator[Staked]:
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
        age = f"created over {format_duration(patience)} ago" if dated else "of unknown age"
        message = (
            f"{plural(len(stuck), 'pod')}, {age}, cannot run "
            f"({some(sorted({reason for _, reason in stuck}))}). The scheduler still keeps "
            f"{both(held.amounts())} for that."
        )
        remedy = "Mend the image or the crash, or scale it to zero."
        yield Finding("pods-cannot-run", "warning", str(workload), message, remedy), held


def _why_stuck(pod: Pod) -> str | None:
    reasons = (
        trouble.waiting
        for trouble in pod.troubles
        if trouble.waiting in _CANNOT_START
        or (trouble.waiting == _CRASH_LOOP and trouble.restarts >= _RESTARTS_OF_A_LOOP)
    )
    return next(reasons, None)


def _latent(workload: Workload) -> Iterator[Staked]:
    if workload.replicas or not workload.resident or workload.from_pods:
        return
    pods = max(1, workload.autoscaler.minimum) if workload.autoscaler else 1
    if latent := (workload.pod.requests * pods).only(*RESOURCES).positive():
        message = (
            f"It is at zero replicas, and needs {both(latent)} to start {plural(pods, 'pod')}."
        )
        remedy = "Delete it if it is retired, or else keep room for it in the budget."
        yield Finding("latent-requests", "info", str(workload), message, remedy), latent


def unreserved_nodes(nodes: list[Node]) -> list[Node]:
    """Where the kubelet's settings were not read, its default eviction threshold is allowed for."""

    def keeps_nothing(node: Node) -> bool:
        kept = reserved(node)
        return not kept.cpu and kept.memory <= _DEFAULT_EVICTION * (node.eviction_hard is None)

    return [node for node in nodes if node.capacity and keeps_nothing(node)]


def _nothing_reserved(inputs: ReviewInputs) -> Iterator[Staked]:
    for pool, members in inputs.ledger.pools.members.items():
        if nodes := unreserved_nodes(members):
            host = host_use(nodes, inputs.ledger.measured.hosts)
            used = "was not measured" if host.unmeasured else f"uses {both(host.measured)}"
            message = (
                f"On {plural(len(nodes), 'node')} the kubelet reserves nothing, so pods are "
                f"promised the whole machine. What runs outside them {used}."
            )
            remedy = "Set kubeReserved; `kuberoom reserve derive` gives the values."
            finding = Finding("nothing-reserved", "warning", f"pool {pool}", message, remedy)
            yield finding, dict.fromkeys(RESOURCES) if host.unmeasured else host.measured
