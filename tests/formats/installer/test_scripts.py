"""The whole script that `embed` leaves: clean, and still the installer that it was."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.analysis.vm.support import PLATFORMS, stand_ins
from tests.formats.installer.shells import SHELLS, embed
from tests.support.command import kuberoom
from tests.support.objects import GI
from tests.support.paths import EXAMPLES
from tests.support.programs import require


@pytest.mark.parametrize("text", [PLATFORMS, ""])
def test_shellcheck_is_clean_and_only_local_is_beyond_posix(text):
    embed(text)

    for flags in (["--shell=bash"], ["--shell=sh", "--exclude=SC3043"]):
        done = subprocess.run(
            [require("shellcheck"), *flags, "lib.sh"], capture_output=True, text=True
        )
        assert (done.returncode, done.stdout) == (0, "")


def test_a_powershell_script_keeps_its_parameters(pwsh):
    Path("a.ps1").write_text(
        "using namespace System.IO\n[CmdletBinding()]\nparam([int] $Nodes)\n"
        "(Get-KuberoomTopology 8 16Gi $Nodes).cap_bytes\n",
        encoding="utf-16",
        newline="\r\n",
    )
    kuberoom("embed", "a.ps1")

    done = subprocess.run([pwsh, "-NoProfile", "a.ps1", "-Nodes", "2"], capture_output=True)

    assert (done.stdout, done.stderr) == (b"8053063680\n", b"")


def test_the_example_installers_are_current_clean_and_alike(pwsh, monkeypatch):
    example = EXAMPLES / "installer"
    bash, powershell = example / "install.sh", example / "install.ps1"
    config = ("--config", example / "kuberoom.toml")
    assert kuberoom("embed", bash, powershell, "--check", *config).code == 0
    subprocess.run([require("shellcheck"), bash], check=True)
    mkdir = shutil.which("mkdir")
    stand_ins(monkeypatch, docker=f"echo linux 8 {16 * GI}", mkdir=f'exec {mkdir} "$@"')

    outputs = []
    for command in ([SHELLS[0], bash], [pwsh, "-NoProfile", powershell]):
        outputs.append(subprocess.check_output([*command, "darwin-arm64"], text=True))
        Path("50-kuberoom.conf").unlink()

    assert outputs[0] == outputs[1]
    assert "2.9 CPU and 3.15Gi" in outputs[0]  # 7680 - 1120 - 256 - 3072 = 3232Mi
