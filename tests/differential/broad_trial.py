"""Install a broad release on the real control plane, and then play its one other scenario."""

import copy

from tests.differential import dead_nodes
from tests.differential.client import ApiError, address, path_of
from tests.differential.installs import Trial, is_rolled_out
from tests.differential.kubelet import SILENT_NODES, stage_of
from tests.differential.provisioner import check_provisioner
from tests.differential.random_clusters import OWNER
from tests.differential.random_releases import VERSION
from tests.support.kubelab import wait_for
from tests.support.objects import HOSTNAME, api_object

OF_CLUSTER = ("StorageClass", "CSINode", "CSIDriver", "PersistentVolume")
OF_NAMESPACE = ("ServiceAccount", "HorizontalPodAutoscaler", "CronJob", "CSIStorageCapacity")


class BroadTrial(Trial):
    """Nothing here asks kuberoom."""

    def run(self):
        install = self.install
        self._build()
        case = self._question("install", [*install.extras, *install.first])
        real = {"steady": self._install()}
        if install.correction and self._has_made_pods():
            case, real = self._question("upgrade", self._upgrade()), {}
            real["rollout"] = self._deploy(install.second)
        elif real["steady"] == "pass":
            case, real = self._after_install(case)
        self._clear()
        seen = {"evicted": {}, "evidence": self.evidence, "mostRetries": self.most_retries}
        return case | {"digest": install.digest, "real": real} | seen

    def _after_install(self, case):
        install, real = self.install, {"steady": "pass"}
        if install.dies:
            dead_nodes.silence(self.api, self.name, install.dies)
        if install.kind != "install":
            case = self._question(install.kind, self._upgrade() * (install.kind == "upgrade"))
        if install.dies:
            dead_nodes.evict(self.api, self.name, install.dies)
            if install.kind == "cluster" and self._settle(install.first) == "fail":
                return case, {"steady": "fail"}
        play = getattr(self, f"_{install.scenario.replace('-', '_')}")
        real[install.scenario] = play()
        if install.kind == "upgrade" and real["rollout"] == "fail":
            del real["steady"]  # the new version never came to rest
        return case, real

    def _upgrade(self):
        return [*self.install.extras, *self.install.second]

    def _extras(self, kind):
        return [item for item in self.install.extras if item["kind"] == kind]

    def _build(self):
        check_provisioner(self.api)
        nodes = self.install.site.nodes
        SILENT_NODES.update(n["metadata"]["name"] for n in nodes if n["spec"].get("taints"))
        super()._build()
        labels = {"metadata": {"labels": self.install.labels}}
        self.api.call("PATCH", path_of("Namespace", name=self.name), labels)

    def _is_prepared(self):
        volumes = self.api.list("PersistentVolume", query=self._own)
        quotas = self.api.list("ResourceQuota", self.name)
        return all(volume["status"]["phase"] == "Available" for volume in volumes) and all(
            "used" in quota["status"] for quota in quotas
        )

    @property
    def _own(self):
        return f"?labelSelector={OWNER}={self.name}"

    def _storage(self):
        return [
            *(item for kind in OF_CLUSTER for item in self.api.list(kind, query=self._own)),
            *(item for kind in OF_NAMESPACE for item in self.api.list(kind, self.name)),
        ]

    def _install(self):
        try:
            for item in self.install.extras:
                self.api.create(item)
        except ApiError as error:
            if "exceeded quota" not in str(error):
                raise
            self.evidence.append([str(error)])
            return "fail"
        for workload in self.install.first:
            self.api.apply(workload)
        for scaler in self._extras("HorizontalPodAutoscaler"):
            self._await_minimum(scaler)
        return self._settle(self.install.first)

    def _await_minimum(self, scaler):
        target, least = scaler["spec"]["scaleTargetRef"], scaler["spec"]["minReplicas"]
        path = path_of(target["kind"], self.name, target["name"])
        wait_for(
            f"{path} to be scaled", lambda: self.api.call("GET", path)["spec"]["replicas"] >= least
        )

    def _has_made_pods(self):
        """The correction is tried where the install got as far as making its pods."""
        found = {pod["metadata"]["labels"]["app"] for pod in self.api.list("Pod", self.name)}
        return found == {workload["metadata"]["name"] for workload in self.install.first}

    def _rollout(self):
        return self._deploy(self.install.second)

    def _autoscale(self):
        """With no metrics an autoscaler leaves alone any count within its range."""
        for scaler in self._extras("HorizontalPodAutoscaler"):
            target, most = scaler["spec"]["scaleTargetRef"], scaler["spec"]["maxReplicas"]
            path = path_of(target["kind"], self.name, target["name"])
            self.api.call("PATCH", path, {"spec": {"replicas": most}})
        return self._settle(self.install.first)

    def _jobs(self):
        jobs = []
        for item in self._extras("CronJob"):
            spec = copy.deepcopy(item["spec"]["jobTemplate"]["spec"])
            jobs.append(
                api_object("batch/v1", "Job", item["metadata"]["name"], self.name, spec=spec)
            )
            self.api.create(jobs[-1])
        return self._settle([*self.install.first, *jobs])

    def _node_loss(self):
        """Each node in turn. A StatefulSet's pods are deleted by force, as an operator would."""
        for host in self.install.site.values(HOSTNAME):
            if all(dead_nodes.owner_kind(pod) == "DaemonSet" for pod in self._pods_on(host)):
                continue
            before = {pod["metadata"]["uid"] for pod in self.api.list("Pod", self.name)}
            dead_nodes.silence(self.api, self.name, host)
            dead_nodes.evict(self.api, self.name, host, force=("StatefulSet",))
            if self._settle(self.install.first) == "fail":
                self.evidence[-1].append(f"without {host}")
                return "fail"
            self._put_back(host, before)
        return "pass"

    def _pods_on(self, host):
        return dead_nodes.pods_on(self.api, self.name, host)

    def _put_back(self, host, before):
        """The replacements are made again while all nodes are cordoned, and bound to this one."""
        self._cordon(True)
        for pod in self.api.list("Pod", self.name):
            meta = pod["metadata"]
            if meta["uid"] not in before or "deletionTimestamp" in meta:
                self.api.call("DELETE", f"{address(pod)}?gracePeriodSeconds=0", ignore=[404])
        dead_nodes.revive(self.api, self.name, host)

        def is_as_before():
            for pod in self._pods_on(""):
                binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": host}}
                self.api.call("POST", f"{address(pod)}/binding", binding, ignore=[404, 409])
            return self._is_up(self.install.first)

        wait_for(f"the pods of {host} to return", is_as_before)
        self._cordon(False)

    def _cordon(self, closed):
        for item in self.install.site.nodes:
            self.api.call("PATCH", address(item), {"spec": {"unschedulable": closed}})

    def _is_up(self, workloads):
        """Pods tell, as a status can lag. A DaemonSet need only be done on the nodes that live."""
        check_provisioner(self.api)
        if self.activities[0].has("starting", "stopping"):
            return False
        pods = [pod for pod in self.api.list("Pod", self.name) if stage_of(pod) == "settled"]
        return all(self._has_its_pods(self.api.call("GET", address(w)), pods) for w in workloads)

    def _has_its_pods(self, workload, pods):
        spec, name = workload["spec"], workload["metadata"]["name"]
        version = spec["template"]["metadata"].get("annotations", {}).get(VERSION)
        running = sum(
            pod["metadata"]["name"].startswith(f"{name}-")
            and pod["metadata"].get("annotations", {}).get(VERSION) == version
            for pod in pods
        )
        if workload["kind"] == "DaemonSet":
            return running == len(set(self.install.site.values(HOSTNAME)) - SILENT_NODES)
        if workload["kind"] == "Job":
            return running == spec["parallelism"]
        return running == spec["replicas"] and is_rolled_out(workload)

    def _clear(self):
        for kind in ("HorizontalPodAutoscaler", "CronJob", "Job"):
            self.api.call("DELETE", path_of(kind, self.name))
        super()._clear()
        for kind in ("PersistentVolumeClaim", "CSIStorageCapacity"):
            self.api.call("DELETE", path_of(kind, self.name))
        for kind in OF_CLUSTER:
            self.api.call("DELETE", path_of(kind) + self._own)
