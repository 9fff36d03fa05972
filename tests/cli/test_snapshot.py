import gzip
import json
import shutil
from pathlib import Path

import pytest

from kuberoom.api.snapshot import take_snapshot
from kuberoom.errors import InputError
from kuberoom.kube.kubelet.config import DEFAULT_EVICTION_HARD, HEADER
from kuberoom.load.inputs import Cluster
from tests.support.apiserver import TOKEN, forbidding, serving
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
    owned_by,
    pod,
    pod_spec,
    quota,
    save,
)
from tests.support.paths import SAMPLES

SAMPLE = SAMPLES / "snapshot-v1.json.gz"
SECRET = "hunter2"
SIZE = "cpu=1,memory=1Gi"
TELLING = {
    "annotations": {
        "kubectl.kubernetes.io/last-applied-configuration": SECRET,
        "proxy.istio.io/config": SECRET,
        "sidecar.istio.io/userVolume": SECRET,
        "example.com/team": "payments",
    }
}


def shop():
    """A cluster with the secret in every place that holds free text."""
    environment = [{"name": "PASSWORD", "value": SECRET}]
    spec = {"containers": [container("500m", "1Gi", env=environment, args=[SECRET])]}
    web = deployment("web", spec, namespace="shop", metadata=TELLING, replicas=1)
    web["spec"]["template"]["metadata"] |= TELLING
    nightly = cron_job("nightly", spec, "0 3 * * *", namespace="bank")
    nightly["spec"]["jobTemplate"]["spec"]["template"]["metadata"] = TELLING
    claims = [{"metadata": {"name": "data", **TELLING}}]
    queue = {"type": "redis", "metadata": {"value": SECRET, "password": SECRET}}
    scaling = {"scaleTargetRef": {"name": "db", "kind": "StatefulSet"}, "triggers": [queue]}
    hashed = {"labels": {"app": "web", "pod-template-hash": "1"}, **owned_by("ReplicaSet", "web-1")}
    return [
        node("a", labels={"pool": "main"}),
        node("b", "2", labels={"pool": "spare"}),
        web,
        nightly,
        controller("StatefulSet", "db", pod_spec(), namespace="bank", volumeClaimTemplates=claims),
        pod("web-1-x", spec, node="a", namespace="shop", **hashed, **TELLING),
        pod("tool", pod_spec("250m"), node="b", namespace="bank", status={"message": SECRET}),
        autoscaler("web", 1, 3, namespace="shop"),
        api_object("keda.sh/v1alpha1", "ScaledObject", "db", "bank", spec=scaling),
        quota({"requests.cpu": "2"}, namespace="shop"),
        limit_range({"defaultRequest": {"cpu": "50m"}}, namespace="shop"),
        api_object("v1", "Secret", "login", "shop", stringData={"password": SECRET}),
        api_object("v1", "ConfigMap", "settings", "shop", data={"password": SECRET}),
    ]


@pytest.fixture
def api(monkeypatch):
    with serving(*shop(), page_size=1) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def text_of(name):
    return gzip.decompress(Path(name).read_bytes()).decode()


def free_cpu(*arguments):
    return {n["name"]: n["free"]["cpu"] for n in kuberoom_json("nodes", *arguments).json["nodes"]}


QUESTIONS = ["nodes", "footprint app.json", "footprint", "fit app.json", "fit", "envelope"]
REFUSALS = {
    "all rights": forbidding(),
    "a tenant": forbidding("nodes", "pods", "deployments", "resourcequotas", allowed_in="shop"),
}


@pytest.mark.parametrize("refusals", REFUSALS.values(), ids=list(REFUSALS))
@pytest.mark.parametrize("flags", [[], ["-n", "shop"], ["-l", "pool=main"]], ids=" ".join)
def test_a_replay_answers_as_the_cluster_did(api, flags, refusals):
    api.fault = refusals
    save("app.json", deployment("new", pod_spec(memory="1Gi"), replicas=2))
    kuberoom("snapshot", "saved.gz", *flags)

    for question in QUESTIONS:
        asked = [*question.split(), *flags, "--explain"]
        live = kuberoom_json(*asked, "--context", "test")
        replay = kuberoom_json(*asked, "--cluster", "saved.gz")
        assert (replay.code, replay.json) == (live.code, live.json)


