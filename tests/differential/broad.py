"""Broad installs: small releases with volumes, storage quotas, admission rules and dead nodes.

Each is installed, and then put through one more scenario. All the shares are assumed.
"""

import copy
import random
from dataclasses import dataclass, field

from tests.differential.broad_trial import BroadTrial
from tests.differential.dead_nodes import DEAD
from tests.differential.random_clusters import OWNER, REQUIRED, Site, pod_term
from tests.differential.random_priorities import draw
from tests.differential.random_releases import (
    Install,
    bare_workload,
    case_name,
    order_and_delays,
    restarted,
)
from tests.differential.random_rules import pod_of
from tests.differential.random_storage import add_storage
from tests.support.objects import HOSTNAME, ZONE, api_object, autoscaler, container, cron_job, node

SCENARIOS = {"rollout": 40, "autoscale": 20, "jobs": 15, "node-loss": 25}
CONTROLLERS = {"Deployment": 5, "StatefulSet": 4, "DaemonSet": 2}
MILLICORES, SIZES = 2000, (100, 300, 500, 700, 900)
NEW_YEAR = "0 0 1 1 *"
RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


@dataclass
class BroadInstall(Install):
    """`extras` are the release's other objects, and `labels` those of its namespace.

    The node that `dies` does so after the install. If `second` is a `correction`, it is applied
    though `first` is stuck.
    """

    scenario: str = "rollout"
    extras: list = field(default_factory=list)
    labels: dict = field(default_factory=dict)
    dies: str = ""
    correction: bool = False

    trial = BroadTrial


def broad_install(seed, number, repeat=0):
    rng = random.Random(f"broad {seed} {number}")
    site, scenario = Site(case_name(seed, f"b{number}", repeat)), draw(rng, SCENARIOS)
    kind = rng.choice(["install", "cluster", *["upgrade"] * (scenario == "rollout")])
    first = [_workload(rng, site, f"app{index}") for index in range(rng.choice([1, 2, 2]))]
    while scenario in {"autoscale", "node-loss"} and first[0]["kind"] == "DaemonSet":
        first[0] = _workload(rng, site, "app0")  # or nothing would scale, or move
    install = BroadInstall(site, [], first, [], kind, (), scenario)
    _add_nodes(rng, install)
    add_storage(rng, install)
    if scenario == "autoscale":
        _add_autoscalers(rng, install)
    if scenario == "jobs":
        install.extras += [_cron_job(rng, site, f"job{n}") for n in range(rng.randint(1, 2))]
    _add_admission(rng, install)
    install.second = restarted(first)
    if kind == "upgrade":
        _change(rng, install)
    install.delays = order_and_delays(rng, site, repeat, first, install.second)
    return install


def _add_nodes(rng, install):
    site, zones = install.site, "abc"[: rng.randint(1, 3)]
    count = rng.randint(2, 4)
    has_dead = rng.random() < {"rollout": 0.5, "node-loss": 0}.get(install.scenario, 0.2)
    dies_later = install.scenario == "rollout" and install.kind != "install"
    for index in range(count):
        name, is_dead = f"{site.name}-n{index}", has_dead and index == count - 1
        labels = {OWNER: site.name, ZONE: zones[index % len(zones)]}
        state = {"taints": DEAD["taints"], "status": DEAD["status"]}
        fields = state if is_dead and not dies_later else {}
        site.nodes.append(node(name, f"{MILLICORES}m", "8Gi", labels=labels, **fields))
        if is_dead and dies_later:
            install.dies = name


def _set_size(workload, millicores):
    pod_of(workload)["containers"][0]["resources"] = {"requests": {"cpu": f"{millicores}m"}}


def _workload(rng, site, name):
    kind = draw(rng, CONTROLLERS)
    workload = bare_workload(site, kind, name)
    spec, pod = workload["spec"], pod_of(workload)
    if kind == "DaemonSet":
        _set_size(workload, rng.choice(SIZES[:2]))
        pod["tolerations"] = [{"operator": "Exists"}] * (rng.random() < 0.5)
        surge, unavailable = rng.choice([(0, 1), (0, 1), (0, 2), (1, 0)])
        pace = {"maxSurge": surge, "maxUnavailable": unavailable}
        spec["updateStrategy"] = {"rollingUpdate": pace}
        return workload
    _set_size(workload, rng.choice(SIZES))
    spec["replicas"] = rng.randint(1, 3)
    if kind == "StatefulSet":
        spec["podManagementPolicy"] = rng.choice(["OrderedReady", "Parallel"])
    rule = draw(rng, {"none": 6, "apart": 1, "spread": 2})
    if rule == "apart":
        pod["affinity"] = {"podAntiAffinity": {REQUIRED: [pod_term(name, HOSTNAME)]}}
    if rule == "spread":
        policy = rng.choice(["Ignore", "Honor"])
        hard = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeTaintsPolicy": policy}
        pod["topologySpreadConstraints"] = [pod_term(name, ZONE) | hard]
    return workload


def _add_autoscalers(rng, install):
    for workload in (item for item in install.first if "replicas" in item["spec"]):
        least = workload["spec"]["replicas"] + (rng.random() < 0.3)
        bounds, name = (least, least + rng.randint(1, 4)), workload["metadata"]["name"]
        scaler = autoscaler(name, *bounds, kind=workload["kind"], namespace=install.site.name)
        install.extras.append(scaler)


def _cron_job(rng, site, name):
    """All have one schedule, so their runs do overlap."""
    size = f"{rng.choice((500, 900, 1500))}m"
    spec = {"containers": [container(size)], "nodeSelector": {OWNER: site.name}}
    runs = {"parallelism": rng.randint(1, 3)}
    return cron_job(name, spec, NEW_YEAR, namespace=site.name, job_fields=runs)


def _add_admission(rng, install):
    level = draw(rng, {"": 6, "baseline": 2, "restricted": 2})
    install.labels = {"pod-security.kubernetes.io/enforce": level} if level else {}
    jobs = (item["spec"]["jobTemplate"] for item in install.extras if item["kind"] == "CronJob")
    for number, pod in enumerate(map(pod_of, (*install.first, *jobs))):
        if rng.random() < (0.85 if level == "restricted" else 0.2):
            pod["containers"][0]["securityContext"] = copy.deepcopy(RESTRICTED)
        if rng.random() < 0.08:
            pod.setdefault("volumes", []).append({"name": "host", "hostPath": {"path": "/var"}})
        if rng.random() < 0.25:
            name = pod["serviceAccountName"] = f"account{number}"
            homes = rng.choices([install.extras, install.fixtures, []], [4, 4, 2])
            homes[0].append(api_object("v1", "ServiceAccount", name, install.site.name))


def _change(rng, install):
    for before, after in zip(install.first, install.second, strict=True):
        if before["kind"] == "StatefulSet" and not install.dies and rng.random() < 0.5:
            _set_size(before, MILLICORES + 1)
            install.correction = True
        elif before["kind"] != "DaemonSet" and rng.random() < 0.5:
            _set_size(after, rng.choice(SIZES))
