"""The arithmetic behind `fit`."""

from collections.abc import Iterator, Mapping

from kuberoom.kube.rules.pod_resources import explain_resources
from kuberoom.model.report import Derivation, Step, plural
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.scenarios.outcome import Outcome
from kuberoom.simulator.state.setup import Setup

_SHOWN = ("cpu", "memory", "pods")


def explain_fit(setup: Setup, outcomes: Mapping[str, Outcome]) -> Iterator[Derivation]:
    for member in setup.judged:
        yield explain_resources(str(member.workload), member.workload.pod)
    nodes = setup.table.nodes
    if not nodes:
        return
    allocatable = Resources.total(node.allocatable.only(*_SHOWN) for node in nodes)
    free = setup.cleared.total_free()
    bases = {node.basis for node in nodes}
    basis = "assumed" if "assumed" in bases else min(bases)
    steps = [
        Step(f"allocatable on {plural(len(nodes), 'node')}", allocatable.amounts(), basis),
        Step("minus pods that stay, and nodes that take no pods", (allocatable - free).amounts()),
    ]
    for group in setup.missing:
        cost = (group.pod_class.requests * group.pods).only(*_SHOWN)
        steps.append(Step(f"minus {group.pods:,} x {group.pod_class}", cost.amounts(), "declared"))
        free -= cost
    steps.append(Step("a pass also needs each pod to find a node, in every order tried"))
    yield Derivation("Room left in steady", free.amounts(), tuple(steps))
    for name, outcome in outcomes.items():
        if outcome.added:
            yield _peak(name, outcome, free)


def _peak(scenario: str, outcome: Outcome, free: Resources) -> Derivation:
    steps = [Step("room left in steady", free.amounts())]
    for workload, pods in outcome.added:
        cost = (workload.pod.requests * pods).only(*_SHOWN)
        label = f"minus {pods:,} x {workload}, {_reason(scenario, workload)}"
        steps.append(Step(label, cost.amounts(), "assumed" if workload.from_pods else "declared"))
        free -= cost
    if scenario == "rollout":
        steps.append(Step("with less room than that, it can still finish in waves"))
    return Derivation(f"Room left at the peak of {scenario}", free.amounts(), tuple(steps))


def _reason(scenario: str, workload: Workload) -> str:
    strategy = workload.strategy
    if scenario == "rollout" and strategy.type == "RollingUpdate":
        return f"maxSurge {strategy.max_surge} and maxUnavailable {strategy.max_unavailable}"
    if scenario == "rollout":
        return "which is recreated"
    if workload.autoscaler:
        return f"up to its ceiling of {workload.autoscaler.maximum}"
    schedule = workload.batch.schedule if workload.batch else ""
    return f"run at {schedule}" if schedule else "which may run at any time"
