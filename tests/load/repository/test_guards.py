"""A repository cannot make us leave its checkout, loop, run its commands, or fetch anything."""

import functools
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.load.repository.helpers import (
    REPO,
    application,
    chart,
    cluster,
    counted,
    cpu_of,
    flux_source,
    footprint,
    helm_release,
    kustomization,
    overlay,
    uncounted,
    web,
    write,
)
from tests.support.programs import require


@pytest.fixture
def server():
    """Serves the folder `served` on loopback, and keeps the paths that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    Path("served").mkdir()
    handler = functools.partial(Handler, directory=Path("served").absolute())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", asked
        http.shutdown()


@pytest.fixture
def command():
    """A program that leaves the file `ran`."""
    path = Path(write("repo/run", f"#!/bin/sh\ntouch '{Path('ran').absolute()}'")).absolute()
    path.chmod(0o755)
    yield str(path)
    assert not Path("ran").exists()


def only_cause(run):
    (cause,) = uncounted(run).values()
    return cause


ESCAPES = {
    "a path": lambda: kustomization("a", "../outside"),
    "a linked folder": lambda: kustomization("a", "link"),
    "a base": lambda: kustomization("a", overlay("repo/o", resources=["../../outside"])[5:]),
    "a chart": lambda: helm_release("a", "../outside/chart"),
    "a link in a chart": lambda: helm_release("a", "linked"),
    "a values file": lambda: helm_release("a", "web", more={"valuesFiles": ["../outside/v.txt"]}),
    "an Argo CD path": lambda: application("a", {"path": "../outside"}),
    "Argo CD's values": lambda: application(
        "a", {"path": "web", "helm": {"valueFiles": ["../../outside/v.txt"]}}
    ),
    "a file parameter": lambda: application(
        "a", {"path": "web", "helm": {"fileParameters": [{"name": "a", "path": "../link/v.txt"}]}}
    ),
}


@pytest.mark.parametrize("make", ESCAPES.values(), ids=ESCAPES)
def test_paths_stay_inside_the_checkout(make):
    for folder in ("outside/chart", "repo/web", "repo/linked"):
        chart(folder)
    write("outside/web.yaml", web())
    write("outside/v.txt", {"replicas": 2})
    Path("repo/link").symlink_to("../outside")
    Path("repo/linked/templates/web.yaml").symlink_to(Path("outside/web.yaml").absolute())
    run = footprint(cluster(make()), *REPO)
    assert ("out of the checkout" in only_cause(run), cpu_of(run)) == (True, {})


def test_loops_are_refused():
    write("repo/a/all.yaml", web("a"), kustomization("b", "b"))
    write("repo/b/all.yaml", web("b"), kustomization("a", "a"))
    run = footprint(cluster(kustomization("a", "a")))
    assert "loop" in only_cause(run)
    assert cpu_of(run) == {"default/a": 100, "default/b": 100}
    overlay("o/x", resources=["../y"])
    overlay("o/y", resources=["../x"])
    footprint("o/x").assert_refused("loop")
    assert all("loop" in cause for cause in uncounted(footprint("o")).values())
    footprint(chart("c", dependencies=[{"name": "c", "repository": "file://."}])).assert_refused(
        "loop"
    )


def test_a_chart_that_makes_a_new_app_of_itself_ends():
    app = application("NAME", {"path": "c"})
    write("repo/apps/a.yaml", application("a", {"path": "c"}))
    chart("repo/c", Path(write("t", app)).read_text().replace("NAME", "{{ .Release.Name }}x"))
    assert "loop" in only_cause(footprint("repo/apps", *REPO))


REMOTES = {
    "a resource": lambda url: {"resources": [url]},
    "in capitals": lambda url: {"Resources": [url]},
    "a patch": lambda url: {"patches": [{"path": url}]},
    "a generator's file": lambda url: {
        "configMapGenerator": [{"name": "a", "files": [f"k={url}"]}]
    },
    "a transformer's file": lambda url: {
        "transformers": [
            f"apiVersion: builtin\nkind: PatchTransformer\nmetadata: {{name: a}}\npath: {url}"
        ]
    },
    "a chart": lambda url: {"helmCharts": [{"name": "web", "repo": url}]},
    "values": lambda url: {"helmCharts": [{"name": "here", "valuesFile": url}]},
}


@pytest.mark.parametrize("fields", REMOTES.values(), ids=REMOTES)
def test_a_kustomization_fetches_nothing(server, fields):
    url, asked = server
    chart("app/charts/here")
    assert url in only_cause(footprint(overlay("app", **fields(f"{url}/web.yaml"))))
    assert asked == []


def test_a_remote_base_is_found_through_repo():
    write("other/base/web.yaml", web())
    overlay("other/base", resources=["web.yaml"])
    overlay("app", resources=["https://git.example.test/other//base?ref=v1"], namePrefix="x-")
    assert "--repo https://git.example.test/other=PATH" in only_cause(footprint("app"))
    assert counted("app", "--repo", "git@git.example.test:other.git=other") == {
        "default/x-web": 100
    }


def test_neither_a_values_schema_nor_a_values_file_is_fetched(server):
    url, asked = server
    write(f"{chart('repo/web')}/values.schema.json", {"$ref": f"{url}/schema.json"})
    assert counted("repo/web") == {"default/release-name": 100}
    write("a.yaml", application("a", {"path": "web", "helm": {"valueFiles": [f"{url}/v.yaml"]}}))
    assert url in only_cause(footprint("a.yaml", *REPO))
    assert asked == []


def test_no_plugin_is_run(command):
    function = {"config.kubernetes.io/function": f"exec: {{path: {command}}}"}
    plugin = {
        "apiVersion": "a/v1",
        "kind": "Run",
        "metadata": {"name": "a", "annotations": function},
    }
    write("repo/app/plugin.yaml", plugin)
    footprint(overlay("repo/app", generators=["plugin.yaml"])).assert_refused("plugin Run")


def test_a_release_name_is_no_template():
    chart("repo/charts/web")
    folder = cluster(helm_release("a", releaseName='{{ env "HOME" | base }}'))
    assert "not a release name" in only_cause(footprint(folder))


def test_a_helmfile_runs_no_command_and_fetches_nothing(server, command):
    require("helmfile")
    url, asked = server
    hooks = [{"events": ["prepare", "cleanup"], "command": command}]
    chart("repo/web")
    secret = {"password": f"ref+httpjson://{url[7:]}/a?insecure=true#/a"}
    write("repo/v.yaml.gotmpl", secret)
    state = {
        "helmBinary": command,
        "hooks": hooks,
        "values": [secret, "v.yaml.gotmpl"],
        "environments": {"default": {"values": [secret, "v.yaml.gotmpl"]}},
        "repositories": [{"name": "r", "url": url}],
        "releases": [
            {"name": "a", "chart": "./web", "hooks": hooks, "values": [secret, "v.yaml.gotmpl"]},
            {"name": "b", "chart": "r/redis"},
        ],
    }
    run = footprint(write("repo/helmfile.yaml", state))
    assert "--chart redis=" in only_cause(run)
    assert cpu_of(run) == {"default/a": 100}
    for call in (f'exec "{command}" (list)', f'fetchSecretValue "{secret["password"]}"'):
        file = write("repo/helmfile.yaml.gotmpl", f"releases: [{{{{ {call} }}}}]")
        assert "could not be rendered" in only_cause(footprint(file))
    assert asked == []


def test_pull_fetches_an_exact_version_once(server, monkeypatch):
    url, asked = server
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    for arguments in (["package", chart("web"), "-d", "served"], ["repo", "index", "served"]):
        subprocess.run([require("helm"), *arguments], capture_output=True, check=True)
    source = {"kind": "HelmRepository", "name": "charts"}
    releases = (helm_release(name, "web", source, {"version": "1.0.0"}) for name in "ab")
    file = write("all.yaml", flux_source("HelmRepository", "charts", url), *releases)
    assert ("--pull" in only_cause(footprint(file)), asked) == (True, [])
    for _ in range(2):
        assert counted(file, "--pull") == {"shop/a": 100, "shop/b": 100}
    assert asked == ["/index.yaml", "/web-1.0.0.tgz"]

    chart("all", "", dependencies=[{"name": "web", "version": "1.x", "repository": url}])
    footprint("all").assert_refused("--chart web=PATH", "--pull")
    assert counted("all", "--pull") == {"default/release-name": 100}
    assert not Path("all/charts").exists()


def test_a_path_that_looks_like_a_patch_reads_no_file():
    write("repo/app/web.yaml", web())
    outside = Path(write("outside.yaml", web(replicas=9))).absolute()
    overlay("repo/app", resources=["web.yaml"], patchesStrategicMerge=[f"{web(replicas=2)}"])
    assert counted("repo/app") == {"default/web": 200}
    disguised = f"a: b\nc: {'/..' * 20}{outside}"
    run = footprint(overlay("repo/app", resources=["web.yaml"], patchesStrategicMerge=[disguised]))
    run.assert_refused("build` failed")


def test_links_in_a_folder_that_helm_ignores_do_no_harm():
    Path("repo/.git").mkdir(parents=True)
    Path(chart("repo"), ".venv").mkdir()
    Path("repo/.venv/python").symlink_to(Path(write("python", "")).absolute())
    footprint("repo").assert_refused("out of the checkout")
    write("repo/.helmignore", ".venv/")
    assert counted("repo") == {"default/release-name": 100}
