"""`deploy/api`, -L, --sort-by and --no-headers, beyond `nodes`."""

import shutil
from pathlib import Path

import pytest

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, pod_spec, save
from tests.support.paths import EXAMPLES

USAGE = ["--usage", EXAMPLES / "usage" / "synthetic.csv.gz"]
SIZED = [EXAMPLES / "usage" / "deploy.yaml", *USAGE]
PENDING = ["--cluster", EXAMPLES / "cluster.yaml", "--cluster", EXAMPLES / "pending.yaml"]


def app():
    web = deployment("web", pod_spec("900m", "20Gi"))
    web["metadata"]["labels"] = {"example.com/team": "shop"}
    others = deployment("api", pod_spec("12", "1Gi")), deployment("db", pod_spec("2", "3Gi"))
    return save("app.json", web, *others)


def rows(*arguments):
    return [line.split() for line in kuberoom(*arguments, "--no-headers").out.splitlines()]


@pytest.mark.parametrize(
    ("column", "order"),
    [("cpu", "api db web"), ("MEMORY", "web db api"), (".metadata.name", "api db web")],
)
def test_workloads_sort_by_amount_and_not_by_its_text(column, order):
    names = [row[0] for row in rows("footprint", app(), "--sort-by", column, "-A")]
    shown = kuberoom("footprint", "app.json", "--sort-by", column).out.split()

    assert names == [f"Deployment/{name}" for name in order.split()]
    assert [word for word in shown if word in names] == names


def test_without_headings_each_figure_has_its_unit_and_labels_are_columns():
    listed = rows("footprint", app(), "--sort-by", "team", "-L", "example.com/team,tier")

    assert listed[0][:6] == ["Deployment/web", "1", "900m", "20480Mi", "shop", "-"]


def test_a_named_workload_is_all_that_is_counted():
    report = kuberoom_json("footprint", app(), "deploy/db", "deployment.apps/web", "-L", "x").json

    assert report["scenarios"]["steady"]["cpu"] == 2900
    assert [w["labels"] for w in report["workloads"]] == [{"x": None}] * 2


def test_a_folder_goes_before_a_workload_of_its_name():
    Path("deploy/api").mkdir(parents=True)
    shutil.move(app(), "deploy/api")

    assert len(kuberoom_json("footprint", "deploy/api").json["workloads"]) == 3
    kuberoom("footprint", "deploy/apu").assert_refused("deploy/apu")
    assert len(kuberoom_json("footprint", "deploy/api", "deploy/db").json["workloads"]) == 1


def test_rightsize_sizes_one_workload_and_keeps_the_patches_of_others():
    def patches(*names):
        report = kuberoom_json("rightsize", *SIZED, *names, "--patches", "sizes").json
        return report, {file: file.read_text() for file in Path("sizes").rglob("*.yaml")}

    _, before = patches()
    report, after = patches("deploy/worker")

    assert [c["workload"] for c in report["containers"]] == ["worker"]
    assert "usage-unmatched" not in {finding["code"] for finding in report["findings"]}
    assert after == before


def test_containers_sort_by_any_column():
    listed = rows("rightsize", *SIZED, "--sort-by", "cpu-p95", "-L", "none", "-A")

    assert [row[0] for row in listed] == ["shop/api/api", "shop/worker/worker", "shop/api/proxy"]
    assert {row[-1] for row in listed} == {"-"}


def test_why_lists_one_pod_on_a_line():
    listed = rows("why", *PENDING, "--sort-by", "rule")

    assert [row[:2] for row in listed] == [["default", "transcode"], ["default", "report"]]
    assert "NAMESPACE" in kuberoom("why", *PENDING, "--sort-by", "name").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["app.json", "--sort-by", "size"], "try name, workload"),
        (["app.json", "--sort-by", "cpu", "-o", "json"], "not json"),
        (["app.json", "deploy/apo"], "did you mean Deployment/default/api"),
        (["app.json", "deploy/api", "--baseline", "b.toml", "--update"], "--baseline"),
        (["app.json", "--by", "namespace", "-L", "team"], "-L"),
        (["deploy/api"], "no such file"),
    ],
)
def test_what_cannot_be_done_is_refused(arguments, cause):
    app()

    run = kuberoom("footprint", *arguments)

    assert (run.code, run.out) == (2, "")
    assert cause in run.err
