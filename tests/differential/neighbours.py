"""The pods that were there before the release: bringing them up, and whether they survive it."""

from collections import Counter

from tests.differential.client import address
from tests.differential.kubelet import READY, stage_of
from tests.support.kubelab import wait_for
from tests.support.objects import api_object


class Neighbours:
    def __init__(self, api, site):
        self._api, self._site = api, site

    def create(self):
        """Each step waits, or a controller would make anew what it has not yet seen."""
        api, site = self._api, self._site
        for pod in site.pods:
            api.create(pod)
            status = pod["status"] | (READY if pod["status"]["phase"] == "Running" else {})
            api.call("PATCH", address(pod) + "/status", {"status": status})
        if not site.controllers:
            return
        self._await_pod_cache()
        for kind in ("ReplicaSet", "Deployment"):
            for item in [api.create(item) for item in site.controllers if item["kind"] == kind]:
                self._await(item, lambda status: status.get("observedGeneration"))
        for item in site.budgets:
            api.create(item)

    def _await_pod_cache(self):
        """The controllers share one cache of pods, and a budget's status counts what is in it."""
        namespace, spec = self._site.neighbour, {"selector": {}, "minAvailable": 0}
        budget = api_object("policy/v1", "PodDisruptionBudget", "all", namespace, spec=spec)
        wanted = sum(pod["metadata"]["namespace"] == namespace for pod in self._site.pods)
        self._await(self._api.create(budget), lambda status: status["expectedPods"] == wanted)
        self._api.call("DELETE", address(budget))

    def _await(self, item, is_done):
        wait_for(address(item), lambda: is_done(self._api.call("GET", address(item))["status"]))

    def are_at_rest(self):
        """Every replica exists and is running or has been refused, and budgets have caught up."""
        pods = self._api.list("Pod", self._site.neighbour)
        teams = Counter(_labels(pod).get("team") for pod in pods if stage_of(pod) == "settled")
        return (
            all(map(_is_at_rest, pods))
            and not missing_replicas(self._sets(), pods)
            and all(
                budget["status"].get("observedGeneration")
                and budget["status"]["currentHealthy"] == teams[budget["metadata"]["name"]]
                for budget in self._api.list("PodDisruptionBudget", self._site.neighbour)
            )
        )

    def are_running(self):
        """Every replica of priority 0 or more. Pods tell, as a controller's status can lag."""
        pods = self._api.list("Pod", self._site.neighbour)
        running = [pod for pod in pods if stage_of(pod) == "settled"]
        return missing_replicas(self._sets(), running) <= {"placeholder"}

    def _sets(self):
        return [item for item in self._site.controllers if item["kind"] == "ReplicaSet"]


def missing_replicas(sets, pods):
    """The neighbours that have too few of these pods."""
    found = Counter(_labels(pod).get("neighbour") for pod in pods)
    wanted = Counter({_labels(item)["neighbour"]: item["spec"]["replicas"] for item in sets})
    return set(wanted - found)


def lost_for_good(evicted):
    """The victims that matter and that nothing will make again."""
    return [victim for victim in evicted if victim["priority"] >= 0 and not victim["controller"]]


def _labels(item):
    return item["metadata"].get("labels", {})


def _is_at_rest(pod):
    if stage_of(pod) == "waiting":
        return pod["status"].get("conditions") and "nominatedNodeName" not in pod["status"]
    return stage_of(pod) == "settled"
