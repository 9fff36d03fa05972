"""The package as users get it: installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.paths import ROOT
from tests.support.programs import require


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(project):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", project)
    return next(Path("dist").glob("*.whl"))


def git_url(project):
    git = [
        require("git"),
        "-C",
        project,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
    ]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        run(*git, *step)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("packaged", [wheel, git_url])
def test_an_installed_copy_answers_as_a_kubectl_plugin(packaged, tmp_path):
    project, target = tmp_path / "project", tmp_path / "site"
    shutil.copytree(ROOT / "src", project / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--no-compile",
    ]
    run(*pip, "--target", target, packaged(project))

    def files(package):
        found = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package) for path in found}

    assert files(target / "kuberoom") == files(project / "src/kuberoom")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")]),
        "PATH": str(target / "bin"),
    }
    where = run(sys.executable, "-c", "import kuberoom; print(kuberoom.__file__)", env=environment)
    assert where.startswith(str(target))
    question = ["room", "footprint", ROOT / "examples/shop.yaml", "-o", "json"]
    answer = json.loads(run(require("kubectl"), *question, env=environment))
    assert answer["scenarios"]["steady"]["pods"] == 8
