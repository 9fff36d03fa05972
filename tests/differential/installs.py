"""Install and upgrade random releases on the real control plane, and see how each ends."""

import time
from concurrent.futures import ThreadPoolExecutor, as_completed

from tests.differential.client import address, path_of
from tests.differential.kubelet import Kubelet, stage_of
from tests.differential.neighbours import Neighbours, lost_for_good
from tests.differential.random_clusters import OWNER, shared_classes
from tests.differential.random_releases import VERSION
from tests.differential.retries import CONTROLLERS, Retries
from tests.support.kubelab import wait_for

DUMPED = (*CONTROLLERS, "Pod", "ResourceQuota", "LimitRange", "PersistentVolumeClaim")
OF_NEIGHBOURS = ("Deployment", "ReplicaSet", "Pod", "PodDisruptionBudget")
AT_ONCE = 24
FRUITLESS_RETRIES = 3
SPARE_PODS = 30
# For each replica of the release: its own pods, and the neighbours' that it may displace.
PODS_PER_REPLICA = (3, 10)
NEVER_SETTLES = 900


class Installer:
    """Nothing here asks kuberoom."""

    def __init__(self, api, patience):
        self.api, self.patience = api, patience
        self.kubelet, self.retries = Kubelet(api), Retries(api)
        for item in shared_classes():
            api.create(item)

    def observe(self, installs):
        """Yield each case as it ends."""
        with ThreadPoolExecutor(AT_ONCE) as pool:
            trials = [
                pool.submit(getattr(each, "trial", Trial)(self, each).run) for each in installs
            ]
            try:
                yield from (trial.result() for trial in as_completed(trials))
            finally:
                pool.shutdown(cancel_futures=True)


