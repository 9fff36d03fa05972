"""Which requests a question makes, and what a refusal leaves unknown."""

import pytest
import yaml

from kuberoom.formats.settings import Settings
from kuberoom.kube.build.listing import EVERYTHING, WITH_KUBELETS, Scope
from kuberoom.kube.schema import objects as schema
from kuberoom.load.cluster import load_cluster
from kuberoom.load.inputs import Cluster
from kuberoom.model.cluster import SCENARIOS
from tests.support.apiserver import forbidding, serving, write_kubeconfig
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    api_object,
    autoscaler,
    deployment,
    node,
    owned_by,
    pod,
    pod_spec,
    quota,
    save,
)
from tests.support.paths import ROOT

DEPLOY = ROOT / "deploy"


@pytest.fixture
def api(monkeypatch):
    objects = [node("a")]
    for namespace, cpu in {"shop": "1", "bank": "2"}.items():
        objects += [
            pod("p", pod_spec(cpu, "1Mi"), node="a", namespace=namespace),
            deployment("web", pod_spec("100m", "1Mi"), namespace=namespace),
            quota({"pods": "9"}, namespace=namespace),
        ]
    with serving(*objects) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def load(namespace=None, scope=EVERYTHING):
    return load_cluster(Cluster(), namespace, settings=Settings(), scope=scope)


def gaps(snapshot):
    return {gap.finding.subject: gap.scenarios for gap in snapshot.unknowns}


def booted(name, boot):
    return node(name, status={"nodeInfo": {"bootID": boot}})


def test_the_role_grants_exactly_the_lists_that_are_made(api):
    rules = yaml.safe_load((DEPLOY / "reader.yaml").read_text())["rules"]
    granted = {(*r["apiGroups"], name, *r["verbs"]) for r in rules for name in r["resources"]}

    assert load().unknowns == ()

    (by_name,) = (rule for rule in rules if "resourceNames" in rule)
    (status,) = (request for request in api.requests if "/configmaps" in request.path)
    assert [status.resource] == by_name["resourceNames"]
    granted.remove(("", "configmaps", "get"))
    # Kubernetes lets every user read the first three.
    lists = [r for r in api.requests if r.path not in {"/version", "/api", "/apis", status.path}]
    groups = [r.path.split("/")[2] if r.path.startswith("/apis/") else "" for r in lists]
    assert {(g, r.resource, "list") for g, r in zip(groups, lists, strict=True)} == granted
    assert {request.method for request in api.requests} == {"GET"}


@pytest.mark.parametrize(
    "names",
    ["Pod pods", "StorageClass storageclasses", "CSIStorageCapacity csistoragecapacities"],
)
def test_a_kind_is_listed_under_its_plural(names):
    kind, plural = names.split()

    assert schema.resource_name(kind) == plural


def test_nodes_lists_only_nodes_and_pods(api):
    assert kuberoom("nodes").code == 0
    assert sorted(r.resource for r in api.requests if "limit" in r.query) == ["nodes", "pods"]


def test_a_namespace_narrows_everything_but_pods_and_their_budgets(api):
    snapshot = load("shop")

    assert len(snapshot.pods) == 2
    assert [quota.namespace for quota in snapshot.policies.quotas] == ["shop"]
    assert (snapshot.coverage.refused, snapshot.unknowns) == (frozenset(), ())
    whole = {r.resource for r in api.requests if not r.namespace} - {"version", "api", "apis"}
    global_kinds = {name for name, kind in schema.RESOURCES.items() if not kind.namespaced}
    assert whole == {"pods", "poddisruptionbudgets", "csistoragecapacities"} | global_kinds


def test_further_namespaces_can_be_added(api):
    snapshot = load("shop", Scope(namespaces=("bank",)))

    assert [quota.namespace for quota in snapshot.policies.quotas] == ["bank", "shop"]


def test_a_namespace_cannot_steer_the_request(api):
    kuberoom("snapshot", "out", "-n", "shop/secrets?").assert_refused("not the name of a namespace")

    assert api.requests == []


