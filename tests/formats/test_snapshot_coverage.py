"""An input tells "there are none" from "refused" and from "not looked at"."""

import gzip
import json
from pathlib import Path

import pytest

from kuberoom.formats.settings import Settings
from kuberoom.load.cluster import load_cluster
from kuberoom.load.inputs import Cluster
from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import api_object, deployment, node, pod, pod_spec, quota, save

V1, V2 = (Path(__file__).parent / f"snapshot-v{version}.json.gz" for version in (1, 2))
BUDGETS = "poddisruptionbudgets"


def load(*paths, namespace=None):
    return load_cluster(Cluster(paths=paths), namespace, settings=Settings())


def states(snapshot, *resources):
    return [snapshot.coverage.of(resource) for resource in resources]


def edited(change):
    document = json.loads(gzip.decompress(V2.read_bytes()))
    change(document)
    Path("edited.json").write_text(json.dumps(document, indent=2, sort_keys=True))
    return "edited.json"


@pytest.fixture
def api(monkeypatch):
    with serving(node("a"), node("b"), deployment("web", pod_spec("1m", "1Mi"))) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def test_a_server_lists_or_refuses_and_its_snapshot_says_the_same(api):
    api.fault = forbidding("jobs", allowed_in="default")
    kuberoom("snapshot", "saved.gz")

    for snapshot in (load(), load("saved.gz")):
        assert states(snapshot, "nodes", BUDGETS, "jobs") == ["listed", "listed", "refused"]
        assert [snapshot.coverage.of("jobs", n) for n in ("default", "x")] == ["listed", "refused"]
        assert snapshot.coverage.dropped_fields == {}


def test_a_question_about_one_namespace_says_nothing_of_another(api):
    coverage = load(namespace="shop").coverage

    assert [coverage.of("jobs", n) for n in (None, "shop", "x")] == ["listed", "listed", "silent"]
    assert coverage.of(BUDGETS, "x") == "listed"


def test_a_dump_lists_the_kinds_that_it_has_an_object_of():
    kuberoom(
        "snapshot", "saved.gz", "--cluster", save("dump.json", node("a"), quota({"pods": "1"}))
    )

    for path in ("dump.json", "saved.gz"):
        assert load(path).coverage.listed == {"nodes", "resourcequotas"}
        assert states(load(path), BUDGETS) == ["silent"]


def test_real_nodes_with_only_a_pending_pod_say_nothing_of_pods():
    real = node("a", status={"nodeInfo": {"kubeletVersion": "v1.34.0"}})

    coverage = load(save("dump.json", real, pod("p", pod_spec()))).coverage

    assert (coverage.of("pods"), coverage.pods_known) == ("silent", False)


def test_declared_nodes_say_nothing_but_are_empty():
    coverage = load_cluster(Cluster(nodes=["cpu=1,memory=1Gi"]), settings=Settings()).coverage

    assert (coverage.of("limitranges"), coverage.pods_known) == ("silent", True)


def test_version_1_covers_only_what_it_covered_also_when_saved_again():
    kuberoom("snapshot", "again.gz", "--cluster", V1)

    for snapshot in (load(V1), load("again.gz")):
        assert states(snapshot, "priorityclasses", "jobs", BUDGETS) == [
            "listed",
            "refused",
            "silent",
        ]
        assert snapshot.coverage.keeps("pods", "status.conditions.status")
        assert snapshot.coverage.keeps("cronjobs", "spec.jobTemplate.spec.template.spec.priority")
        assert not snapshot.coverage.keeps("pods", "status.startTime")
        assert not snapshot.coverage.keeps("pods", "status.nominatedNodeName")


def test_a_dump_adds_a_kind_to_an_older_snapshot():
    budget = api_object("policy/v1", "PodDisruptionBudget", "web", "shop")

    assert states(load(V1, save("budgets.json", budget)), BUDGETS) == ["listed"]


def test_the_frozen_sample_of_version_2():
    snapshot = load(V2)

    assert states(snapshot, "priorityclasses", "jobs", BUDGETS) == ["listed", "refused", "listed"]
    assert snapshot.coverage.keeps("pods", "status.startTime")
    assert [(b.name, b.min_available, b.allowed) for b in snapshot.policies.disruption_budgets] == [
        ("web", 1, 0)
    ]
    assert {p.name: p.started for p in snapshot.pods}["web-1-x"] == "2025-01-02T03:04:05Z"


def test_a_snapshot_from_before_a_kind_or_a_field_was_added():
    def earlier(document):
        document["resources"].remove("runtimeclasses")
        del document["schema"]["RuntimeClass"]
        document["schema"]["Node"].remove("spec.taints")

    coverage = load(edited(earlier)).coverage

    assert (coverage.of("runtimeclasses"), coverage.keeps("nodes", "spec.taints")) == (
        "silent",
        False,
    )


def test_a_snapshot_with_later_kinds_and_fields_opens_and_is_not_saved_as_having_them():
    def later(document):
        document["resources"] += ["gadgets", "widgets"]
        document["unread"].append({"resource": "gadgets", "cause": "forbidden"})
        document["schema"]["Widget"] = ["metadata"]
        document["schema"]["Node"].append("spec.colour")
        document["objects"].append({"kind": "Widget", "metadata": {"name": "w"}})

    kuberoom("snapshot", "later.gz", "--cluster", edited(later))
    kuberoom("snapshot", "plain.gz", "--cluster", V2)

    assert Path("later.gz").read_bytes() == Path("plain.gz").read_bytes()


@pytest.mark.parametrize("key", ["resources", "schema"])
def test_version_2_must_say_what_it_covers(key):
    run = kuberoom("nodes", "--cluster", edited(lambda document: document.pop(key)))

    run.assert_refused("damaged", key)


def test_the_earlier_role_is_told_what_was_not_checked_and_loses_nothing(api):
    api.fault = forbidding(BUDGETS)

    run = kuberoom_json("snapshot", "saved.gz")

    note = run.finding("forbidden")
    assert (run.code, note["severity"]) == (0, "info")
    assert "not checked" in note["message"]
    assert 'apiGroups: ["policy"]' in note["remedy"]
    assert kuberoom("footprint", "saved.gz").code == 0
