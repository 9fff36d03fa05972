"""What evicting a pod depends on: disruption budgets, and the pod's own state."""

import pytest

from kuberoom.formats.folders import read_objects
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.policies import read_policies
from kuberoom.load.cluster import load_cluster
from kuberoom.load.inputs import Cluster
from kuberoom.model.constraints import Requirement
from kuberoom.model.policies import DisruptionBudget
from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom
from tests.support.objects import api_object, node, pod, pod_spec, save

WEB = {"matchLabels": {"app": "web"}}


def budget(name="web", allowed=None, version="policy/v1", **spec):
    status = {} if allowed is None else {"status": {"disruptionsAllowed": allowed}}
    return api_object(version, "PodDisruptionBudget", name, "shop", spec=spec, **status)


def load(*objects):
    return load_cluster(Cluster(paths=[save("dump.json", *objects)]), settings=Settings())


def test_a_budget_is_the_same_from_a_dump_live_and_from_a_snapshot(monkeypatch):
    policy = {"unhealthyPodEvictionPolicy": "AlwaysAllow"}
    objects = node("a"), budget(allowed=0, selector=WEB, maxUnavailable="25%", **policy)
    with serving(*objects) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        live = load_cluster(Cluster(), settings=Settings())
        assert kuberoom("snapshot", "saved.gz").code == 0
    saved = load_cluster(Cluster(paths=["saved.gz"]), settings=Settings())

    selector = (Requirement("app", "In", ("web",)),)
    for snapshot in (load(*objects), live, saved):
        assert snapshot.policies.disruption_budgets == (
            DisruptionBudget("shop", "web", selector, None, "25%", True, 0),
        )


@pytest.mark.parametrize(
    ("version", "written", "selector"),
    [("policy/v1", {}, ()), ("policy/v1", None, None), ("policy/v1beta1", {}, None)],
)
def test_only_an_empty_selector_of_v1_matches_every_pod(version, written, selector):
    [found] = load(budget(version=version, selector=written)).policies.disruption_budgets

    assert (found.selector, found.allowed) == (selector, None)


def test_a_status_outlives_source_only_where_the_spec_is_the_same():
    cluster = load(*(budget(name, 2, minAvailable=1) for name in ("kept", "other", "raised")))
    source = save(
        "app.json",
        budget("kept", minAvailable=1),
        budget("new", 0, minAvailable=1),
        budget("raised", minAvailable=3),
    )

    budgets = read_policies(Catalog(read_objects(source)), cluster.policies).disruption_budgets

    assert [(b.name, b.min_available, b.allowed) for b in budgets] == [
        ("kept", 1, 2),
        ("new", 1, None),
        ("other", 1, 2),
        ("raised", 3, None),
    ]


def test_a_role_that_may_not_list_budgets_still_passes(monkeypatch):
    with serving(node("a"), node("b")) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        server.fault = forbidding("poddisruptionbudgets")

        assert (kuberoom("fit").code, kuberoom("snapshot", "saved.gz").code) == (0, 0)


@pytest.mark.parametrize(
    ("on", "phase", "conditions", "ready"),
    [
        ("a", "Running", {"Initialized": "True", "Ready": "True"}, True),
        ("a", "Running", {"ContainersReady": "True", "Ready": "False"}, False),
        ("a", "Running", {"PodScheduled": "True"}, False),
        ("a", "Running", {}, True),
        ("a", "Pending", {}, False),
        ("", "", {}, False),
    ],
)
def test_ready(on, phase, conditions, ready):
    stated = [{"type": name, "status": value} for name, value in conditions.items()]
    status = {"status": {"phase": phase, "conditions": stated}}

    assert load(pod("p", pod_spec(), node=on) | status).pods[0].ready is ready


def test_start_time_and_nominated_node():
    status = {"startTime": "2025-01-02T03:04:05Z", "nominatedNodeName": "b"}

    [found] = load(pod("p", pod_spec()) | {"status": status}).pods

    assert (found.started, found.nominated) == ("2025-01-02T03:04:05Z", "b")
