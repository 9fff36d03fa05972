"""The folder of patches in real overlays, week after week, through the real Kustomize."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.command import kuberoom_json
from tests.support.objects import autoscaler, deployment, pod_spec, save
from tests.support.programs import require
from tests.support.usage import usage_csv

CPU = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 20}}


def patch(source, series):
    """`krr` asks for the CPU that is used, and 1.15 times the memory."""
    flags = "--usage", usage_csv(series), "--policy", "krr", "--patches", "prod/sizes"
    return kuberoom_json("rightsize", source, *flags)


def overlay(*components, **fields):
    Path("prod").mkdir(exist_ok=True)
    index = {"resources": ["../base"], "components": list(components), **fields}
    Path("prod/kustomization.yaml").write_text(json.dumps(index))
    built = subprocess.check_output([require("kustomize"), "build", "prod"])
    return list(yaml.safe_load_all(built))


def base(*objects):
    Path("base").mkdir()
    Path("base/kustomization.yaml").write_text("resources: [all.json]")
    save("base/all.json", *objects)


def sizes(objects):
    """Each Deployment's requests, then each autoscaler's target."""
    specs = [item["spec"] for item in objects]
    pods = [spec["template"]["spec"] for spec in specs if "template" in spec]
    metrics = [spec["metrics"][0] for spec in specs if "metrics" in spec]
    return [
        *(tuple(pod["containers"][0]["resources"]["requests"].values()) for pod in pods),
        *(metric["resource"]["target"]["averageUtilization"] for metric in metrics),
    ]


@pytest.mark.parametrize("prefix", ["", "prod-"])
def test_two_weeks_in_an_overlay_that_sets_the_namespace(prefix):
    scaler = autoscaler("api", 1, 5, metrics=[{"type": "Resource", "resource": CPU}])
    base(*(deployment(name, pod_spec("1", "1Gi")) for name in ("api", "web")), scaler)
    fields = {"namespace": "shop", "namePrefix": prefix}
    original = overlay(**fields)

    patch("prod", {f"{prefix}api": (250, 200), f"{prefix}web": (100, 400)})
    assert sizes(overlay("sizes", **fields)) == [("250m", "230Mi"), ("100m", "460Mi"), 80]

    # Only api's CPU changes. Its memory and all of web must not go back to the base's.
    patch("prod", {f"{prefix}api": (500, 200)})
    second = overlay("sizes", **fields)
    assert sizes(second) == [("500m", "230Mi"), ("100m", "460Mi"), 40]
    assert {item["metadata"]["namespace"] for item in second} == {"shop"}
    assert overlay("sizes", "sizes/rollback", **fields) == original


def test_one_name_in_two_namespaces_is_patched_only_where_it_changes():
    base(
        deployment("api", pod_spec("1", "1Gi"), namespace="a"),
        deployment("api", pod_spec("2", "1Gi"), namespace="b"),
    )
    Path("kuberoom.toml").write_text(
        '[[rightsize.override]]\nworkload = "a/api"\ncpu = "500m"\nreason = "a test"'
    )

    patch("base", {"other": (1, 1)})

    assert sizes(overlay("sizes")) == [("500m", "1Gi"), ("2", "1Gi")]


def test_an_unused_patch_is_replaced_and_that_of_a_workload_out_of_view_is_kept():
    api, web = (deployment(name, pod_spec("1", "230Mi")) for name in ("api", "web"))
    base(api, web)
    patch("base", {"api": (250, 400), "web": (100, 200)})

    patch(save("api.json", api), {"api": (500, 200)})

    assert sorted(sizes(overlay("sizes"))) == [("100m", "230Mi"), ("500m", "230Mi")]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [(lambda _: "[]", "were edited"), (lambda t: f"# mine\n{t}", "not overwritten")],
)
def test_an_edited_patch_is_not_replaced(edit, cause):
    base(deployment("api", pod_spec("1", "1Gi")))
    patch("base", {"api": (250, 200)})
    file = Path("prod/sizes/default_deployment_api.yaml")
    file.write_text(edited := edit(file.read_text()))

    patch("base", {"api": (500, 200)}).assert_refused(cause)

    assert file.read_text() == edited
