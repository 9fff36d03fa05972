"""Clusters that can be read only in part still get a report, which says what it lacks."""

import gzip
from pathlib import Path

import pytest

from tests.recorded import DUMPS
from tests.review.scenes import NO_HOST, contents, review_and_replay, running, steady_use
from tests.support.apiserver import TOKEN, forbidding, serving
from tests.support.objects import autoscaler, node


@pytest.mark.parametrize("refused", [None, "nodes", "pods", "deployments"])
def test_a_refused_list_is_a_gap_and_never_a_pass(refused):
    objects = [node("a"), *running("web", "1", "1Gi", "a", namespace="shop")]
    Path("kuberoom.toml").write_text(NO_HOST)
    with serving(*objects, autoscaler("web", 1, 2, namespace="shop")) as api:
        api.fault = forbidding(refused)
        run = review_and_replay("--kubeconfig", api.kubeconfig(), *steady_use(web=(100, 512)))

    target = run.json["target"]
    assert (target["context"], target["server"], target["version"]) == ("test", api.url, "v1.34.0")
    assert [target[name] is None for name in ("nodes", "pods")] == [
        refused == name for name in ("nodes", "pods")
    ]
    assert (run.code, "forbidden" in run.codes) == ((3, True) if refused else (0, False))
    assert [wave["verdict"] for wave in run.json["waves"]] == ["unknown" if refused else "pass"]
    for name, content in contents("out").items():
        assert TOKEN.encode() not in (gzip.decompress(content) if ".gz" in name else content)


@pytest.mark.parametrize("name", ["get.json", "describe-nodes.txt", "nodes.yaml", "bundle"])
def test_dumps_of_a_real_cluster_replay_to_the_same_report(name):
    run = review_and_replay("--cluster", DUMPS / name)

    assert run.json["sources"] == {"cluster": name, "usage": None}
    assert run.finding("undated-input")["topic"] == "gap"
