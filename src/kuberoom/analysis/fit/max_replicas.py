"""The most replicas of one workload with which the deciding scenarios pass."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.rules.references import referred_to
from kuberoom.model.report import Record, Verdict, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload
from kuberoom.scenarios.judge import Judgement
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.remedies import Inputs

FLAG = "--max-replicas"
# As many pods as Kubernetes supports in one cluster.
MOST_REPLICAS = 150_000
# Surges are rounded, so just below the limit an upgrade may pass with more replicas but not fewer.
_TRIED_IN_TURN = 8


class ReplicaLimit(Record, frozen=True):
    """What `scenario` says of one replica more than `most`. Only a fail makes `most` exact."""

    workload: str
    most: int | None
    scenario: str
    verdict: Verdict
    reason: str
    shortfalls: tuple[Shortfall, ...] = ()


def replica_limit(
    inputs: Inputs,
    name: str,
    namespace: str | None,
    scenarios: Sequence[str],
    judge: Callable[[Inputs, Sequence[str]], Judgement],
) -> ReplicaLimit:
    workload = _chosen(inputs, name, namespace)

    @cache
    def at_rest(replicas: int) -> tuple[Outcome, int]:
        """With how many more the nodes have the resources for, which is where to look next."""
        setup, outcomes, _ = judge(_scaled(inputs, workload, replicas), ["steady"])
        outcome, state = outcomes["steady"], outcomes["steady"].state
        if outcome.verdict != "pass" or state is None:
            return outcome, 0
        # Pods of negative priority fail nothing by waiting, but do not fit either.
        if any(group.pod_class.workload.key == workload.key for group in state.pending):
            return Outcome("fail", "A pod stays Pending."), 0
        pod_class = next(m.current for m in setup.members if m.workload.key == workload.key)
        room = int(state.room(pod_class)[state.eligible(pod_class)].sum())
        return outcome, state.quotas.admits(pod_class, room)

    @cache
    def obstacle(replicas: int) -> tuple[str, Outcome] | None:
        if at_rest(replicas)[0].verdict != "pass":
            return "steady", at_rest(replicas)[0]
        others = [scenario for scenario in scenarios if scenario != "steady"]
        outcomes = judge(_scaled(inputs, workload, replicas), others).outcomes if others else {}
        found = [pair for pair in outcomes.items() if pair[1].verdict != "pass"]
        return min(found, key=lambda pair: pair[1].verdict != "fail", default=None)

    def rests(replicas: int) -> bool:
        return at_rest(replicas)[0].verdict == "pass"

    most, tried, step = 0, 1, 1
    while tried <= MOST_REPLICAS and rests(tried):
        most, tried, step = tried, tried + max(step, at_rest(tried)[1]), step * 2 - (tried == 1)
    most = _last_passing(most, min(tried, MOST_REPLICAS + 1), rests)
    near = range(most, max(0, most - _TRIED_IN_TURN), -1)
    most = next((n for n in near if not obstacle(n)), 0) or _last_passing(
        0, near.stop + 1, lambda replicas: not obstacle(replicas)
    )
    beyond = obstacle(most + 1) if most < MOST_REPLICAS else None
    scenario, outcome = beyond or ("steady", Outcome("unknown", "No more were tried."))
    causes = (finding.message for finding in outcome.findings if finding.severity != "info")
    return ReplicaLimit(
        str(workload),
        most if most or outcome.verdict == "fail" else None,
        scenario,
        outcome.verdict,
        next(causes, outcome.summary),
        tuple(outcome.shortfalls),
    )


def _last_passing(passing: int, failing: int, passes: Callable[[int], bool]) -> int:
    while failing - passing > 1:
        middle = (passing + failing) // 2
        passing, failing = (middle, failing) if passes(middle) else (passing, middle)
    return passing


def _chosen(inputs: Inputs, name: str, namespace: str | None) -> Workload:
    """One of SOURCE, or with no SOURCE one of the cluster."""
    snapshot, release = inputs
    installed = (w for w in snapshot.workloads if namespace in {None, w.key.namespace})
    workloads = release.workloads if release else installed
    by_key = {key: w for w in workloads for key in (w.alias, w.key) if key}
    workload, *others = dict.fromkeys(by_key[key] for key in referred_to(name, by_key, FLAG))
    if others:
        raise InputError(f"{FLAG}: {name} may be {some(map(str, [workload, *others]))}; name one")
    if not workload.resident or workload.behaviour == "daemonset" or workload.key.kind == "Pod":
        raise InputError(f"{FLAG}: {workload} has no replicas to raise")
    return workload


def _scaled(inputs: Inputs, workload: Workload, replicas: int) -> Inputs:
    """Without its autoscaler, which would hold the replicas within its range."""
    keys = {workload.key, workload.alias}

    def changed(one: Workload) -> Workload:
        one = replace(one, autoscaler=None)
        if inputs.release and one.pods:
            return one
        surplus = set([pod for pod in one.pods if pod.node and not pod.deleted][replicas:])
        pods = tuple(pod for pod in one.pods if pod not in surplus)
        return replace(one, replicas=replicas, replicas_stated=True, from_pods=False, pods=pods)

    return inputs.changed({key: changed for key in keys if key})
