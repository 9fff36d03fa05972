"""Loading a cluster once, and asking it many questions."""

import dataclasses
import gc
import gzip
from pathlib import Path

import pytest

import kuberoom
from kuberoom.load.collector import collector_paused
from tests.support.apiserver import serving, write_kubeconfig
from tests.support.objects import deployment, node, pod, pod_spec, quota, save

NOTED = {"annotations": {"mesh.example/join": "yes"}}
OBJECTS = [
    node("a", labels={"pool": "web"}),
    node("b"),
    pod("p", pod_spec("1", "1Gi"), node="a", namespace="shop", **NOTED),
    deployment("web", pod_spec("100m", "1Gi"), namespace="shop"),
    quota({"pods": "2"}, namespace="shop"),
]
USAGE = "series,timestamp,cpu_cores,memory_bytes\nweb,1735689600,1,9000\nweb,1735689900,1,9000\n"
MESH = '[[footprint.sidecar]]\nname = "proxy"\npod_selector = "mesh.example/join"\n'


@pytest.fixture
def api(monkeypatch):
    with serving(*OBJECTS) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        yield server


def answers(cluster):
    app = save("app.json", deployment("new", pod_spec("1", "1Gi"), replicas=3))
    reports = [
        kuberoom.list_nodes(cluster),
        kuberoom.check_fit(app, cluster),
        kuberoom.check_fit(app, cluster, namespace="shop"),
        kuberoom.check_fit(cluster=cluster),
        kuberoom.compute_footprint(cluster=cluster),
        kuberoom.compute_envelope(cluster=cluster),
        kuberoom.check_budget(cluster),
    ]
    return [kuberoom.report_data(report) for report in reports]


def test_a_server_is_listed_once_and_the_answers_are_the_same(api):
    expected = answers(kuberoom.Cluster(context="test"))
    api.requests.clear()
    loaded = kuberoom.load_cluster()
    assert len(api.asked("pods")) == 1
    api.requests.clear()
    Path("usage.csv").write_text(USAGE)

    assert answers(loaded) == expected
    assert [answer["verdict"] for answer in expected[1:3]] == ["pass", "fail"]
    assert kuberoom.take_snapshot("saved.gz", loaded).objects["Pod"] == 1
    assert kuberoom.write_review("review", loaded).target.context == "test"
    assert kuberoom.rightsize(cluster=loaded, usage="usage.csv").source
    assert api.requests == []


def test_files_are_read_once_and_saving_them_changes_nothing():
    dump = kuberoom.Cluster(paths=[save("dump.json", *OBJECTS)])
    expected, loaded = answers(dump), kuberoom.load_cluster(dump)
    Path("dump.json").unlink()
    Path("mesh.toml").write_text(MESH)

    kuberoom.take_snapshot("plain.gz", loaded)
    kuberoom.take_snapshot("mesh.gz", loaded, config="mesh.toml")

    assert answers(loaded) == expected
    saved = [gzip.decompress(Path(name).read_bytes()) for name in ("plain.gz", "mesh.gz")]
    assert [b"mesh.example/join" in content for content in saved] == [False, True]


def test_it_keeps_to_its_moment_and_its_context_until_loaded_again(api):
    loaded = kuberoom.load_cluster()
    api.objects.append(node("c"))
    with serving(node("other")) as other:
        contexts = {name: ({"server": s.url}, {}) for name, s in (("test", api), ("x", other))}
        write_kubeconfig("kubeconfig", contexts, "x")

        def names(cluster):
            return [found.name for found in kuberoom.list_nodes(cluster).nodes]

        assert names(loaded) == ["a", "b"]
        assert names(dataclasses.replace(loaded, selector="pool=web")) == ["a"]
        assert len(api.asked("nodes")) == 1
        assert names(kuberoom.load_cluster(loaded)) == ["a", "b", "c"]
        assert names(dataclasses.replace(loaded, context="x")) == ["other"]


def test_one_namespace_does_not_vouch_for_another(api):
    loaded = kuberoom.load_cluster(namespace="bank")
    app = save("app.json", deployment("new", pod_spec("1", "1Gi")))

    verdicts = [kuberoom.check_fit(app, loaded, namespace=n).verdict for n in ("bank", "shop")]

    assert verdicts == ["pass", "unknown"]


def test_an_annotation_that_was_not_kept_is_not_taken_for_absent(api):
    Path("mesh.toml").write_text(MESH)

    with pytest.raises(kuberoom.InputError, match=r"mesh\.example/join.*same config"):
        kuberoom.list_nodes(kuberoom.load_cluster(), config="mesh.toml")
    assert kuberoom.list_nodes(kuberoom.load_cluster(config="mesh.toml"), config="mesh.toml").nodes


def test_bad_input_is_refused_when_it_is_loaded():
    with pytest.raises(kuberoom.InputError, match="4x"):
        kuberoom.load_cluster(kuberoom.Cluster(paths=[save("dump.json", node("a", "4x"))]))


@pytest.mark.parametrize("enabled", [True, False])
def test_the_garbage_collector_is_left_as_it_was(enabled, monkeypatch):
    cluster, thresholds = kuberoom.Cluster(paths=[save("dump.json", *OBJECTS)]), gc.get_threshold()
    # Freezing and thawing would age the caller's objects, and thaw those that it froze meanwhile.
    monkeypatch.setattr(gc, "get_freeze_count", lambda: 0)
    monkeypatch.delattr(gc, "freeze")
    monkeypatch.delattr(gc, "unfreeze")
    (gc.enable if enabled else gc.disable)()
    try:
        kuberoom.check_fit(cluster=kuberoom.load_cluster(cluster))
        with pytest.raises(kuberoom.InputError):
            kuberoom.list_nodes(kuberoom.Cluster(paths=["absent.json"]))

        assert (gc.isenabled(), gc.get_threshold()) == (enabled, thresholds)
    finally:
        gc.enable()


def test_pauses_that_overlap_as_in_two_threads_end_with_the_last():
    first, second = collector_paused(), collector_paused()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    between = gc.isenabled()
    second.__exit__(None, None, None)

    assert (between, gc.isenabled()) == (False, True)
