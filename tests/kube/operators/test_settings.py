"""Kinds, sidecars and extras in kuberoom.toml."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.errors import InputError
from kuberoom.kube.operators.expressions import evaluate
from tests.analysis.footprint.helpers import HELM_RELEASE, SHOP_YAML, footprint, workloads
from tests.support.command import kuberoom_json, settings
from tests.support.objects import MI, api_object, container, deployment, pod, pod_spec
from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples/operators"
WEB = deployment("web", pod_spec("1", "1Gi"))
MESH = '[[footprint.sidecar]]\nname = "proxy"\nrequests = { cpu = "100m" }\n'


def steady_cpu(run):
    return run.json["scenarios"]["steady"]["cpu"]


def example(name, source=SHOP_YAML, *flags):
    return kuberoom_json("footprint", source, "--config", EXAMPLES / f"{name}.toml", *flags)


def test_declaring_a_kind_settles_the_total():
    assert kuberoom_json("footprint", EXAMPLES / "platform.yaml").code == 3
    run = example("broker", EXAMPLES / "platform.yaml")
    assert (run.code, steady_cpu(run)) == (0, 3 * 500 + 2 * 210 + 3 * 250)


def test_a_rule_for_one_object_does_not_vouch_for_another():
    settings(
        '[[footprint.kind]]\nmatch = "HelmRelease/podinfo"\nreplicas = 2\nrequests = { cpu = ".5" }'
    )
    run = footprint(HELM_RELEASE)
    assert (run.code, steady_cpu(run)) == (0, 1000)
    other = HELM_RELEASE | {"metadata": {"name": "other"}}
    assert footprint(HELM_RELEASE, other).code == 3


def test_a_declared_rule_replaces_ours():
    settings('[[footprint.kind]]\nmatch = "Prometheus"\nrequests = { cpu = "7m" }')
    assert steady_cpu(footprint(api_object("monitoring.coreos.com/v1", "Prometheus", "p"))) == 7


def test_a_path_that_finds_nothing_is_not_one_replica():
    settings('[[footprint.kind]]\nmatch = "*Release"\nreplicas = ".spec.szie"\nrequests.cpu = 1')
    run = footprint(HELM_RELEASE)
    assert run.code == 3
    assert ".spec.szie" in run.finding("uncounted-pods")["message"]


def test_two_rules_for_one_resource_need_parts():
    rule = '[[footprint.kind]]\nmatch = "HelmRelease"\nrequests.cpu = 1\n'
    settings(rule + rule)
    footprint(HELM_RELEASE).assert_refused(
        "two rules or list items make HelmRelease/default/podinfo"
    )
    settings(rule + rule + 'part = "redis"')
    assert list(workloads(footprint(HELM_RELEASE).json)) == [
        "HelmRelease/podinfo",
        "HelmRelease/podinfo-redis",
    ]


def test_a_rule_may_make_jobs():
    settings('[[footprint.kind]]\nmatch = "*Release"\nlike = "Job"\nreplicas = 3\nrequests.cpu = 1')
    scenarios = footprint(HELM_RELEASE).json["scenarios"]
    assert (scenarios["steady"]["cpu"], scenarios["jobs"]["cpu"]) == (0, 3000)


def test_a_mesh_is_in_every_pod_of_every_scenario():
    scenarios = example("istio").json["scenarios"]
    assert scenarios["steady"] == {"cpu": 2150 + 800, "memory": (3552 + 8 * 128) * MI, "pods": 8}
    assert (scenarios["rollout"]["cpu"], scenarios["jobs"]["cpu"]) == (3050 + 1100, 2650 + 900)


def test_a_native_sidecar_runs_beside_init_containers_and_a_plain_one_does_not():
    web = deployment("web", pod_spec("1", initContainers=[container("2", name="init")]))
    settings(MESH)
    assert steady_cpu(footprint(web)) == 2000
    settings(MESH + 'role = "sidecar"')
    assert steady_cpu(footprint(web)) == 2100


def test_a_sidecar_skips_pods_that_opt_out_or_have_it():
    settings(MESH + 'pod_selector = "inject!=false"')
    out = pod("out", pod_spec("1"), annotations={"inject": "false"})
    has = deployment("has", {"containers": [container("1", name="proxy")]})
    found = workloads(footprint(WEB, out, has).json)
    assert {name: w["pod"]["cpu"] for name, w in found.items()} == {
        "Deployment/web": 1100,
        "Deployment/has": 1000,
        "Pod/out": 1000,
    }


def test_a_namespace_selector_needs_the_namespace_in_view():
    def namespace(**labels):
        return api_object("v1", "Namespace", "default", metadata={"labels": labels})

    settings(MESH + 'namespace_selector = "mesh=on"')
    assert steady_cpu(footprint(WEB, namespace(mesh="on"))) == 1100
    assert steady_cpu(footprint(WEB, namespace())) == 1000
    run = footprint(WEB)
    assert (run.code, run.codes) == (3, ["unknown-injection"])


def test_an_extra_takes_its_share_of_each_node():
    nodes = "--node", "cpu=4,memory=8Gi,count=2", "--node", "cpu=16,memory=8Gi"
    assert steady_cpu(example("longhorn", SHOP_YAML, *nodes)) == 2150 + 2 * 50 + 2 * 480 + 1920
    assert example("longhorn").code == 3


def test_an_extra_scales_but_does_not_surge():
    scenarios = example("jupyterhub").json["scenarios"]
    assert scenarios["rollout"]["memory"] == 4960 * MI + 5 * 10**9
    assert scenarios["autoscale"]["memory"] == 4832 * MI + 40 * 10**9


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('[[footprint.kind]]\nmatch = "A"', "footprint.ignore"),
        ('[[footprint.kind]]\nmatch = "A"\nreplica = 1', "did you mean footprint.kind[0].replicas"),
        ('[[footprint.kind]]\nmatch = "A"\nresources = ".spec["', "not an expression"),
        ('[[footprint.kind]]\nmatch = "A"\nresources = "spec.resources"', "starts with a dot"),
        ('[[footprint.kind]]\nmatch = "A"\nrequests.cpu = 1\nreplicas = "spec.n"', "replicas"),
        ('[[footprint.kind]]\nmatch = "A"\nrequests.cpu = 1\nwhen = "yes"', "when"),
        ('[[footprint.kind]]\nmatch = "A"\nrequests.memory = "1GB"', "1Gi"),
        ('[[footprint.extra]]\nname = "a"', "give requests"),
        ('[[footprint.extra]]\nname = "a"\nrequests.cpu = 1\nreplicas = -1', "replicas"),
        ('[[footprint.extra]]\nname = "a"\npercent_of_node.cpu = 5', "DaemonSet"),
        (MESH + 'pod_selector = "a b"', "not a label selector"),
    ],
)
def test_a_wrong_rule_is_refused_before_anything_meets_it(text, phrase):
    settings(text)
    footprint(WEB).assert_refused("kuberoom.toml", phrase)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".spec.zero // 1", 0),
        (".spec.gone.deeper // $item.n // 1", 7),
        ('.spec["a.b/c"] + "-" + $item.n', "x-7"),
        ('.spec.gone + "-x"', None),
        ('.spec.gone // "http://a" == "http://a"', True),
        (".spec.off != false", False),
        ("not .spec.empty", False),
        ("not $related", True),
        ("plain text", "plain text"),
    ],
)
def test_expressions(text, expected):
    spec = {"zero": 0, "a.b/c": "x", "off": False, "empty": {}}
    assert evaluate(text, {"": {"spec": spec}, "item": {"n": 7}}) == expected


PIECES = [
    ".a",
    "$item",
    "$",
    '["b"]',
    '"',
    "//",
    "==",
    "+",
    " ",
    "not ",
    "07",
    "\\",
    "\n",
    "[",
    ".",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_text_is_evaluated_or_refused(pieces):
    with contextlib.suppress(InputError):
        assert evaluate(".a" + "".join(pieces), {"": {}}) in {None, True, False, 7, ""}


def test_a_ceiling_below_the_replicas_is_refused():
    settings('[[footprint.extra]]\nname = "e"\nrequests.cpu = 1\nreplicas = 5\nmax_replicas = 2')
    footprint(HELM_RELEASE).assert_refused("footprint.extra[0]", "below replicas")
