"""Charts are rendered as Helm will render them."""

from pathlib import Path

import pytest

from tests.load.repository.helpers import TEMPLATE, chart, counted, footprint, write
from tests.scenarios.scenes import running
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import node, pod_spec, save

NODE = ("--node", "cpu=4,memory=8Gi")


def with_replicas(expression):
    return chart("c", TEMPLATE.replace(".Values.replicas", expression))


def pods(*arguments):
    return footprint(*arguments).json["scenarios"]["steady"]["pods"]


def test_the_version_is_the_flags_or_else_the_clusters():
    with_replicas(".Capabilities.KubeVersion.Minor")
    old = node("n")
    old["status"]["nodeInfo"] = {"kubeletVersion": "v1.27.3-eks-1a2b3c"}
    cluster = "--cluster", save("dump.json", old)
    assert (pods("c", *cluster), pods("c", *cluster, "--kube-version", "1.25")) == (27, 25)


def test_apis_come_from_the_flag_a_dump_or_a_snapshot_of_it():
    with_replicas('.Capabilities.APIVersions.Has "a.test/v1/Thing" | ternary 5 1')
    versions = [{"name": "v1", "served": True}]
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.a.test"},
        "spec": {"group": "a.test", "names": {"kind": "Thing"}, "versions": versions},
    }
    kuberoom("snapshot", "s.json.gz", "--cluster", save("dump.json", node("n"), definition))
    assert pods("c") == 1
    assert pods("c", "--api-versions", "a.test/v1/Thing") == 5
    assert pods("c", "--cluster", "dump.json") == pods("c", "--cluster", "s.json.gz") == 5


@pytest.mark.parametrize(
    "flag",
    [("--set-string", "replicas=3"), ("--set-json", "replicas=3"), ("--set-file", "replicas=n")],
)
def test_the_other_ways_to_set_a_value(flag):
    write("n", "3")
    assert pods(chart("c"), *flag) == 3
    footprint(save("s.json", node("n")), *flag).assert_refused("a Helm chart among the sources")


def test_charts_of_one_name_are_two_releases():
    assert counted(chart("a/web"), chart("b/web")) == {"default/web": 100, "default/web-2": 100}
    assert footprint("a/web", "b/web", "--release", "x").code == 3


def verdicts(*arguments):
    scenarios = kuberoom_json("fit", *arguments).json["scenarios"]
    return scenarios["steady"]["verdict"], scenarios["rollout"]["verdict"]


def test_what_only_an_upgrade_creates_must_fit_during_one():
    extra = TEMPLATE.replace("{{ .Release.Name }}", "extra").replace("{{ .Values.cpu }}", "4")
    write(f"{chart('c')}/templates/b.yaml", f"{{{{ if .Release.IsUpgrade }}}}{extra}{{{{ end }}}}")
    assert verdicts("c", *NODE) == ("pass", "fail")


def test_a_release_that_is_installed_is_rendered_as_an_upgrade():
    with_replicas(".Release.IsInstall | ternary 50 2")
    dump = save("dump.json", node("n"), *running("web", pod_spec("100m"), ["n"]))
    assert verdicts("c", "--cluster", dump, "--release", "web") == ("pass", "pass")
    assert verdicts("c", "--cluster", dump, "--release", "new")[0] == "fail"


def test_the_larger_of_install_and_upgrade_counts():
    run = footprint(with_replicas(".Release.IsUpgrade | ternary 5 2"))
    assert (run.json["scenarios"]["steady"]["pods"], "upgrade-render" in run.codes) == (5, True)


def test_a_chart_that_cannot_upgrade_without_its_password_still_passes():
    guard = '{{ if .Release.IsUpgrade }}{{ fail "give the password" }}{{ end }}'
    Path(chart("c"), "templates/secret.yaml").write_text(guard)
    run = footprint("c")
    assert (run.code, "give the password" in run.finding("upgrade-render")["message"]) == (0, True)
