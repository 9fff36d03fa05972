"""Checking `-n` where it chooses what is judged, since nothing at all would otherwise pass."""

import difflib

from kuberoom.errors import InputError
from kuberoom.load.inputs import Cluster
from kuberoom.model.cluster import Snapshot


def context_namespace(cluster: Cluster) -> str | None:
    """The namespace that kubectl would use on a live cluster, unless it is default."""
    if not cluster.is_live:
        return None
    from kuberoom.clients.kubernetes.kubeconfig import find_target

    name = find_target(cluster.kubeconfig, cluster.context).context.namespace
    return None if name in {"", "default"} else name


def require_namespace(snapshot: Snapshot, namespace: str | None) -> None:
    """With no list of namespaces in view, one exists if anything is in it."""
    coverage, policies = snapshot.coverage, snapshot.policies
    if not namespace or namespace == "default" or namespace in policies.namespace_labels:
        return
    known = {
        *policies.namespace_labels,
        *policies.limit_rules,
        *(quota.namespace for quota in policies.quotas),
        *(workload.key.namespace for workload in snapshot.workloads),
        *(pod.namespace for pod in snapshot.pods),
    }
    listed = coverage.of("namespaces") == "listed"
    # Without the pods there is no telling, and the verdict is unknown for that reason.
    if namespace in known or not (listed or coverage.pods_known):
        return
    cause = "the cluster has no such namespace" if listed else "nothing in the input is in it"
    nearest = difflib.get_close_matches(namespace, sorted(known), n=1)
    raise InputError(f"-n {namespace}: {cause}" + "".join(f"; did you mean {n}?" for n in nearest))
