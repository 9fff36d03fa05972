"""Make the control plane try again now, and wait until it has.

Controllers and the scheduler back off, for minutes under a quota, and a busy machine slows them
too. So a silence proves nothing. Only an attempt that is known to have been made does.
"""

from itertools import count, product

from tests.differential.client import address
from tests.support.kubelab import wait_for
from tests.support.objects import api_object, controller, node, pod_spec

CONTROLLERS = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
NOWHERE = pod_spec(nodeSelector={"example.com/nowhere": "true"})


class Retries:
    """Nothing here changes what can be placed or admitted."""

    def __init__(self, api):
        self._api, self._marks, self._remade = api, count(1), set()
        # Every pod is refused here for a taint, so a new toleration puts it back in the queue.
        api.create(node("closed", taints=[{"key": "closed", "effect": "NoSchedule"}]))
        self._markers = [
            api.create(
                controller(kind, kind.lower(), NOWHERE, namespace="default")
                if kind == "DaemonSet"
                else controller(kind, kind.lower(), NOWHERE, namespace="default", replicas=0)
            )
            for kind in CONTROLLERS
        ]

    def everything(self, *namespaces):
        for namespace in namespaces:
            self.quotas(namespace)
        self._controllers(namespaces)
        for namespace in namespaces:
            self._scheduler(namespace)

    def quotas(self, namespace):
        """A quota's usage can lag for minutes, but is counted afresh when any limit changes."""
        for quota in self._api.list("ResourceQuota", namespace):
            hard = {"count/secrets": f"{next(self._marks)}001"}
            self._api.call("PATCH", address(quota), {"spec": {"hard": hard}})
            self._await(quota, lambda now, hard=hard: hard.items() <= now["status"]["hard"].items())

    def _controllers(self, namespaces):
        """Each has one queue, so once it has seen a later change, it has taken up ours."""
        mark = next(self._marks)
        for kind, namespace in product(CONTROLLERS[1:], namespaces):
            for item in self._api.list(kind, namespace):
                patch = {"metadata": {"annotations": {"example.com/retry": str(mark)}}}
                self._api.call("PATCH", address(item), patch, ignore=[404])
        patch = {"spec": {"minReadySeconds": mark % 500}}
        for marker in [self._api.call("PATCH", address(item), patch) for item in self._markers]:
            sent = marker["metadata"]["generation"]
            self._await(
                marker, lambda now, sent=sent: now["status"].get("observedGeneration", 0) >= sent
            )

    def _scheduler(self, namespace):
        """It writes a waiting pod's condition anew after each attempt."""
        extra = {"key": f"retry-{next(self._marks)}", "operator": "Exists"}
        waiting = self._api.list("Pod", namespace, "?fieldSelector=spec.nodeName=")
        # A daemon's pod is tried on one node only, and again only after an event that could help.
        # A new pod shows at least that the scheduler has caught up with those.
        daemons = [p for p in waiting if p["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet"]
        for pod in daemons:
            self._remake_if_overlooked(pod)
        # Nor does a toleration wake a pod that a claim stopped before any node was looked at.
        asleep = [pod for pod in waiting if pod in daemons or _is_stopped_by_claim(pod)]
        markers = [self._api.create(self._marker_pod())] if asleep else []
        for pod in (pod for pod in waiting if pod not in asleep):
            # With the version, a pod that was bound meanwhile is left alone.
            same = {"resourceVersion": pod["metadata"]["resourceVersion"]}
            erased = {"metadata": same, "status": {"conditions": None}}
            if self._api.call("PATCH", address(pod) + "/status", erased, ignore=[404, 409]):
                patch = {"spec": {"tolerations": [*pod["spec"]["tolerations"], extra]}}
                self._api.call("PATCH", address(pod), patch, ignore=[404, 422])
        for pod in (*waiting, *markers):
            self._await(pod, lambda now: now["status"].get("conditions"))
        for pod in markers:
            self._api.call("DELETE", address(pod))

    def _remake_if_overlooked(self, pod):
        """When a pod whose own anti-affinity kept this one out is gone, the scheduler takes minutes
        to try again. A new pod is tried at once. Only one is made, or nothing would stand still.
        """
        meta, conditions = pod["metadata"], pod["status"].get("conditions", [])
        place = repr((meta["ownerReferences"], meta["labels"], pod["spec"]["affinity"]))
        is_kept_out = any("existing pods anti-affinity" in c.get("message", "") for c in conditions)
        if is_kept_out and place not in self._remade:
            self._remade.add(place)
            self._api.call("DELETE", address(pod), ignore=[404])

    def _marker_pod(self):
        return api_object("v1", "Pod", f"marker-{next(self._marks)}", "default", spec=NOWHERE)

    def _await(self, item, is_done):
        def is_done_or_gone():
            now = self._api.call("GET", address(item), ignore=[404])
            return now is None or is_done(now)

        wait_for(f"the control plane to look at {address(item)}", is_done_or_gone)


def _is_stopped_by_claim(pod):
    said = "".join(c.get("message", "") for c in pod["status"].get("conditions", [])).lower()
    return "persistentvolumeclaim" in said and "taint" not in said
