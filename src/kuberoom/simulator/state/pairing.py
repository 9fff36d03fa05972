"""Matching a release's workloads with those that the cluster already has."""

from collections.abc import Iterator

from msgspec.structs import replace

from kuberoom.kube.build.autoscalers import scaled_by, with_autoscalers
from kuberoom.kube.rules.pod_resources import with_injected
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.workload import Workload, WorkloadKey


def paired(
    snapshot: Snapshot, release: Release | None, namespace: str | None
) -> Iterator[tuple[Workload, Workload | None, bool]]:
    """Each workload as it will be, what the cluster has of it, and whether it is judged."""
    if release is None:
        for workload in snapshot.workloads:
            yield workload, workload, namespace in {None, workload.key.namespace}
        return
    installed: dict[WorkloadKey, Workload] = {w.alias: w for w in snapshot.workloads if w.alias}
    installed |= {workload.key: workload for workload in snapshot.workloads}
    replaced: set[Workload] = set()
    for workload in release.workloads:
        old = installed.get(workload.key) or installed.get(workload.alias or workload.key)
        if old is None or old in replaced:
            yield workload, None, True
        else:
            replaced.add(old)
            yield _upgrading(workload, old), old, True
    kept = [workload for workload in snapshot.workloads if workload not in replaced]
    for old, workload in zip(kept, with_autoscalers(kept, release.autoscalers), strict=True):
        # An autoscaler of the release may add pods to a workload that is not part of it.
        yield workload, old, workload.replicas > old.replicas


def _upgrading(new: Workload, old: Workload) -> Workload:
    """An upgrade keeps the autoscaler and its replicas, injected sidecars, and job history."""
    scaler = new.autoscaler or old.autoscaler
    if scaler and not (new.replicas_stated and new.autoscaler):
        new = scaled_by(new, scaler, (new if new.replicas_stated else old).replicas)
    batch = new.batch
    if batch and old.batch and not batch.durations:
        batch = replace(batch, durations=old.batch.durations)
    injected = (c for c in old.pod.containers if c.injected and not new.admitted_by_server)
    shape = with_injected(new.pod, injected)
    return replace(new, batch=batch, pod=shape)
