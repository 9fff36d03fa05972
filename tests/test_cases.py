"""Small inputs with their right answers, from bug reports and from Kubernetes' source.

Each folder under `cases` has a case.json, which lists checks. A check has `args`, run in a copy of
the folder with `-o json`; `exit`, the codes that are right; `why`; and optionally `json` (dotted
path to value), `says` and `omits` (text), and `unchanged` (files that must stay as they are).
"""

import json
import os
import shutil
from functools import reduce
from pathlib import Path

import pytest

from tests.support.command import kuberoom_json
from tests.support.programs import require

CASES = Path(__file__).parent / "cases"
PROGRAMS = {"Chart.yaml": "helm", "kustomization.yaml": "kustomize"}
CHECKS = [
    pytest.param(path.parent, check, id=f"{path.parent.relative_to(CASES).as_posix()}-{number}")
    for path in sorted(CASES.rglob("case.json"))
    for number, check in enumerate(json.loads(path.read_text()))
]


@pytest.mark.parametrize(("folder", "check"), CHECKS)
def test_a_case_gets_its_right_answer(folder, check, monkeypatch):
    for marker, program in PROGRAMS.items():
        if any(folder.rglob(marker)):
            monkeypatch.setenv("PATH", str(Path(require(program)).parent), prepend=os.pathsep)
    monkeypatch.chdir(shutil.copytree(folder, "case"))

    result = kuberoom_json(*check["args"])

    output = result.out + result.err
    assert result.code in check["exit"], check["why"]
    for path, wanted in check.get("json", {}).items():
        assert reduce(dict.get, path.split("."), result.json) == wanted, check["why"]
    assert [text for text in check.get("says", []) if text not in output] == []
    refused = ["No such option", "No such command", *check.get("omits", [])]
    assert [text for text in refused if text in output] == []
    for name in check.get("unchanged", []):
        assert Path(name).read_bytes() == (folder / name).read_bytes()
