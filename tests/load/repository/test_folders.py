"""Charts, overlays and helmfiles in folders, and environments among them."""

import pytest
import yaml

from tests.load.repository.helpers import (
    chart,
    counted,
    cpu_of,
    footprint,
    overlay,
    uncounted,
    web,
    write,
)
from tests.support.command import kuberoom
from tests.support.programs import require
from tests.support.usage import usage_csv


def base():
    write("all/base/web.yaml", web())
    overlay("all/base", resources=["web.yaml"])


def scaled(name, count):
    overlay(f"all/{name}", resources=["../base"], replicas=[{"name": "web", "count": count}])


def test_each_counts_once_and_a_broken_one_hides_no_other():
    base()
    scaled("prod", 5)
    chart("all/charts/common", "", type="library")
    chart("all/charts/inner")
    chart("all/charts/a", "", dependencies=[{"name": "inner", "repository": "file://../inner"}])
    write("all/plain.yaml", web("plain"))
    wanted = {"default/web": 500, "default/a": 100, "default/plain": 100}
    assert counted("all") == wanted
    chart("all/charts/bad", "{{ oops")
    run = footprint("all")
    assert (list(uncounted(run)), cpu_of(run)) == (["all/charts/bad"], wanted)


def test_no_overlay_stands_in_for_another():
    base()
    scaled("prod", 5)
    scaled("staging", 1)
    footprint("all").assert_refused("footprint all/prod\n", "footprint all/staging")
    run = footprint("all/prod", "all/staging")
    assert (run.code, run.codes.count("defined-twice")) == (3, 1)


def test_files_side_by_side_are_unknown_unless_their_order_is_given():
    files = write("all/prod.yaml", web(replicas=9)), write("all/staging.yaml", web())
    assert (footprint("all").code, footprint(*files).code) == (3, 0)


@pytest.mark.parametrize(
    ("fields", "cpu"),
    [
        ({}, 3 * 200),
        ({"valuesMerge": "merge"}, 2 * 200),
        ({"valuesMerge": "replace"}, 3 * 100),
        ({"additionalValuesFiles": ["last.yaml"]}, 7 * 200),
    ],
)
def test_the_values_of_helm_charts_in_a_base(fields, cpu):
    chart("base/charts/web")
    write("base/own.yaml", {"replicas": 2, "cpu": "200m"})
    write("base/last.yaml", {"replicas": 7})
    entry = {"name": "web", "releaseName": "a", "valuesFile": "own.yaml"}
    overlay("base", helmCharts=[entry | {"valuesInline": {"replicas": 3}} | fields])
    assert counted(overlay("prod", resources=["../base"], namespace="shop")) == {"shop/a": cpu}


def test_var_fills_in_files_and_overlays():
    write("app/web.yaml", yaml.safe_dump(web(replicas="${N}", cpu="${CPU:=200m}")))
    assert counted("app/web.yaml", "--var", "N=3") == {"default/web": 600}
    assert counted(overlay("app", resources=["web.yaml"]), "--var", "N=2") == {"default/web": 400}
    footprint("app", "--var", "N").assert_refused("NAME=VALUE")


HELMFILE = """
environments:
  prod: {values: [prod.yaml]}
  staging: {values: [{count: 1, extra: {enabled: false}}]}
---
templates:
  usual: {chart: './charts/{{`{{ .Release.Namespace }}`}}', namespace: web}
releases:
  - {name: a, inherit: [{template: usual}], values: [a.yaml.gotmpl, {cpu: 200m}]}
  - {name: b, chart: charts/web, set: [{name: replicas, value: {{ .Values.count }} }]}
  - {name: c, chart: ./charts/web, condition: extra.enabled}
  - {name: d, chart: ./charts/web, installed: false}
"""


def test_a_helmfile_in_each_of_its_environments():
    require("helmfile")
    chart("all/charts/web")
    write("all/prod.yaml", {"count": 3, "extra": {"enabled": True}})
    write("all/a.yaml.gotmpl", "replicas: {{ mul .Values.count 2 }}\ncpu: 9")
    write("all/helmfile.yaml.gotmpl", HELMFILE)
    footprint("all").assert_refused("all --environment prod", "all --environment staging")
    prod = {"web/a": 6 * 200, "default/b": 300, "default/c": 100}
    assert counted("all", "--environment", "prod") == prod
    assert counted("all", "--environment", "staging") == {"web/a": 2 * 200, "default/b": 100}


def test_rightsize_does_not_edit_the_base_of_an_overlay():
    base()
    run = kuberoom("rightsize", "all", "--usage", usage_csv({"web": (10, 10)}), "--write")
    run.assert_refused("--write edits only plain manifest files")