def test_a_whole_snapshot_answers_for_one_namespace(api):
    kuberoom("snapshot", "saved.gz")

    replay = kuberoom_json("fit", "-n", "shop", "--cluster", "saved.gz")

    assert replay.json == kuberoom_json("fit", "-n", "shop").json


def test_a_snapshot_of_one_namespace_does_not_vouch_for_another(api):
    assert kuberoom("snapshot", "saved.gz", "-n", "bank").code == 0
    release = save("app.json", deployment("new", pod_spec("100m", "1Gi")))

    run = kuberoom_json("fit", release, "-n", "shop", "--cluster", "saved.gz")

    assert run.code == 3
    assert "outside bank" in run.finding("not-listed")["message"]
    assert free_cpu("--cluster", "saved.gz") == {"a": 3500, "b": 1750}


def test_reserve_verify_finds_the_kubelets_settings_and_no_credential(api):
    api.objects = [node("a")]
    api.objects[0]["status"]["allocatable"] = {"cpu": "3900m", "memory": "16284Mi", "pods": "110"}
    declared = {"kubeReserved": {"cpu": "100m"}, "evictionHard": DEFAULT_EVICTION_HARD}
    running = declared | {"staticPodURLHeader": {"Authorization": [SECRET]}}
    api.raw["/api/v1/nodes/a/proxy/configz"] = {"kubeletconfig": running}
    Path("config.yaml").write_text(json.dumps(HEADER | declared))
    kuberoom("snapshot", "saved.gz")

    replay = kuberoom_json("reserve", "verify", "config.yaml", "--cluster", "saved.gz")

    checks = replay.json["nodes"][0]["checks"]
    assert [check["verdict"] for check in checks if "/configz values" in check.values()] == ["pass"]
    assert replay.json == kuberoom_json("reserve", "verify", "config.yaml").json
    assert SECRET not in text_of("saved.gz")


def test_the_node_selector_is_remembered(api):
    kuberoom("snapshot", "saved.gz", "-l", "pool=spare")

    assert free_cpu("--cluster", "saved.gz") == {"b": 1750}


def test_the_report_says_what_was_saved_and_what_was_not(api):
    api.fault = forbidding("cronjobs")

    run = kuberoom_json("snapshot", "saved.gz")

    assert (run.code, run.json["unread"], run.codes) == (3, ["cronjobs"], ["forbidden"])
    assert (run.json["objects"]["Node"], run.json["objects"]["Pod"]) == (2, 2)
    assert (run.json["server"], run.json["version"]) == (api.url, "v1.34.0")
    assert "Saved 2 nodes and 2 pods" in kuberoom("snapshot", "saved.gz").out


@pytest.mark.parametrize("source", [[], ["--cluster", "dump.json"]], ids=["live", "dump"])
def test_no_secret_is_saved(api, source):
    api.kubeconfig(server=api.url.replace("//", f"//me:{SECRET}@"))
    save("dump.json", *shop())

    run = kuberoom_json("snapshot", "saved.gz", *source)

    assert run.code == 0
    assert "payments" in text_of("saved.gz")
    for word in (SECRET, TOKEN, "PASSWORD", "Secret", "ConfigMap"):
        assert word not in text_of("saved.gz") + run.out + run.err


def test_annotations_that_settings_name_are_kept_but_never_the_whole_object(api):
    api.objects[0]["metadata"]["annotations"] = {"mesh.example/join": "yes-please"}
    selector = "mesh.example/join,kubectl.kubernetes.io/last-applied-configuration"
    rule = f'[[footprint.sidecar]]\nname = "proxy"\npod_selector = "{selector}"\n'
    kuberoom("snapshot", "plain.gz")
    Path("kuberoom.toml").write_text(rule)
    kuberoom("snapshot", "named.gz")

    assert "yes-please" not in text_of("plain.gz")
    assert "yes-please" in text_of("named.gz")
    assert SECRET not in text_of("named.gz")


def test_the_order_of_the_input_does_not_change_the_bytes():
    kuberoom("snapshot", "one.gz", "--cluster", save("one.json", *shop()))
    kuberoom("snapshot", "two.gz", "--cluster", save("two.json", *reversed(shop())))
    kuberoom("snapshot", "three.gz", "--cluster", "two.gz")

    assert len({Path(name).read_bytes() for name in ("one.gz", "two.gz", "three.gz")}) == 1