def test_an_older_version_of_a_kind_is_found(api):
    api.objects.append(autoscaler("web", 1, 7, namespace="shop") | {"apiVersion": "autoscaling/v1"})

    assert [w.autoscaler.maximum for w in load().workloads if w.autoscaler] == [7]


def test_no_right_to_list_nodes(api):
    api.fault = forbidding("nodes")
    release = save("app.json", deployment("new", pod_spec("250m", "1Mi"), replicas=3))

    nodes = kuberoom_json("nodes")
    footprint = kuberoom_json("footprint", release, "--context", "test")
    fit = kuberoom_json("fit", release)

    assert (nodes.code, nodes.json["total"]["free"]["cpu"]) == (3, None)
    assert footprint.json["scenarios"]["steady"]["cpu"] == 750
    assert (fit.code, fit.json["scenarios"]["steady"]["verdict"]) == (3, "unknown")
    rule = '{apiGroups: [""], resources: ["nodes"], verbs: ["list"]}'
    assert all(rule in run.finding("forbidden")["remedy"] for run in (nodes, fit))


def test_the_gravest_refusals_are_the_ones_shown(api):
    api.fault = lambda request: request.refuse(403)

    shown = kuberoom("fit").out

    assert 'resources: ["nodes"]' in shown
    assert 'resources: ["pods"]' in shown


@pytest.mark.parametrize(
    ("installed", "replicas", "verdict"),
    [(True, 3, "unknown"), (True, 5, "fail"), (False, 3, "fail")],
    ids=["its own pods may be what is used", "over the whole quota", "others use it"],
)
def test_unseen_pods_are_not_charged_to_a_quota_twice(api, installed, replicas, verdict):
    web = deployment("web", pod_spec("1"), namespace="default", replicas=replicas)
    used = {"status": {"used": {"requests.cpu": "3"}}}
    api.objects = [node("a", "16"), quota({"requests.cpu": "4"}, namespace="default") | used]
    api.objects += [web] * installed
    api.fault = forbidding("pods")

    assert kuberoom_json("fit", save("web.json", web)).json["verdict"] == verdict


def test_without_pods_the_envelope_is_not_the_whole_node(api):
    api.fault = forbidding("pods")

    run = kuberoom_json("envelope")

    assert (run.code, run.json["envelope"]) == (3, {"cpu": None, "memory": None})
    assert "already requested, at least" in kuberoom("envelope").out


def test_pods_of_one_namespace_are_never_taken_for_all(api):
    api.fault = forbidding("pods", allowed_in="shop")

    run = kuberoom_json("nodes", "-n", "shop")

    assert run.code == 3
    assert run.json["nodes"][0]["allocatable"]["cpu"] == 4000
    assert run.json["nodes"][0]["free"]["cpu"] is None
    assert "outside shop" in run.finding("forbidden")["message"]
    assert [found.namespace for found in load("shop").pods] == ["shop"]


def test_a_tenant_falls_back_to_the_namespace_of_the_context(api):
    write_kubeconfig("kubeconfig", {"x": ({"server": api.url}, {})}, "x", namespace="bank")
    api.fault = forbidding("resourcequotas", allowed_in="bank")

    assert [quota.namespace for quota in load().policies.quotas] == ["bank"]
    assert gaps(load()) == {"resourcequotas": SCENARIOS}
    assert gaps(load("bank")) == {}


def claim(**spec):
    return api_object("v1", "PersistentVolumeClaim", "data", "shop", spec=spec)


