"""Calling the embedded functions in real shells and in real PowerShell."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.analysis.vm.support import PLATFORMS
from tests.support.command import kuberoom, settings

# Dash has none of the features that came after Bash 3.2, so it shows that none is used.
SHELLS = list(filter(None, map(shutil.which, ("bash", "dash"))))


def embed(text=PLATFORMS):
    settings(text)
    for name in ("lib.sh", "lib.ps1"):
        Path(name).write_text("")
    assert kuberoom("embed", "lib.sh", "lib.ps1").code == 0


CMDLETS = {
    "topology": "Get-KuberoomTopology",
    "envelope": "Get-KuberoomEnvelope",
    "preflight": "Get-KuberoomPreflight",
    "write_dropin": "Write-KuberoomDropin",
    "cluster_envelope": "Get-KuberoomClusterEnvelope",
    "vm": "Get-KuberoomVm",
}
# Gives PowerShell's results the shape of a shell's: messages, the line, then a status.
POWERSHELL_RUNNER = """
Set-StrictMode -Version Latest
$ErrorActionPreference = 'Stop'
function Show([scriptblock] $Call) {
    try {
        $line = & $Call 3>&1 | ForEach-Object {
            if ($_ -is [Management.Automation.WarningRecord]) { [Console]::Error.WriteLine("$_") }
            else { "$_" }
        }
        "$line"
        "status $([int] ($line -match 'viable=false|refused'))"
    } catch {
        [Console]::Error.WriteLine($_.Exception.Message)
        'status 2'
    }
}
"""


def quoted(argument):
    return f"'{argument}'"


def run_everywhere(pwsh, calls):
    """Each call's fields and status, and all messages, which must be alike in every shell."""
    shell = "".join(
        f's=0; kuberoom_{name} {shlex.join(map(str, args))} || s=$?; echo "status $s"\n'
        for name, *args in calls
    )
    powershell = "".join(
        f"Show {{ {CMDLETS[name]} {' '.join(map(quoted, args))} }}\n" for name, *args in calls
    )
    Path("calls.sh").write_text(f"set -eu\n. ../lib.sh\n{shell}")
    Path("calls.ps1").write_text(f"{POWERSHELL_RUNNER}. ../lib.ps1\n{powershell}")
    commands = [[pwsh, "-NoProfile", "../calls.ps1"], *([s, "../calls.sh"] for s in SHELLS)]
    results = []
    for number, command in enumerate(commands):
        folder = Path(f"run{number}")
        folder.mkdir(exist_ok=True)
        done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
        files = {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        results.append((done.stdout, done.stderr, files))
    assert results[1:] == [results[0]] * len(SHELLS)
    replies = re.findall(r"(?:(\w+=.*)\n)?status (\d)", results[0][0].decode())
    parsed = [(dict(re.findall(r"(\w+)=(\w+)", line)), int(status)) for line, status in replies]
    assert len(parsed) == len(calls)
    return parsed, results[0][1].decode()
