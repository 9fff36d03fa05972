"""The GitHub Action and the Helm plugin."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.analysis.footprint.helpers import SHOP
from tests.support.paths import ROOT
from tests.support.programs import require

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
BIN = Path(sys.executable).parent


def run(*command, **environment):
    path = os.pathsep.join([str(BIN), str(Path(require("helm")).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, **environment}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_actionlint_accepts_the_action_and_the_recipe():
    """It reads an action's metadata but not its steps, so those are given as a workflow too."""
    folder = Path(".github/workflows")
    folder.mkdir(parents=True)
    Path(".git").mkdir()
    shutil.copy(ROOT / "action.yml", ".")
    recipe = (
        (ROOT / "docs/guides/ci.md").read_text().partition("```yaml\non:")[2].partition("```")[0]
    )
    (folder / "recipe.yml").write_text("on:" + recipe.replace("OWNER/kuberoom@COMMIT_OR_TAG", "./"))
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (folder / "steps.yml").write_text(yaml.safe_dump(steps))
    lint = require("actionlint"), f"-shellcheck={require('shellcheck')}"

    done = run(*lint)
    assert (done.returncode, done.stdout) == (0, "")

    (folder / "recipe.yml").write_text((folder / "recipe.yml").read_text().replace("source:", "x:"))
    assert 'missing input "source"' in run(*lint).stdout


@pytest.mark.parametrize(
    ("source", "code", "verdict"), [(SHOP, 1, "fail"), ("$(touch ran)", 2, "error")]
)
def test_the_actions_script_annotates_summarises_and_keeps_the_exit_code(source, code, verdict):
    Path("kuberoom").mkdir()
    Path("kuberoom/bin").symlink_to(BIN)
    step = ACTION["runs"]["steps"][-1]
    inputs = dict.fromkeys(step["env"], "") | {
        "SOURCE": f"{source}\n",
        "COMMAND": "footprint",
        "BASELINE": str(ROOT / "examples/shop-baseline.toml"),
        "ARGS": "--namespace=shop\n--set=database.replicas=2\n",
    }
    runner = {"RUNNER_TEMP": ".", "GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "output"}

    done = run("bash", "-eo", "pipefail", "-c", step["run"], **inputs, **runner)

    assert (done.returncode, Path("output").read_text()) == (code, f"verdict={verdict}\n")
    assert done.stdout.startswith("::error ")
    assert Path("summary").read_text().startswith(f"**{verdict.upper()}**")
    assert not Path("ran").exists()


def test_helm_installs_the_plugin_and_passes_on_its_namespace_and_exit_code(tmp_path):
    def helm(*arguments):
        return run(require("helm"), *arguments, HELM_DATA_HOME=str(tmp_path / "helm"))

    installed = helm("plugin", "install", ROOT)
    assert installed.returncode == 0, installed.stderr

    done = helm("room", "fit", SHOP, "--node", "cpu=1,memory=1Gi", "-o", "json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (1, "fail")
    assert (
        json.loads(helm("room", "footprint", SHOP, "-n", "till", "-o", "json").stdout)["quotas"][0][
            "namespace"
        ]
        == "till"
    )
    assert helm("room", "nodes").returncode == 2
