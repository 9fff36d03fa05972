"""Which findings are printed, and that names in tables stay whole."""

import json
import os
from pathlib import Path

import pytest

from tests.docs.pages import ROOT
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, node, pod, pod_spec, save
from tests.support.programs import require

NODE = ["--node", "cpu=4,memory=16Gi"]
RECORD = ROOT / "examples" / "kubelet" / "lab-record.json"


def accept(code, **more):
    pairs = {"code": code, "reason": "It is known.", **more}
    lines = (f'{key} = "{value}"' for key, value in pairs.items())
    Path("kuberoom.toml").write_text("\n".join(["[[accept]]", *lines]))


def bare():
    return save("s.json", deployment("api", pod_spec(), namespace="shop"))


@pytest.mark.parametrize("command", [["footprint"], ["fit", *NODE]])
@pytest.mark.parametrize(
    ("subject", "code"),
    [("*", 0), ("api", 0), ("shop/a*", 0), ("Deployment/shop/api", 0), ("pi", 1), ("other/api", 1)],
)
def test_an_accepted_warning_does_not_fail_strict(command, subject, code):
    accept("no-requests", subject=subject)

    result = kuberoom_json(*command, bare(), "--strict")

    assert (result.code, "no-requests" in result.codes) == (code, bool(code))
    assert [one["reason"] for one in result.json.get("accepted", [])] == ["It is known."] * (
        not code
    )


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        (["topology", "--vm=cpu=8,memory=8Gi", "--nodes=3", "--emit=k3d"], "fewer-nodes"),
        (["reserve", "derive", RECORD, "--emit=drop-in"], "vm-reserve-exceeded"),
    ],
    ids=["topology", "derive"],
)
def test_an_accepted_warning_does_not_fail_strict_with_emit_either(command, warning):
    assert kuberoom(*command, "--strict").code == 1
    accept(warning)

    result = kuberoom(*command, "--strict")

    assert (result.code, "apiVersion" in result.out) == (0, True)


def test_what_was_accepted_is_said_in_one_line():
    accept("no-requests")

    assert "1 no-requests finding (It is known.)" in kuberoom("footprint", bare()).out


def test_an_error_cannot_be_accepted():
    accept("insufficient-resources")

    result = kuberoom_json("fit", save("s.json", deployment("a", pod_spec("3"), replicas=2)), *NODE)

    assert (result.code, "insufficient-resources" in result.codes) == (1, True)


def test_a_reason_is_required():
    accept("no-requests", reason=" ")

    kuberoom("footprint", bare()).assert_refused("accept[0].reason")


def test_fit_folds_warnings_about_the_nodes_unless_they_decide():
    fit = ["fit", "--cluster", save("c.json", node("a"), pod("p", pod_spec("1", "1Gi"), node="a"))]

    assert "nothing-reserved (1)" in kuberoom(*fit).out
    assert "warning: nothing-reserved" not in kuberoom(*fit).out
    for flag in ("--strict", "-owide"):
        assert "warning: nothing-reserved" in kuberoom(*fit, flag).out


def test_a_long_name_is_neither_cut_nor_wrapped():
    names = [f"gke-production-europe-west4-general-purpose-{n}-5f8c7d9b-x2kq" for n in "ab"]
    cluster = save("c.json", node(names[0]), node(names[1], unschedulable=True))

    lines = kuberoom("nodes", "--cluster", cluster).out.splitlines()

    assert [line.split()[0] for line in lines if "0/110" in line][:2] == names


def test_profiles_with_equal_totals_share_their_rows(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(require("helm")).parent), prepend=os.pathsep)
    Path("chart/templates").mkdir(parents=True)
    Path("chart/Chart.yaml").write_text("{apiVersion: v2, name: c, version: 1.0.0}")
    template = json.dumps(deployment("api", pod_spec("{{ .Values.cpu }}", "1Gi")))
    Path("chart/templates/api.yaml").write_text(template)
    for name, cpu in {"dev": 1, "prod": 2, "test": 1}.items():
        Path(f"{name}.yaml").write_text(f"cpu: {cpu}")

    lines = kuberoom("footprint", "chart", "--profile", "*.yaml").out.splitlines()

    rows = [line.partition("steady")[0].strip() for line in lines if " steady " in line]
    assert rows == ["dev, test", "prod"]
