"""The arithmetic behind a footprint."""

from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.analysis.footprint.loads import Loads
from kuberoom.kube.operators.derive import BUILT_IN
from kuberoom.kube.rules.pod_resources import explain_resources
from kuberoom.model.report import Basis, Derivation, Step, plural
from kuberoom.model.resources import unknown_amounts
from kuberoom.model.scenarios import WITH_TOTALS
from kuberoom.model.workload import Workload
from kuberoom.scenarios.peaks import Load, Replicas, total_requests


def explain_totals(loads: Loads, prefix: str) -> Iterator[Derivation]:
    steady = Step("steady", total_requests(loads.steady).amounts("pods"))
    for scenario in WITH_TOTALS:
        if scenario == "steady":
            steps = [_step(group, _why_at_rest(group, loads)) for group in loads.steady]
        else:
            steps = [steady, *_added(scenario, loads)]
        steps += [
            Step(f"not counted: {unknown.finding.subject}", unknown_amounts())
            for unknown in loads.release.unknowns
            if scenario == "steady"
        ]
        known = loads.is_known(scenario)
        result = loads.requests[scenario].amounts("pods") if known else unknown_amounts("pods")
        yield Derivation(prefix + scenario, result, tuple(steps))


def explain_pod(workload: Workload) -> Derivation:
    derivation = explain_resources(str(workload), workload.pod, _basis(workload))
    if workload.derived:
        first = f"derived by {workload.derived}"
    elif workload.from_pods and len(workload.pods) > 1:
        first = "the largest of its pods, since its template is not in the input"
    else:
        return derivation
    return replace(derivation, steps=(Step(first), *derivation.steps))


def _basis(workload: Workload) -> Basis:
    if workload.from_pods:
        return "measured"
    return "assumed" if workload.derived == BUILT_IN else "declared"


def _step(group: Replicas, why: str) -> Step:
    label = f"{group.pods:,} x {group.workload}, {why}"
    amounts = {name: n for name, n in total_requests([group]).amounts().items() if name != "pods"}
    return Step(label, amounts, _basis(group.workload))


def _why_at_rest(group: Replicas, loads: Loads) -> str:
    workload = group.workload
    if workload.from_pods:
        return "as running"
    if workload.behaviour == "daemonset":
        return "one on each eligible node" if loads.nodes else "once, since no nodes are given"
    if workload.replicas_stated:
        return "its replicas"
    return "its autoscaler's minimum" if workload.autoscaler else "the default"


def _added(scenario: str, loads: Loads) -> Iterator[Step]:
    """The moment that sets each resource. It need not be the same one for all."""
    moments = [(total_requests(moment), moment) for moment in loads.moments[scenario]]
    deciding: dict[int, list[str]] = {}
    for name in loads.requests[scenario]:
        amounts = [total.amount(name) for total, _ in moments]
        most = max(amounts)
        tied = [index for index, amount in enumerate(amounts) if amount == most]
        deciding.setdefault(next((i for i in tied if i in deciding), tied[0]), []).append(name)
    for index, names in deciding.items():
        if len(deciding) > 1:
            yield Step(f"the moment with the most {' and '.join(names)}")
        yield from _moment(scenario, moments[index][1])
    if scenario == "autoscale":
        for workload in loads.unbounded:
            yield Step(f"{workload} has no ceiling", unknown_amounts("pods"))


def _moment(scenario: str, moment: Load) -> Iterator[Step]:
    for group in moment:
        workload = group.workload
        if workload.hook:
            yield _step(group, f"a {' and '.join(workload.hook.phases)} hook")
        elif scenario == "rollout":
            yield _step(group, f"its maxSurge of {workload.strategy.max_surge}")
        elif workload.batch:
            schedule = workload.batch.schedule
            yield _step(group, f"run at {schedule}" if schedule else "which may run at any time")
        elif workload.autoscaler and workload.autoscaler.maximum is not None:
            yield _step(group, f"up to its ceiling of {plural(workload.autoscaler.maximum, 'pod')}")
