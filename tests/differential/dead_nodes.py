"""A stand-in for the node controller, without its minutes of waiting."""

from tests.differential.client import address, path_of
from tests.differential.kubelet import READY, SILENT_NODES

DEAD = {
    "taints": [
        {"key": "node.kubernetes.io/unreachable", "effect": effect}
        for effect in ("NoSchedule", "NoExecute")
    ],
    "status": {"conditions": [{"type": "Ready", "status": "Unknown"}]},
}
ALIVE = {"taints": None, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
UNREADY = {"conditions": [{"type": "Ready", "status": "False"}]}


def owner_kind(pod):
    return pod["metadata"]["ownerReferences"][0]["kind"]


def pods_on(api, namespace, node):
    return api.list("Pod", namespace, f"?fieldSelector=spec.nodeName={node}")


def silence(api, namespace, node):
    """The node stays listed. Its pods turn unready, and never finish stopping."""
    SILENT_NODES.add(node)
    _set_state(api, namespace, node, DEAD, UNREADY)


def revive(api, namespace, node):
    SILENT_NODES.discard(node)
    _set_state(api, namespace, node, ALIVE, READY)


def evict(api, namespace, node, force=()):
    """As when their tolerations run out. The pods of the kinds in `force` are gone at once."""
    for pod in pods_on(api, namespace, node):
        if owner_kind(pod) != "DaemonSet":
            at_once = "?gracePeriodSeconds=0" * (owner_kind(pod) in force)
            api.call("DELETE", address(pod) + at_once, ignore=[404])


def _set_state(api, namespace, node, state, of_pods):
    path = path_of("Node", name=node)
    api.call("PATCH", f"{path}/status", {"status": state["status"]})
    api.call("PATCH", path, {"spec": {"taints": state["taints"]}})
    for pod in pods_on(api, namespace, node):
        api.call("PATCH", f"{address(pod)}/status", {"status": of_pods}, ignore=[404])
