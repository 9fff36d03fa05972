"""The hook definition, installed and run by the real pre-commit."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.analysis.footprint.helpers import SHOP
from tests.support.command import kuberoom
from tests.support.paths import ROOT
from tests.support.programs import require

CONFIG = """
repos:
  - repo: {repo}
    rev: {rev}
    hooks:
      - id: kuberoom-footprint
        args: [chart, --profile, "ci/*-values.yaml", --baseline, footprint.toml]
"""


def git(folder, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    command = [require("git"), "-C", folder, *identity, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def commit_all(folder):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return git(folder, "rev-parse", "HEAD")


def test_the_hook_blocks_growth(tmp_path, monkeypatch):
    require("helm")
    tool, user = tmp_path / "kuberoom", tmp_path / "user"
    shutil.copytree(ROOT / "src", tool / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, tool)
    shutil.copytree(SHOP, user / "chart")
    (user / ".pre-commit-config.yaml").write_text(CONFIG.format(repo=tool, rev=commit_all(tool)))
    monkeypatch.chdir(user)
    gate = "chart", "--profile", "ci/*-values.yaml", "--baseline", "footprint.toml"
    assert kuberoom("footprint", *gate, "--update").code == 0
    commit_all(user)
    # pip finds our dependencies here, and so has only kuberoom itself to build.
    borrowed = {"PYTHONPATH": sysconfig.get_path("purelib"), "PRE_COMMIT_HOME": str(tmp_path / "c")}

    def run_hooks():
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, env=os.environ | borrowed, capture_output=True, text=True)

    done = run_hooks()
    assert (done.returncode, "Passed" in done.stdout) == (0, True), done.stdout
    values = Path("chart/values.yaml")
    values.write_text(values.read_text().replace("448Mi", "449Mi"))
    git(user, "add", ".")
    done = run_hooks()
    assert done.returncode == 1
    assert "Deployment/default/worker: container worker" in done.stdout
