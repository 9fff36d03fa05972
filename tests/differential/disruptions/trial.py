"""Drain nodes or fail a zone on the real control plane. Nothing here asks kuberoom."""

import time
from collections import Counter

from tests.differential.client import ApiError, address, path_of
from tests.differential.dead_nodes import DEAD, UNREADY
from tests.differential.kubelet import READY, SILENT_NODES, stage_of
from tests.differential.random_clusters import OWNER
from tests.support.kubelab import wait_for
from tests.support.objects import ZONE

DUMPED = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Pod", "PodDisruptionBudget")
FRUITLESS_RETRIES = 3
LULL = 2
NEVER_SETTLES = 900


class Trial:
    def __init__(self, api, kubelet, retries, draw):
        self.api, self.kubelet, self.retries, self.draw = api, kubelet, retries, draw
        self.name, self.rng = draw.site.name, draw.rng
        self.own_nodes = f"?labelSelector={OWNER}={self.name}"
        self.replicas = {
            item["metadata"]["name"]: item["spec"]["replicas"]
            for item in draw.workloads
            if item["kind"] != "DaemonSet"
        }
        self.to_evict, self.replies, self.most_retries = [], {}, 0

    def run(self):
        self._install()
        case = {"name": self.name, "scenario": self.draw.scenario, "cluster": self._dump()}
        case |= self._drain() if self.draw.scenario == "drain" else self._fail_zone()
        case |= {"evidence": self._evidence(), "mostRetries": self.most_retries}
        self._clear()
        return case

    def _pods(self):
        return self.api.list("Pod", self.name)

    def _install(self):
        """A workload that does not fit is scaled down until it does."""
        api, site = self.api, self.draw.site
        api.add_namespace(self.name)
        for item in (*site.nodes, *self.draw.volumes):
            api.create(item)
        for pod in site.pods:
            api.call("PATCH", f"{address(api.create(pod))}/status", {"status": READY})
        claims = "PersistentVolumeClaim", self.name
        wait_for("volumes", lambda: all(c["status"]["phase"] == "Bound" for c in api.list(*claims)))
        for item in self.draw.workloads:
            api.create(item)
            if item["kind"] == "DaemonSet":
                count = len(site.nodes)
                self._await("the daemons", lambda n=count: _running(self._pods())["agent"] == n)
        self._await("the workloads", self._is_installed)
        replicas = [p for p in self._pods() if _owner(p) == "ReplicaSet"]
        if site.budgets and replicas and self.rng.random() < 0.25:
            api.call("PATCH", f"{address(self.rng.choice(replicas))}/status", {"status": UNREADY})
        for budget in site.budgets:
            api.create(budget)
        self._await("the budgets", self._budgets_are_current)

    def _await(self, what, is_done):
        deadline = time.monotonic() + NEVER_SETTLES
        while not is_done():
            self.kubelet.check()
            if time.monotonic() > deadline:
                raise RuntimeError(f"{self.name} waited in vain for {what}")
            time.sleep(1)

    def _is_installed(self):
        pods = self._pods()
        stages = {stage_of(pod) for pod in pods}
        if stages & {"starting", "stopping"}:
            return False
        made = Counter(_app(pod) for pod in pods if _owner(pod))
        refused = {
            _app(p) for p in pods if stage_of(p) == "waiting" and p["status"].get("conditions")
        }
        for item in self.draw.workloads:
            name = item["metadata"]["name"]
            if name in refused and name in self.replicas and made[name] <= self.replicas[name]:
                self.replicas[name] = made[name] - 1
                self.api.call("PATCH", address(item), {"spec": {"replicas": self.replicas[name]}})
        return "waiting" not in stages and all(made[n] == r for n, r in self.replicas.items())

    def _budgets_are_current(self):
        """Whether the disruption controller has seen the pods as they are."""
        if not self.draw.site.budgets:
            return True
        ready = Counter(_app(pod) for pod in self._pods() if _is_ready(pod))
        for budget in self.api.list("PodDisruptionBudget", self.name):
            status, name = budget["status"], budget["metadata"]["name"]
            reasons = {condition["reason"] for condition in status.get("conditions", [])}
            healthy = ready.total() if name == "all" else ready[name]
            is_counted = reasons and status["currentHealthy"] == healthy
            if not (is_counted or "SyncFailed" in reasons):
                return False
        return True

    def _dump(self):
        return [
            *self.api.list("Node", query=self.own_nodes),
            *(item for kind in DUMPED for item in self.api.list(kind, self.name)),
            *(self.api.call("GET", address(item)) for item in self.draw.volumes),
        ]

    def _drain(self):
        """As kubectl does: cordon, list the pods once, and ask again after a refusal."""
        pods = [pod for pod in self._pods() if _owner(pod) != "DaemonSet"]
        used = sorted({pod["spec"]["nodeName"] for pod in pods})
        nodes = self.rng.sample(used, min(len(used), self.rng.choice([1, 1, 1, 2])))
        for name in nodes:
            self.api.call("PATCH", path_of("Node", name=name), {"spec": {"unschedulable": True}})
        self._await("the cordon", lambda: self._are_tainted(nodes))
        self.to_evict = [pod for pod in pods if pod["spec"]["nodeName"] in nodes]
        if self._settles(self.replicas):
            return {"nodes": nodes, "real": "pass", "how": "drained"}
        is_waiting = any(stage_of(pod) == "waiting" for pod in self._pods())
        how = "left pods Pending"
        if self.to_evict:
            how = "refused, with pods Pending" if is_waiting else "refused"
        return {"nodes": nodes, "real": "fail", "how": how}

    def _are_tainted(self, names):
        nodes = self.api.list("Node", query=self.own_nodes)
        return all(n["spec"].get("taints") for n in nodes if n["metadata"]["name"] in names)

    def _ask_for_evictions(self):
        for pod in list(self.to_evict):
            meta = pod["metadata"]
            eviction = {
                "apiVersion": "policy/v1",
                "kind": "Eviction",
                "metadata": {"name": meta["name"], "namespace": self.name},
                "deleteOptions": {"preconditions": {"uid": meta["uid"]}},
            }
            try:
                self.api.call("POST", f"{address(pod)}/eviction", eviction)
            except ApiError as error:
                self.replies[meta["name"]] = str(error)
            else:
                self.replies[meta["name"]] = "evicted"
                self.to_evict.remove(pod)

    def _fail_zone(self):
        """The real node controller taints the nodes, and their pods are deleted for that."""
        api, site = self.api, self.draw.site
        zone = self.rng.choice(site.values(ZONE))
        nodes = [n["metadata"]["name"] for n in site.nodes if n["metadata"]["labels"][ZONE] == zone]
        SILENT_NODES.update(nodes)
        for name in nodes:
            api.call("PATCH", f"{path_of('Node', name=name)}/status", {"status": DEAD["status"]})

        def lost():
            found = (pod for pod in self._pods() if pod["spec"].get("nodeName") in nodes)
            return [pod for pod in found if _owner(pod) != "DaemonSet"]

        self._await("the taints", lambda: self._are_tainted(nodes))
        self._await("the evictions", lambda: all(map(_is_deleted, lost())))
        kinds = {item["metadata"]["name"]: item["kind"] for item in self.draw.workloads}
        moving = {n: count for n, count in self.replicas.items() if kinds[n] == "Deployment"}
        if not self._settles(moving):
            return {"zone": zone, "real": "fail", "how": "Pending while the nodes were listed"}
        waited = any(_owner(pod) == "StatefulSet" for pod in lost())
        for name in nodes:
            api.call("DELETE", path_of("Node", name=name))
        for pod in lost():  # as the pod garbage collector does, after most of a minute
            same = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
            api.call("DELETE", address(pod), same, ignore=[404, 409])
        if not self._settles(self.replicas):
            return {"zone": zone, "real": "fail", "how": "Pending after they were deleted"}
        how = "recovered once they were deleted" if waited else "recovered by itself"
        return {"zone": zone, "real": "pass", "how": how}

    def _settles(self, replicas):
        """It fails once several retries in a row, by every component, have changed nothing."""
        deadline, fruitless, before = time.monotonic() + NEVER_SETTLES, 0, None
        while time.monotonic() < deadline:
            self.kubelet.check()
            is_current = bool(self.to_evict) and self._budgets_are_current()
            self._ask_for_evictions()
            pods = self._pods()
            running = _running(pods)
            if not self.to_evict and all(running[name] >= n for name, n in replicas.items()):
                self.most_retries = max(self.most_retries, fruitless)
                return True
            now = {pod["metadata"]["uid"]: stage_of(pod) for pod in pods}
            is_moving = not {"starting", "stopping"}.isdisjoint(now.values())
            if is_moving or now != before or (self.to_evict and not is_current):
                self.most_retries = max(self.most_retries, fruitless)
                fruitless, before = 0, now
                time.sleep(1)
            elif fruitless == FRUITLESS_RETRIES:
                return False
            else:
                self.retries.everything(self.name)
                fruitless += 1
                time.sleep(LULL)
        raise RuntimeError(f"the pods of {self.name} never stopped changing")

    def _evidence(self):
        lines = [f"{name}: {reply}" for name, reply in self.replies.items()]
        for pod in self._pods():
            conditions = pod["status"].get("conditions") or [{}]
            place = pod["spec"].get("nodeName") or conditions[0].get("message")
            lines.append(f"{pod['metadata']['name']} ({stage_of(pod)}): {place}")
        return lines

    def _clear(self):
        for kind in (*DUMPED[:4], "PodDisruptionBudget"):
            self.api.call("DELETE", path_of(kind, self.name))
        self.api.call("DELETE", path_of("Pod", self.name) + "?gracePeriodSeconds=0")
        self.api.call("DELETE", path_of("Node") + self.own_nodes)


def _app(pod):
    return pod["metadata"]["labels"]["app"]


def _owner(pod):
    return next((owner["kind"] for owner in pod["metadata"].get("ownerReferences", [])), None)


def _is_deleted(pod):
    return "deletionTimestamp" in pod["metadata"]


def _is_ready(pod):
    conditions = pod["status"].get("conditions", [])
    is_ready = any((c["type"], c["status"]) == ("Ready", "True") for c in conditions)
    return is_ready and not _is_deleted(pod)


def _running(pods):
    """By workload, its pods that have started on a node that answers."""
    return Counter(_app(pod) for pod in pods if _owner(pod) and stage_of(pod) == "settled")
