"""A chart that renders differently as an upgrade, where the cluster does not have it yet."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.findings.repositories import LargerOnUpgrade
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.hooks import DELETED_ON_SUCCESS
from kuberoom.kube.build.pods import read_pods
from kuberoom.kube.build.workloads import read_workloads
from kuberoom.model.policies import Policies
from kuberoom.model.report import Finding
from kuberoom.model.workload import Hook, Workload

_WITH_THE_UPGRADE = Hook(("post-upgrade",), delete_policies=(DELETED_ON_SUCCESS,))


def with_upgrade(
    installed: Sequence[Workload], catalog: Catalog, policies: Policies
) -> tuple[list[Workload], list[Finding]]:
    """What only an upgrade creates must fit during one. Of what both create, the larger counts."""
    if not catalog.upgraded:
        return list(installed), []
    later = Catalog(catalog.upgraded, catalog.namespace)
    upgraded = read_workloads(later, read_pods(later), policies, installed=False)
    workloads, findings = {workload.key: workload for workload in installed}, []
    keys = {workload.key for workload in upgraded}
    # A name with a random part differs each time that it is rendered.
    renamed = {_shape(workload) for workload in installed if workload.key not in keys}
    for new in upgraded:
        if old := workloads.get(new.key):
            if _is_larger(new, old) or (new.hook and _runs(new) > _runs(old)):
                workloads[new.key] = new
                findings += [LargerOnUpgrade(str(new)).finding()] * new.resident
        elif _shape(new) not in renamed and (added := _on_upgrade(new)):
            workloads[new.key] = added
    return list(workloads.values()), findings


def _shape(workload: Workload) -> object:
    template = workload.origin and (workload.origin.path, workload.origin.template)
    return template, workload.key.kind, workload.hook, workload.replicas, workload.pod.sizing


def _runs(workload: Workload) -> bool:
    return bool(workload.hook and workload.hook.runs_at("upgrade"))


def _is_larger(new: Workload, old: Workload) -> bool:
    growth = new.pod.requests * new.replicas - old.pod.requests * old.replicas
    return new.replicas > old.replicas or bool(growth.positive())


def _on_upgrade(workload: Workload) -> Workload | None:
    if workload.behaviour == "cronjob":
        return workload
    hook = workload.hook or workload.created_by or _WITH_THE_UPGRADE
    phases = tuple(phase for phase in hook.phases if phase.endswith("upgrade"))
    return replace(workload, hook=replace(hook, phases=phases), created_by=None) if phases else None