class Trial:
    def __init__(self, installer, install):
        self.api, self.kubelet, self.retries = installer.api, installer.kubelet, installer.retries
        self.install, self.patience = install, installer.patience
        self.name = install.site.name
        self.namespaces = (self.name, install.site.neighbour)
        self.neighbours = Neighbours(self.api, install.site)
        self.activities = [self.kubelet.namespaces[name] for name in self.namespaces]
        for activity in self.activities:
            activity.delays = install.delays
        self.most_retries, self.most_pods, self.evidence = 0, [], []

    def run(self):
        """A release that cannot be installed is never upgraded, so it has no real `rollout`."""
        install = self.install
        self._build()
        case = self._question("install", install.first)
        real = {"steady": self._deploy(install.first)}
        evicted = {"install": self._evicted()}
        if real["steady"] == "pass":
            if install.kind != "install":
                case = self._question(install.kind, install.second * (install.kind == "upgrade"))
            earlier = set(map(id, evicted["install"]))  # a StatefulSet uses its pods' names again
            real["rollout"] = self._deploy(install.second)
            evicted["upgrade"] = [v for v in self._evicted() if id(v) not in earlier]
            if install.kind == "upgrade" and real["rollout"] == "fail":
                del real["steady"]  # the new version never came to rest
        self._clear()
        seen = {"evicted": evicted, "evidence": self.evidence, "mostRetries": self.most_retries}
        return case | {"digest": install.digest, "real": real} | seen

    def _evicted(self):
        return [victim for each in self.activities for victim in list(each.evicted.values())]

    def _build(self):
        site = self.install.site
        for namespace in self.namespaces:
            self.api.add_namespace(namespace, {OWNER: self.name})
        for item in site.nodes:
            self.api.create(item)
        self.neighbours.create()
        for item in self.install.fixtures:
            self.api.create(item)
        if self.install.fixtures:
            wait_for("volumes to bind and quotas to be counted", self._is_prepared)

    def _is_prepared(self):
        claims = self.api.list("PersistentVolumeClaim", self.name)
        quotas = self.api.list("ResourceQuota", self.name)
        return all(claim["status"]["phase"] == "Bound" for claim in claims) and all(
            "used" in quota["status"] for quota in quotas
        )

    def _question(self, kind, source):
        """The cluster as a user would dump it now, and the source to ask about."""
        wait_for(f"the neighbours of {self.name} to come to rest", self.neighbours.are_at_rest)
        self.retries.quotas(self.name)
        own = f"?labelSelector={OWNER}={self.name}"
        cluster = [
            *self.api.list("Node", query=own),
            *self.api.list("Namespace", query=own),
            *self.api.list("PriorityClass"),
            *self.api.list("RuntimeClass"),
            *(item for kind in OF_NEIGHBOURS for item in self.api.list(kind, self.namespaces[1])),
            *(item for kind in DUMPED for item in self.api.list(kind, self.name)),
            *self._storage(),
        ]
        return {"name": self.name, "kind": kind, "cluster": cluster, "source": source}

    def _storage(self):
        volumes = [item for item in self.install.fixtures if item["kind"] == "PersistentVolume"]
        return [self.api.call("GET", address(volume)) for volume in volumes]

    def _deploy(self, workloads):
        for workload in workloads:
            self.api.apply(workload)
            time.sleep(self.install.delays[2])
        return self._settle(workloads)

    def _settle(self, workloads):
        """It fails once several retries in a row, spread over `patience`, have changed nothing."""
        wanted = sum(
            item["spec"].get("replicas", len(self.install.site.nodes)) for item in workloads
        )
        self.most_pods = [
            len(activity.stages) + factor * wanted + SPARE_PODS
            for activity, factor in zip(self.activities, PODS_PER_REPLICA, strict=True)
        ]
        deadline, fruitless, before = time.monotonic() + NEVER_SETTLES, 0, None
        while time.monotonic() < deadline:
            self._await_lull(workloads, max(2, self.patience / (FRUITLESS_RETRIES + 1)))
            has_finished = self._has_finished(workloads)  # first, so that no victim is missed
            if lost := lost_for_good(self._evicted()):
                bare = [f"{victim['pod']} was evicted, and has no controller" for victim in lost]
                self.evidence.append([*bare, *self._complaints()])
                return "fail"
            if has_finished:
                self.most_retries = max(self.most_retries, fruitless)
                return "pass"
            if self._goes_in_circles():
                self.evidence.append(["pods were evicted and made again", *self._complaints()])
                return "fail"
            now = self._standstill()
            if now is None or now != before:
                self.most_retries = max(self.most_retries, fruitless)
                fruitless, before = 0, now
            if now is not None:
                if fruitless == FRUITLESS_RETRIES:
                    self.evidence.append(self._complaints())
                    return "fail"
                self.retries.everything(*self.namespaces)
                fruitless += 1
        raise RuntimeError(f"the pods of {self.name} never stopped changing")

    def _await_lull(self, workloads, seconds):
        """Until it has finished, or no pod has changed for so long."""
        started = time.monotonic()
        while time.monotonic() < max(started, *(a.changed for a in self.activities)) + seconds:
            self.kubelet.check()
            time.sleep(1)
            if self._has_finished(workloads) or self._goes_in_circles():
                return

    def _goes_in_circles(self):
        """A pod can preempt another for ever, if each replacement gets in its way again."""
        pairs = zip(self.activities, self.most_pods, strict=True)
        return any(len(activity.stages) > most for activity, most in pairs)

    def _standstill(self):
        """What would change if anything moved, or None while a pod is starting or stopping."""
        pods = (pod for name in self.namespaces for pod in self.api.list("Pod", name))
        stages = {pod["metadata"]["uid"]: stage_of(pod) for pod in pods}
        sets = self.api.list("ReplicaSet", self.name)
        sizes = {item["metadata"]["uid"]: item["spec"]["replicas"] for item in sets}
        return stages | sizes if {"starting", "stopping"}.isdisjoint(stages.values()) else None

    def _has_finished(self, workloads):
        """The release is checked twice, since a neighbour's new pod may evict one of its pods."""
        return self._is_up(workloads) and self.neighbours.are_running() and self._is_up(workloads)

    def _is_up(self, workloads):
        own, others = self.activities
        return (
            not own.has("waiting", "starting", "stopping")
            and not others.has("starting", "stopping")
            and all(is_rolled_out(self.api.call("GET", address(item))) for item in workloads)
        )

    def _complaints(self):
        """Where the pods are, and the control plane's own words on those that are missing."""
        lines = []
        for pod in (pod for name in self.namespaces for pod in self.api.list("Pod", name)):
            version = pod["metadata"].get("annotations", {}).get(VERSION, "1")
            conditions = pod["status"].get("conditions", [{}])
            place = pod["spec"].get("nodeName") or conditions[0].get("message")
            lines.append(f"{pod['metadata']['name']} (version {version}): {place}")
        events = self.api.list("Event", self.name, "?fieldSelector=reason=FailedCreate")
        return lines + [event["message"] for event in events[-3:]]

    def _clear(self):
        """So that the control plane has only the running trials to work on."""
        for namespace in self.namespaces:
            for kind in (*CONTROLLERS, "PodDisruptionBudget"):
                self.api.call("DELETE", path_of(kind, namespace))
            self.api.call("DELETE", path_of("Pod", namespace) + "?gracePeriodSeconds=0")
        self.api.call("DELETE", path_of("Node") + f"?labelSelector={OWNER}={self.name}")


def is_rolled_out(workload):
    """As `kubectl rollout status` decides it."""
    spec, status = workload["spec"], workload["status"]
    if workload["kind"] == "DaemonSet":
        wanted = status["desiredNumberScheduled"]
        counts, updated = ("numberAvailable",), status.get("updatedNumberScheduled", 0)
    else:
        wanted = spec["replicas"]
        counts, updated = ("replicas", "availableReplicas"), status.get("updatedReplicas", 0)
    held_back = spec.get("updateStrategy", {}).get("rollingUpdate", {}).get("partition", 0)
    return (
        status.get("observedGeneration") == workload["metadata"]["generation"]
        and updated >= wanted - held_back
        and all(status.get(name, 0) == wanted for name in counts)
    )
