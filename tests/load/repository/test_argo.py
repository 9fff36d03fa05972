"""Argo CD repositories, with the real Helm and Kustomize. The rules are from Argo CD's own docs."""

import subprocess

import pytest

from tests.load.repository.helpers import (
    REPO,
    URL,
    application,
    chart,
    counted,
    cpu_of,
    custom,
    footprint,
    overlay,
    uncounted,
    web,
    write,
)
from tests.support.command import kuberoom
from tests.support.objects import job, pod_spec
from tests.support.programs import require


def apps(*objects):
    write("repo/apps/all.yaml", *objects)
    return "repo/apps", *REPO


def application_set(generators, name, source, **spec):
    template = application(name, source)
    template = {"metadata": {"name": name}, "spec": template["spec"]}
    spec |= {"generators": generators, "template": template}
    return custom("argoproj.io/v1alpha1", "ApplicationSet", "all", "argocd", spec=spec)


def test_values_object_replaces_values_and_parameters_win():
    chart("repo/web")
    write("repo/web/envs/a.yaml", {"replicas": 2})
    write("repo/web/envs/b.yaml", {"replicas": 3})
    files = {"valueFiles": ["envs/*.yaml", "gone.yaml"], "ignoreMissingValueFiles": True}
    parameters = [{"name": "cpu", "value": "2"}, {"name": "hosts", "value": "a,b"}]
    found = apps(
        application("a", {"path": "web", "helm": files | {"values": "cpu: 200m"}}),
        application("b", {"path": "web", "helm": {"values": "cpu: 9", "valuesObject": {"x": 1}}}),
        application("c", {"path": "web", "helm": {"parameters": parameters, "releaseName": "d"}}),
    )
    assert counted(*found) == {"shop/a": 600, "shop/b": 100, "shop/d": 2000}


def test_a_chart_from_elsewhere_with_values_from_the_repository():
    write("repo/values/prod.yaml", {"replicas": 4})
    remote = {"repoURL": "https://charts.example.test", "chart": "web", "targetRevision": "1.0.0"}
    helm = {"helm": {"valueFiles": ["$values/values/prod.yaml"]}}
    found = apps(application("a", remote | helm, {"ref": "values"}))
    assert "--chart web=PATH" in uncounted(footprint(*found))["Application/argocd/a"]
    assert counted(*found, "--chart", f"web={chart('web')}") == {"shop/a": 400}


def test_a_folder_is_read_to_the_depth_and_by_the_patterns_given():
    for name in ("top", "deep/in", "deep/skip"):
        write(f"repo/plain/{name}.yaml", web(name.replace("/", "-")))
    assert counted(*apps(application("a", {"path": "plain"}))) == {"shop/top": 100}
    directory = {"recurse": True, "exclude": "{*skip*,top.yaml}"}
    found = apps(application("a", {"path": "plain", "directory": directory}))
    assert counted(*found) == {"shop/deep-in": 100}


def test_an_app_of_apps_that_manages_itself_counts_each_once_from_the_root():
    chart("repo/charts/web")
    write("repo/charts/web/.argocd-source-a.yaml", {"helm": {"valuesObject": {"replicas": 2}}})
    write("repo/worker/web.yaml", web("worker"))
    overlay("repo/worker", resources=["web.yaml"])
    kustomize = {"namePrefix": "x-", "replicas": [{"name": "worker", "count": "3"}]}
    apps(
        application("root", {"path": "apps"}),
        application("a", {"path": "charts/web"}),
        application("b", {"path": "worker", "kustomize": kustomize}),
    )
    git = [require("git"), "-C", "repo"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "remote", "add", "origin", "git@git.example.test:fleet"], check=True)
    assert counted("repo") == counted("repo/apps") == {"shop/a": 200, "shop/x-worker": 300}


@pytest.mark.parametrize(
    ("go", "name", "path"),
    [
        (False, "{{path.basename}}-{{ size }}", "{{path}}"),
        (True, "{{ index .path.segments 1 | lower }}-{{ .size }}", "{{ .path.path }}"),
    ],
)
def test_a_set_of_git_folders_and_a_list(go, name, path):
    for folder in "abc":
        chart(f"repo/charts/{folder}")
    directories = [{"path": "charts/*"}, {"path": "charts/c", "exclude": True}]
    git = {"git": {"repoURL": URL, "directories": directories}}
    matrix = {
        "matrix": {"generators": [git, {"list": {"elements": [{"size": "1"}, {"size": "2"}]}}]}
    }
    helm = {"parameters": [{"name": "replicas", "value": "{{.size}}" if go else "{{size}}"}]}
    made = application_set([matrix], name, {"path": path, "helm": helm}, goTemplate=go)
    assert counted(*apps(made)) == {f"shop/{f}-{n}": 100 * n for f in "ab" for n in (1, 2)}


def test_what_cannot_be_followed_is_named_and_hides_nothing():
    write("repo/plain/web.yaml", web())
    write("repo/plain/more.jsonnet", "{}")
    generators = [{"clusters": {}}, {"list": {"elements": [{"name": "a"}]}}]
    found = apps(
        application_set(generators, "{{name}}", {"path": "plain"}),
        application("b", {"path": "plain", "plugin": {"name": "tanka"}}),
    )
    run = footprint(*found)
    said = uncounted(run)
    assert "clusters generator" in said["ApplicationSet/argocd/all"]
    assert "Jsonnet" in said["Application/argocd/a"]
    assert "plugin" in said["Application/argocd/b"]
    assert cpu_of(run) == {"shop/web": 100}


def test_each_destination_is_an_environment():
    chart("repo/web")
    big = {"path": "web", "helm": {"releaseName": "web", "valuesObject": {"replicas": 9}}}
    found = apps(
        application("web", {"path": "web"}),
        application("prod", big, server="https://prod.example.test"),
    )
    kuberoom("footprint", *found).assert_refused(
        "repo/apps --environment in-cluster", "repo/apps --environment https://prod.example.test"
    )
    assert counted(*found, "--environment", "https://prod.example.test") == {"shop/web": 900}
    assert counted(*found, "--environment", "in-cluster") == {"shop/web": 100}
    kuberoom("footprint", *found, "--environment", "qa").assert_refused("qa", "in-cluster")


def test_a_helm_install_hook_runs_at_every_sync():
    hook = {"annotations": {"helm.sh/hook": "pre-install"}}
    write("repo/plain/all.yaml", web(), job("migrate", pod_spec("2"), metadata=hook))
    run = footprint(*apps(application("a", {"path": "plain"})))
    assert run.json["scenarios"]["rollout"]["cpu"] == 2100
