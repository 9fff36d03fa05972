"""Findings on their file and line, and errors, in the formats made for pull requests."""

from pathlib import Path

import pytest
import yaml

from kuberoom.render.annotations import github_command
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, pod_spec


@pytest.fixture
def source():
    first = yaml.safe_dump(
        deployment("a", pod_spec("1", "1Gi")), default_flow_style=True, width=999
    )
    Path("a, b.yaml").write_text(f"{first}---\n{yaml.safe_dump(deployment('b', pod_spec()))}")
    return "a, b.yaml"


@pytest.mark.parametrize("command", [["footprint"], ["fit", "--node", "cpu=4,memory=8Gi"]])
def test_a_finding_has_the_line_of_its_object(source, command):
    finding = kuberoom_json(*command, source).finding("no-requests")
    assert (finding["file"], finding["line"]) == (source, 3)


def test_sarif_gives_every_result_a_place(source):
    run = kuberoom("footprint", source, "--reserve", "cpu=1m", "-o", "sarif", "--strict")
    (log,) = run.json["runs"]
    places = {r["ruleId"]: r["locations"][0]["physicalLocation"] for r in log["results"]}
    file = {"artifactLocation": {"uri": "a%2C%20b.yaml"}}
    assert places == {
        "no-requests": file | {"region": {"startLine": 3}},
        "over-reserve": file | {"region": {"startLine": 1}},
    }
    assert (run.code, run.json["version"], log["properties"]["verdict"]) == (1, "2.1.0", "fail")


def test_each_line_for_github_is_one_command(source):
    verdict, finding = kuberoom("footprint", source, "-o", "github").out.splitlines()
    assert verdict.startswith("::notice title=kuberoom::PASS: ")
    assert finding.startswith("::warning file=a%2C b.yaml,line=3,title=no-requests::Deployment/")
    assert github_command("error", "5%\n::x", "a:b") == "::error title=a%3Ab::5%25%0A::x\n"


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("markdown", "**ERROR**: gone.yaml: no such file"),
        ("github", "::error title=kuberoom::gone.yaml: no such file"),
        ("sarif", '"executionSuccessful": false'),
    ],
)
def test_an_error_reaches_the_pull_request(style, text):
    run = kuberoom("footprint", "gone.yaml", "-o", style)
    assert (run.code, text in run.out, "gone.yaml" in run.err) == (2, True, True)
