"""What kubectl or the API server would refuse does not pass."""

import json

import pytest

from kuberoom.formats.decoding import convert
from kuberoom.formats.snapshot import encode_snapshot
from kuberoom.kube.build.listing import Listing
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Identity
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    api_object,
    autoscaler,
    container,
    controller,
    cron_job,
    deployment,
    limit_range,
    node,
    pod_spec,
    quota,
    save,
    sidecar,
)

SPEC = pod_spec("1", "1Gi")
WEB = deployment("web", SPEC)
CPU = {"cpu": "1"}


def with_container(**fields):
    return deployment("web", {"containers": [container("1", "1Gi") | fields]})


def with_selector(selector):
    return {**WEB, "spec": {**WEB["spec"], "selector": selector}}


REFUSED = {
    "a letter short": (deployment("web", SPEC, replica=3), "did you mean `replicas`?"),
    "a capital": (deployment("web", SPEC | {"NodeSelector": {"a": "b"}}), "`nodeSelector`?"),
    "one level up": (
        with_container(requests=CPU),
        "[app]: unknown field `requests`; it belongs in `resources`",
    ),
    "misspelt and misplaced": (with_container(limit=CPU), "`limits` in `resources`"),
    "an amount with no side": (with_container(resources=CPU), "`requests` or `limits`"),
    "two levels up": (deployment("web", SPEC, tolerations=[{}]), "in `template.spec`"),
    "one level down": (with_container(nodeSelector={"a": "b"}), "in `spec.template.spec`"),
    "at the top": (WEB | {"replicas": 3}, "in `spec`"),
    "another kind's field": (
        controller("StatefulSet", "db", SPEC, strategy={"type": "OnDelete"}),
        "`updateStrategy`?",
    ),
    "in a CronJob": (cron_job("a", SPEC, "@daily", parallelism=9), "in `jobTemplate.spec`"),
    "in an autoscaler": (autoscaler("web", 1, 3, minReplica=2), "`minReplicas`?"),
    "in a quota": (quota({"request.cpu": "1"}), "did you mean `requests.cpu`?"),
    "in a LimitRange": (limit_range({"max": {"memroy": "1Gi"}}), "did you mean `memory`?"),
    "a sidecar's policy": (
        deployment("web", SPEC | {"initContainers": [sidecar() | {"restartPolicy": "always"}]}),
        "'always' is not one of Always",
    ),
    "a Job's policy": (deployment("web", SPEC | {"restartPolicy": "Never"}), "not one of Always"),
    "an effect": (
        deployment("web", SPEC | {"tolerations": [{"key": "a", "effect": "noschedule"}]}),
        "tolerations[0].effect",
    ),
    "a scope": (quota(CPU, scopes=["Besteffort"]), "'Besteffort' is not one of"),
    "a mapping for a list": (with_container(env={"A": "b"}), "env: it must be a list"),
    "a selector": (with_selector({"matchLabels": {"app": "wbe"}}), "does not match"),
    "a selector's expression": (
        with_selector({"matchExpressions": [{"key": "tier", "operator": "Exists"}]}),
        "does not match",
    ),
    "a plain selector": (
        with_selector({"app": "wbe"}) | {"apiVersion": "v1", "kind": "ReplicationController"},
        "does not match",
    ),
    "a kind": (WEB | {"kind": "deployment"}, "did you mean `Deployment`?"),
    "a group": (WEB | {"apiVersion": "app/v1"}, "write apps/v1"),
    "no group": (WEB | {"apiVersion": "v1"}, "write apps/v1"),
}
UNKNOWN = {
    "a probe": (with_container(livenesProbe={"exec": {"command": ["true"]}}), "invalid-field"),
    "a pod's setting": (
        with_container(securityContext={"sysctl": []}, dnsPolicy="None"),
        "invalid-field",
    ),
    "an old Deployment": (WEB | {"apiVersion": "apps/v1beta2"}, "removed-api"),
    "an old Ingress": (api_object("networking.k8s.io/v1beta1", "Ingress", "a"), "removed-api"),
}
ACCEPTED = {
    "plain": WEB,
    "empty values": with_container(imagePullPolicy="", env=None, securityContext={}),
    "a quota": quota({"count/jobs.batch": "1", "requests.hugepages-2Mi": "2Mi", "services": "1"}),
    "a first autoscaler": autoscaler("web", 1, 3, targetCPUUtilizationPercentage=50)
    | {"apiVersion": "autoscaling/v1"},
}


def fit(item, *cluster):
    where = ("--cluster", *cluster) if cluster else ("--node", "cpu=4,memory=16Gi")
    return kuberoom_json("fit", save("s.json", item), *where, "--scenario", "steady")


@pytest.mark.parametrize(("item", "cause"), REFUSED.values(), ids=list(REFUSED))
def test_what_could_change_a_figure_is_refused(item, cause):
    fit(item).assert_refused("s.json:1: ", cause)


@pytest.mark.parametrize(("item", "code"), UNKNOWN.values(), ids=list(UNKNOWN))
def test_what_else_a_server_refuses_is_unknown(item, code):
    run = fit(item)
    assert (run.code, code in run.codes) == (3, True)


@pytest.mark.parametrize("item", ACCEPTED.values(), ids=list(ACCEPTED))
def test_what_is_valid_passes(item):
    assert fit(item).code == 0


@pytest.mark.cluster
def test_a_real_server_agrees(control_plane):
    def stored(item):
        command = "create", "--dry-run=server", "-f-", "-o=json"
        return control_plane.kubectl(*command, input=json.dumps(item), check=False).stdout

    taken = {
        name: text for name, (item, _) in (REFUSED | UNKNOWN).items() if (text := stored(item))
    }
    # Kubernetes 1.34 drops this one value in silence, so the sidecar would never let the pod start.
    assert '"always"' not in taken.pop("a sidecar's policy", "")
    assert list(taken) == []
    assert [name for name, item in ACCEPTED.items() if not stored(item)] == []


@pytest.mark.parametrize(("server", "verdict"), [("v1.34.3", "unknown"), ("v1.40.0", "pass")])
def test_a_newer_field_is_a_warning_unless_the_server_is_no_newer(server, verdict, tmp_path):
    newer = deployment("web", SPEC | {"hostnameTemplate": "a"})
    run = fit(newer)
    assert (run.code, run.finding("unknown-field")["severity"]) == (0, "warning")
    listing = Listing([convert(node("a"), schema.Node)], identity=Identity(version=server))
    (tmp_path / "c.json.gz").write_bytes(encode_snapshot(listing))
    assert fit(newer, "c.json.gz").json["verdict"] == verdict


@pytest.mark.parametrize(("version", "removed"), [("v1.24.9", False), ("v1.25.0-eks-1", True)])
def test_an_old_cluster_still_serves_an_old_version(version, removed):
    old = cron_job("a", SPEC, "@daily") | {"apiVersion": "batch/v1beta1"}
    dump = save("c.json", node("a", status={"nodeInfo": {"kubeletVersion": version}}))
    assert ("removed-api" in fit(old, dump).codes) == removed


def test_a_fault_deep_in_a_long_list_is_found_but_a_dump_is_not_checked():
    padding = {"annotations": {"note": "x" * 2000}}
    items = [deployment(f"d{n}", SPEC, metadata=padding, replicas=0) for n in range(800)]
    items[500]["spec"]["replica"] = 3
    save("all.json", node("a"), *items)
    kuberoom("footprint", "all.json").assert_refused("Deployment/d500", "`replica`")
    assert kuberoom("nodes", "--cluster", "all.json").code == 0
