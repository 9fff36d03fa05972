"""Flux repositories, with the real Helm and Kustomize. The rules are from Flux's own docs."""

import base64
import shutil
from pathlib import Path

import pytest

import kuberoom as library
from kuberoom.formats.substitution import substitute
from tests.load.repository.helpers import (
    chart,
    cluster,
    counted,
    cpu_of,
    custom,
    flux_source,
    footprint,
    helm_release,
    kustomization,
    overlay,
    uncounted,
    web,
    write,
)
from tests.support.command import kuberoom, kuberoom_json

ENCRYPTED = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"


def scale(replicas):
    patch = f"- {{op: replace, path: /spec/replicas, value: {replicas}}}"
    return {"target": {"kind": "Deployment"}, "patch": patch}


def test_patches_components_prefix_and_target_namespace():
    write("repo/app/web.yaml", web())
    overlay("repo/app", resources=["web.yaml"], namespace="own", patches=[scale(2)])
    write("repo/extra/more.yaml", web("more"))
    overlay("repo/extra", kind="Component", resources=["more.yaml"])
    fields = {"targetNamespace": "shop", "namePrefix": "x-", "components": ["../extra"]}
    folder = cluster(kustomization("app", "./app", patches=[scale(3)], **fields))
    assert counted(folder) == counted("repo") == {"shop/x-web": 300, "shop/x-more": 300}


def test_a_folder_with_no_kustomization_is_read_to_any_depth():
    write("repo/apps/a/deep/web.yaml", web("a"))
    write("repo/apps/b/web.yaml", web("b"))
    write("repo/apps/b/unused.yaml", web("unused"))
    overlay("repo/apps/b", resources=["web.yaml"])
    Path("repo/empty").mkdir()
    folder = cluster(kustomization("apps", "apps"), kustomization("empty", "empty"))
    assert counted(folder) == {"default/a": 100, "default/b": 100}


def test_the_patches_of_flux_system_reach_the_other_kustomizations():
    write("repo/app/web.yaml", web(replicas="${COUNT}"))
    folder = cluster(kustomization("app", "app"))
    patch = "- {op: add, path: /spec/postBuild, value: {substitute: {COUNT: '4'}}}"
    patches = [{"target": {"name": "app"}, "patch": patch}]
    own = kustomization("flux-system", "./clusters/prod", patches=patches)
    write(f"{folder}/flux-system/gotk-sync.yaml", own)
    assert counted(folder) == {"default/web": 400}


def test_variables_from_a_later_kustomization_then_inline_then_the_flag():
    write("repo/app/web.yaml", web(replicas="${COUNT}", cpu="${CPU}"))
    data = {"COUNT": "2", "CPU": "50m"}
    write("repo/config/c.yaml", custom("v1", "ConfigMap", "sizes", "flux-system", data=data))
    post = {"substituteFrom": [{"kind": "ConfigMap", "name": "sizes"}], "substitute": {"CPU": "1"}}
    folder = cluster(kustomization("app", "app", postBuild=post), kustomization("z", "config"))
    assert counted(folder) == {"default/web": 2000}
    assert counted(folder, "--var", "COUNT=5") == {"default/web": 5000}


def test_an_encrypted_variable_is_unknown_only_where_it_can_change_a_size():
    hidden = dict.fromkeys(("DOMAIN", "COUNT"), ENCRYPTED)
    secret = custom("v1", "Secret", "vars", "flux-system", stringData=hidden)
    post = {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}
    folder = cluster(secret, kustomization("app", "app", postBuild=post))
    chart("repo/charts/web")
    write("repo/app/a.yaml", helm_release("web", values={"host": "a.${DOMAIN}"}))
    assert counted(folder) == {"shop/web": 100}
    write("repo/app/b.yaml", web("b", replicas="${COUNT}"))
    run = footprint(folder)
    assert "--var COUNT=VALUE" in uncounted(run)["Kustomization/flux-system/app"]
    assert cpu_of(run) == {"shop/web": 100}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("${v} $v $${v} ${none}.", "a-b.c $v ${v} ."),
        ("${none:=1} ${none:-${v}} ${v:=1}", "1 a-b.c a-b.c"),
        ("${v:2} ${v:2:1} ${#v} ${v^^} ${v^}", "b.c b 5 A-B.C A-b.c"),
        ("${v/-/_} ${v%.*} ${v#*-} ${v/#a/z}", "a_b.c a-b b.c z-b.c"),
    ],
)
def test_substitution(text, wanted):
    assert substitute(text, lambda name, _: {"v": "a-b.c"}.get(name, "")) == wanted


def test_values_in_their_order_and_a_release_named_after_its_target():
    chart("repo/charts/web")
    encoded = base64.b64encode(b"{cpu: 300m, replicas: 7}").decode()
    sources = [
        {"kind": "ConfigMap", "name": "a"},
        {"kind": "Secret", "name": "b", "valuesKey": "more"},
        {"kind": "ConfigMap", "name": "a", "valuesKey": "count", "targetPath": "replicas"},
        {"kind": "Secret", "name": "gone", "optional": True},
        {"kind": "Secret", "name": "gone", "targetPath": "auth.password"},
    ]
    folder = cluster(
        custom("v1", "ConfigMap", "a", "shop", data={"values.yaml": "cpu: 9", "count": "2"}),
        custom("v1", "Secret", "b", "shop", data={"more": encoded}),
        helm_release("web", valuesFrom=sources, values={"replicas": 5}, targetNamespace="live"),
    )
    assert counted(folder) == {"live/live-web": 600}


