"""The labels that controllers add to their pods, which other pods' rules may select."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from kuberoom.model.constraints import Labels
from kuberoom.model.pod import Pod
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.pod_classes import PodClass, PodGroup

POD_NAME = "statefulset.kubernetes.io/pod-name"
POD_INDEX = "apps.kubernetes.io/pod-index"

# Each pod that gets its ordinal's labels is a class of its own.
_MOST_NAMED_PODS = 1000


def job_labels(workload: Workload) -> Labels:
    """A UID, and the name of a CronJob's run, cannot be foreseen, but are shared with no other."""
    if workload.batch is None:
        return {}
    name = (workload.alias or workload.key).name
    added = {
        "job-name": f"{name}-run" if workload.behaviour == "cronjob" else name,
        "controller-uid": str(workload.key),
    }
    return added | {f"batch.kubernetes.io/{key}": value for key, value in added.items()}


def selects_ordinals(workloads: Iterable[Workload], policies: Policies) -> bool:
    """Whether any rule tells the pods of a StatefulSet apart."""
    budgets = (r.key for budget in policies.disruption_budgets for r in budget.selector or ())
    keys = {*budgets, *(key for workload in workloads for key in _selected_keys(workload))}
    return POD_NAME in keys or POD_INDEX in keys


def _selected_keys(workload: Workload) -> Iterator[str]:
    rules = workload.pod.constraints
    for term in (*rules.affinity, *rules.anti_affinity):
        yield from (*term.match_keys, *term.mismatch_keys, *(r.key for r in term.selector or ()))
    for spread in rules.spread:
        yield from (*spread.match_keys, *(r.key for r in spread.selector or ()))


def with_ordinal_labels(groups: Sequence[PodGroup], present: Iterable[Pod]) -> list[PodGroup]:
    """A StatefulSet's new pods one by one, highest ordinal first, after a group of none."""
    plain = groups[0].pod_class
    workload = plain.workload
    if workload.behaviour != "statefulset" or workload.replicas > _MOST_NAMED_PODS:
        return list(groups)
    own = {
        ordinal_of(g.pod_class.claims[-1]): g
        for g in groups
        if g.pod_class.claims[-1:] != plain.claims[-1:]
    }
    taken = {ordinal_of(pod.name) for pod in present}
    wanted = [number for number in reversed(ordinals(workload)) if number not in taken]
    named = []
    for number in wanted[: sum(group.pods for group in groups)]:
        model = own[number].pod_class if number in own else plain
        name = f"{(workload.alias or workload.key).name}-{number}"
        labels = {**model.labels, POD_NAME: name, POD_INDEX: str(number)}
        named.append(PodGroup(replace(model, labels=labels), 1))
    return [PodGroup(plain, 0), *named]


def ordinals(workload: Workload) -> range:
    return range(workload.first_ordinal, workload.first_ordinal + workload.replicas)


def ordinal_of(name: str) -> int | None:
    """Of a StatefulSet's pod, or of one of its claims."""
    suffix = name.rpartition("-")[2]
    return int(suffix) if suffix.isdecimal() else None


def class_ordinal(pod_class: PodClass) -> int:
    """A StatefulSet pod's number, from its name or its claim. One with neither sorts last."""
    name = pod_class.labels.get("statefulset.kubernetes.io/pod-name")
    ordinal = ordinal_of(name or "".join(pod_class.claims[-1:]))
    return 2**31 if ordinal is None else ordinal