def test_owners_of_other_kinds_survive_without_their_bodies():
    shard = api_object("db.example/v1", "Shard", "s", None, owned_by("Database", "d"), key=SECRET)
    member = pod("p", pod_spec(), node="a", **owned_by("Shard", "s"))
    kuberoom("snapshot", "saved.gz", "--cluster", save("dump.json", node("a"), shard, member))

    run = kuberoom_json("nodes", "--cluster", "saved.gz")

    assert run.finding("no-requests")["subject"] == "Database/default/d"
    assert SECRET not in text_of("saved.gz")


def test_a_dump_without_pods_stays_unsure():
    running = node("a", status={"nodeInfo": {"kubeletVersion": "v1.34.0"}})
    kuberoom("snapshot", "saved.gz", "--cluster", save("dump.json", running))

    assert free_cpu("--cluster", "saved.gz") == {"a": None}


def test_the_frozen_sample_in_any_wrapping():
    Path("folder").mkdir()
    shutil.copy(SAMPLE, "folder/prod.bin")
    Path("pretty.json").write_text(
        json.dumps(json.loads(text_of(SAMPLE)), indent=2, sort_keys=True)
    )

    for path in (SAMPLE, "folder", "pretty.json"):
        assert free_cpu("--cluster", path) == {"a": 3500, "b": 1750}
    assert kuberoom("nodes", "--cluster", "-", stdin=SAMPLE.read_bytes()).code == 0
    assert kuberoom_json("snapshot", "again.gz", "--cluster", SAMPLE).json["unread"] == ["jobs"]


DAMAGE = {
    "newer": (lambda text: text.replace('"version":1,', '"version":3,'), "upgrade kuberoom"),
    "a newer API": (lambda text: text.replace("kuberoom/v1", "kuberoom/v2"), "upgrade kuberoom"),
    "cut at a line": (lambda text: text.removesuffix("\n]}\n"), "truncated"),
    "an unknown kind": (lambda text: text.replace('"kind":"Pod"', '"kind":"Pad"'), "damaged"),
    "a bad quantity": (lambda text: text.replace('"250m"', '"250x"'), "Pod/bank/tool"),
}


@pytest.mark.parametrize(("damage", "words"), DAMAGE.values(), ids=list(DAMAGE))
def test_a_damaged_snapshot_is_refused(damage, words):
    Path("saved").write_text(damage(text_of(SAMPLE)))

    for path in ("saved", "."):
        kuberoom("nodes", "--cluster", path).assert_refused("saved", words)


def test_a_truncated_snapshot_is_refused():
    Path("prod.snapshot").write_bytes(SAMPLE.read_bytes()[:-30])

    for path in ("prod.snapshot", "."):
        kuberoom("nodes", "--cluster", path).assert_refused("prod.snapshot", "truncated")


def test_two_moments_are_not_mixed():
    kuberoom("snapshot", "other.gz", "--cluster", save("dump.json", node("c")))

    run = kuberoom("nodes", "--cluster", SAMPLE, "--cluster", "other.gz")

    run.assert_refused("different snapshots")


REFUSED = {
    "absent/saved.gz": "folder does not exist",
    ".": "it is a folder",
    "-": "name a file",
    "kubeconfig --kubeconfig kubeconfig": "also an input",
    "kubeconfig": "also an input",
    "saved.gz --window 1d": "needs a Prometheus",
}


@pytest.mark.parametrize(("arguments", "words"), REFUSED.items())
def test_mistakes_are_refused_before_the_read(api, arguments, words):
    kuberoom("snapshot", *arguments.split()).assert_refused(words)

    assert api.requests == []
    assert [path.name for path in Path().iterdir()] == ["kubeconfig"]


@pytest.mark.parametrize("cluster", [Cluster(nodes=[SIZE]), Cluster(vm=SIZE)], ids=["node", "vm"])
def test_declared_sizes_are_not_saved(api, cluster):
    with pytest.raises(InputError, match=r"--node|--vm"):
        take_snapshot("saved.gz", cluster)


def test_a_prometheus_that_fails_means_no_file(api):
    kuberoom("snapshot", "saved.gz", "--prometheus-url", api.url).assert_refused("404")

    assert not Path("saved.gz").exists()