def test_values_that_are_not_in_the_repository_are_unknown_until_given():
    chart("repo/charts/web")
    folder = cluster(helm_release("web", valuesFrom=[{"kind": "Secret", "name": "s"}]))
    assert "Secret/shop/s" in uncounted(footprint(folder))["HelmRelease/shop/web"]
    own = write("s.yaml", custom("v1", "Secret", "s", "shop", stringData={"values.yaml": "cpu: 2"}))
    assert counted(folder, own) == {"shop/web": 2000}


def test_values_files_a_null_and_a_post_renderer():
    template = Path(chart("repo/charts/web"), "templates/all.yaml")
    template.write_text(template.read_text().replace(".Values.cpu", '.Values.cpu | default "7m"'))
    write("repo/big.yaml", {"replicas": 1, "cpu": 2})
    renderers = [{"kustomize": {"patches": [scale(3)]}}]
    folder = cluster(
        helm_release("a", more={"valuesFiles": ["big.yaml"]}, postRenderers=renderers),
        helm_release("b", values={"cpu": None}),
    )
    assert counted(folder) == {"shop/a": 6000, "shop/b": 7}


def test_all_that_is_missing_is_in_one_finding_and_flags_supply_it():
    repository = {"kind": "HelmRepository", "name": "charts"}
    oci = helm_release("b")
    oci["spec"] = {"chartRef": {"kind": "OCIRepository", "name": "b"}}
    folder = cluster(
        web("own"),
        flux_source("HelmRepository", "charts", "https://me:hush@charts.example.test"),
        flux_source("OCIRepository", "b", "oci://oci.example.test/x/redis", ref={"tag": "2.0.0"}),
        flux_source("GitRepository", "team", "ssh://git@git.example.test/team"),
        helm_release("a", "nginx", repository),
        oci,
        helm_release("c", "./web", {"kind": "GitRepository", "name": "team"}),
    )
    run = footprint(folder)
    (message,) = uncounted(run).values()
    for flag in ("--chart nginx=", "--chart redis=", "--repo ssh://git@git.example.test/team="):
        assert flag in message
    assert ("hush" in run.out, cpu_of(run)) == (False, {"default/own": 100})
    chart("team/web")
    given = {"nginx": "team/web", "redis": "team/web"}
    options = library.HelmOptions(charts=given, repos={"https://git.example.test/team.git": "team"})
    report = library.report_data(library.compute_footprint(folder, helm=options))
    assert (report["verdict"], report["scenarios"]["steady"]["cpu"]) == ("pass", 400)
    assert "chart-version-differs" in [finding["code"] for finding in report["findings"]]


def test_an_app_that_fails_hides_no_other_and_can_be_ignored():
    chart("repo/charts/web")
    chart("repo/charts/bad", '{{ fail "set a licence" }}')
    odd = helm_release("odd", values=[1])
    folder = cluster(helm_release("bad", "charts/bad"), helm_release("web"), odd)
    run = footprint(folder)
    assert "set a licence" in uncounted(run)["HelmRelease/shop/bad"]
    assert "values" in uncounted(run)["HelmRelease/shop/odd"]
    assert cpu_of(run) == {"shop/web": 100}
    write("kuberoom.toml", 'footprint.ignore = ["HelmRelease/bad", "HelmRelease/odd"]')
    assert counted(folder) == {"shop/web": 100}


def test_an_artifact_that_is_put_together_from_the_repository():
    write("repo/apps/base/web.yaml", web())
    overlay("repo/apps/base", resources=["web.yaml"])
    overlay("repo/apps/prod", resources=["../base"], patches=[scale(2)])
    copies = [{"from": "@all/apps/**", "to": "@artifact/"}]
    spec = {
        "sources": [{"alias": "all", "kind": "GitRepository", "name": "flux-system"}],
        "artifacts": [{"name": "apps", "copy": copies}],
    }
    api = "source.extensions.fluxcd.io/v1beta1"
    folder = cluster(
        custom(api, "ArtifactGenerator", "all", "flux-system", spec=spec),
        kustomization("apps", "./prod", sourceRef={"kind": "ExternalArtifact", "name": "apps"}),
    )
    assert counted(folder) == {"default/web": 200}


def test_each_cluster_gets_its_own_command():
    cluster(web(), name="prod")
    cluster(web("other"), name="staging")
    kuberoom("fit", "repo", "--node", "cpu=1,memory=1Gi").assert_refused(
        "kuberoom fit repo/clusters/prod", "kuberoom fit repo/clusters/staging"
    )


def test_every_command_follows_a_repository_with_progress_and_changes_nothing_in_it():
    chart("repo/charts/web")
    folder = cluster(helm_release("web", values={"cpu": 1}))
    before = sorted(Path("repo").rglob("*"))
    assert kuberoom("fit", folder, "--node", "cpu=1,memory=1Gi").code == 1
    run = kuberoom_json("envelope", folder, "--node", "cpu=4,memory=4Gi")
    assert run.json["envelope"]["cpu"] == 4000 - 1000
    seen = []
    library.compute_footprint(folder, progress=lambda *step: seen.append(step))
    assert ("Rendering apps", 2, 2) in seen
    assert sorted(Path("repo").rglob("*")) == before
    shutil.rmtree("repo/charts")
    assert kuberoom("fit", folder, "--node", "cpu=1,memory=1Gi").code == 3