PINNED = {"nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchFields": []}]}}}
APART = {"topologyKey": "zone", "namespaceSelector": {"matchLabels": {"tier": "gold"}}}
AVOIDS = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [APART]}}
KEDA_HPA = autoscaler("web", 1, 7, namespace="shop")
KEDA_HPA["metadata"] |= owned_by("ScaledObject", "web")
BY_PRIORITY = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "Exists"}]}
ONLY_IF_USED = {
    "persistentvolumes": (claim(volumeName="disk"), SCENARIOS),
    "persistentvolumeclaims": (api_object("v1", "PersistentVolume", "v", spec=PINNED), SCENARIOS),
    "namespaces": (deployment("shy", pod_spec(affinity=AVOIDS)), SCENARIOS),
    "runtimeclasses": (deployment("vm", pod_spec(runtimeClassName="kata")), SCENARIOS),
    "priorityclasses": (quota({"pods": "1"}, scopeSelector=BY_PRIORITY), SCENARIOS),
    "replicasets": (pod("bare", pod_spec(), **owned_by("ReplicaSet", "bare")), SCENARIOS),
    "scaledobjects": (KEDA_HPA, ("autoscale",)),
}


@pytest.mark.parametrize("resource", ONLY_IF_USED)
def test_a_refusal_is_a_gap_only_where_it_can_matter(api, resource):
    user, scenarios = ONLY_IF_USED[resource]
    api.fault = forbidding(resource)
    assert (load().coverage.refused, gaps(load())) == ({resource}, {})

    api.objects.append(user)
    assert gaps(load()) == {resource: scenarios}


def test_a_gap_covers_only_the_scenarios_that_it_can_change(api):
    api.fault = forbidding("cronjobs", "horizontalpodautoscalers", "limitranges")

    assert gaps(load()) == {
        "cronjobs": ("jobs",),
        "horizontalpodautoscalers": ("autoscale",),
        "limitranges": SCENARIOS,
    }


@pytest.mark.parametrize(
    ("boot", "scope", "readings", "settings"),
    [(None, EVERYTHING, 0, 0), ("same", EVERYTHING, 8, 0), (None, WITH_KUBELETS, 20, 20)],
    ids=["separate machines", "one machine", "a sample"],
)
def test_kubelets_are_asked_in_bounded_numbers(api, boot, scope, readings, settings):
    api.objects = [booted(f"n{n}", boot or f"boot{n}") for n in range(60)]
    summary = {"node": {"nodeName": "n", "rlimit": {"maxpid": 123}}}
    replies = {"summary": summary, "configz": {"kubeletconfig": {}}}
    api.fault = lambda r: r.resource in replies and r.send(200, replies[r.resource])

    nodes = load(scope=scope).nodes

    assert (len(api.asked("summary")), len(api.asked("configz"))) == (readings, settings)
    assert [found.stats.max_pids for found in nodes if found.stats] == [123] * readings


def test_a_small_sample_of_kubelets_reaches_each_size_and_starts_a_large_one(api):
    api.objects = [node(f"n{n:02}", "4" if n < 50 else "64") for n in range(60)]
    api.fault = lambda r: r.resource == "configz" and r.send(200, {"kubeletconfig": {}})

    def sample(count):
        return [n.name for n in load(scope=Scope(kubelets=count)).nodes if n.eviction_hard == {}]

    assert sample(3) == ["n00", "n01", "n50"]
    assert sample(5) == ["n00", "n01", "n02", "n50", "n51"]


NO_READING = {
    "forbidden": lambda r: r.refuse(403),
    "down": lambda r: r.refuse(503),
    "nonsense": lambda r: r.send(200, {"node": {"nodeName": "a", "rlimit": {"maxpid": "x"}}}),
}


@pytest.mark.parametrize("fault", NO_READING.values(), ids=list(NO_READING))
def test_a_kubelet_out_of_reach_is_asked_once_and_is_no_gap(api, fault):
    api.objects = [booted(name, "same") for name in "abc"]
    api.fault = lambda r: r.resource == "summary" and fault(r)

    snapshot = load()

    assert (snapshot.unknowns, len(api.asked("summary"))) == ((), 1)
    assert [found.stats for found in snapshot.nodes] == [None] * 3


def test_a_quota_counts_where_source_names_another_namespace_than_the_flag(api):
    beyond_quota = deployment("new", pod_spec("1m", "1Mi"), namespace="bank", replicas=20)

    assert kuberoom("fit", save("app.json", beyond_quota), "-n", "shop").code == 1
