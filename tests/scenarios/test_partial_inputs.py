"""What `fit` says when it is shown only part of the cluster, or another release than is meant."""

import pytest

from tests.scenarios.scenes import fit, running
from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, limit_range, node, pod_spec, quota, save


@pytest.mark.parametrize(
    ("has_default", "refused", "code"), [(True, (), 0), (True, ("limitranges",), 3), (False, (), 1)]
)
def test_an_unseen_limit_range_may_supply_what_a_quota_wants(has_default, refused, code):
    defaults = [limit_range({"defaultRequest": {"cpu": "50m"}})] * has_default
    source = save("bare.json", deployment("bare", pod_spec()))
    with serving(node("n"), quota({"requests.cpu": "4"}), *defaults) as api:
        api.fault = forbidding(*refused)
        assert kuberoom("fit", source, "--kubeconfig", api.kubeconfig()).code == code


def test_what_unseen_workloads_request_is_unknown():
    with serving(node("n"), *running("a", pod_spec("1"), ["n"])) as api:
        api.fault = forbidding("pods", "deployments", "statefulsets", "daemonsets")
        target = ("--kubeconfig", api.kubeconfig())
        assert set(kuberoom_json("fit", *target).json["requested"].values()) == {None}
        assert kuberoom("fit", *target).code == 3


@pytest.mark.parametrize(
    ("name", "namespace", "is_hinted"),
    [
        ("shop-web", "default", False),
        ("shop-web", "other", True),
        ("release-name-web", "default", True),
        ("release-name-shop-web", "default", True),
        ("release-name-eb", "default", False),
        ("blog-web", "default", False),
    ],
)
def test_a_second_install_is_pointed_out(name, namespace, is_hinted):
    cluster = [node("n"), *running("shop-web", pod_spec("1"), ["n"])]
    result = fit([deployment(name, pod_spec("1"), namespace=namespace)], cluster, "steady")
    assert ("second-install" in result.codes) == is_hinted
