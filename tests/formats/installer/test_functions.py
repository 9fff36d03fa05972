"""The embedded functions, run by real shells and by real PowerShell."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from kuberoom.quantity import parse_amount
from tests.analysis.vm.support import PLATFORMS, reference, settings, stand_ins
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import GI, MI
from tests.support.programs import require

CMDLETS = {
    "topology": "Get-KuberoomTopology",
    "envelope": "Get-KuberoomEnvelope",
    "preflight": "Get-KuberoomPreflight",
    "write_dropin": "Write-KuberoomDropin",
    "vm": "Get-KuberoomVm",
}
# Gives PowerShell's results the shape of a shell's: messages, the line, then a status.
POWERSHELL_RUNNER = """
Set-StrictMode -Version Latest
$ErrorActionPreference = 'Stop'
function Show([scriptblock] $Call) {
    try {
        $all = @(& $Call 3>&1)
        $all | Select-Object -SkipLast 1 | ForEach-Object { [Console]::Error.WriteLine("$_") }
        $line = "$($all[-1])"
        "$line"
        "status $([int] ($line -match 'viable=false|refused'))"
    } catch {
        [Console]::Error.WriteLine($_.Exception.Message)
        'status 2'
    }
}
"""
# Dash has none of the features that came after Bash 3.2, so it shows that none is used.
SHELLS = list(filter(None, map(shutil.which, ("bash", "dash"))))
SHELLS += os.environ.get("KUBEROOM_TEST_SHELLS", "").split()


@pytest.fixture
def pwsh():
    return require("pwsh")


def embed(text=PLATFORMS):
    settings(text)
    for name in ("lib.sh", "lib.ps1"):
        Path(name).write_text("")
    assert kuberoom("embed", "lib.sh", "lib.ps1").code == 0


def run_everywhere(pwsh, calls):
    """Each call's fields and status, and all messages, which must be alike in every shell."""
    shell = "".join(
        f's=0; kuberoom_{name} {shlex.join(map(str, args))} || s=$?; echo "status $s"\n'
        for name, *args in calls
    )
    powershell = "".join(
        f"Show {{ {CMDLETS[name]} {' '.join(repr(str(arg)) for arg in args)} }}\n"
        for name, *args in calls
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


def test_published_figures(pwsh):
    embed("[envelope]\nwhole_cpus = true")
    topologies, envelopes = reference("topology"), reference("envelope")
    calls = [("topology", r["vm_cpu"], r["vm_memory_bytes"], r["wanted"]) for r in topologies]
    calls += [("envelope", r["allocatable_cpu"], r["allocatable_memory"]) for r in envelopes]

    replies, messages = run_everywhere(pwsh, calls)

    for row, (fields, status) in zip(topologies + envelopes, replies, strict=True):
        fields.pop("k3d_limit_bytes", None)
        assert len(fields) >= 3
        assert fields.items() <= row.items()
        assert status == (row["viable"] == "false")
    assert "Docker Desktop" in messages
    assert "minus overhead of 1000m CPU and 3221225472 bytes" in messages


def test_quantities_are_read_exactly_and_rounded_down(pwsh):
    embed('[envelope]\noverhead = "cpu=0,memory=0"\nfloor = "cpu=0,memory=1Mi"')
    memories = {
        "7.75Gi": 8321499136,
        "0.1Gi": 107374182,
        ".5Ki": 512,
        "1.08k": 1080,
        "008G": 8 * 10**9,
        "3M": 3 * 10**6,
        "2.T": 2 * 10**12,
        "1.999999Ti": 2199022156040,
        "107374182400m": 107374182,
        " 9007199254740993 ": 2**53 + 1,
    }
    cpus = {"1.5": 1500, "0.0019": 1, "250m": 250, "09": 9000, "1.9m": 1, "0": 0}
    calls = [*(("envelope", 1, text) for text in memories), *(("envelope", c, 1) for c in cpus)]

    replies, _ = run_everywhere(pwsh, calls)

    found = [int(fields["memory_bytes"]) for fields, _ in replies[: len(memories)]]
    found += [int(fields["cpu_millicores"]) for fields, _ in replies[len(memories) :]]
    assert found == [*memories.values(), *cpus.values()]


def test_an_unreadable_input_is_not_too_small(pwsh):
    embed()
    unreadable = ["", ".", "16GB", "1gi", "-1", "1.2.3", "1 Gi", "Gi", "9" * 19, "9999999Ti", "*"]
    calls = [
        *(("topology", 8, text) for text in unreadable),
        *(("topology", 8, "16Gi", wanted) for wanted in ("", 0, "two", "1.5", 10**6)),
        ("topology", 0, 0),
        ("topology",),
        ("envelope",),
        ("envelope", 8),
        ("envelope", 8, "16Gi", 4),
        ("envelope", "1Gi", "16Gi"),
        ("preflight", "", 8, "16Gi"),
        ("write_dropin", "a.conf", "laptop", "both", 8, "16Gi"),
        ("write_dropin", "", "laptop"),
        ("write_dropin", ".", "laptop"),
    ]

    replies, messages = run_everywhere(pwsh, calls)

    assert replies == [({}, 2)] * len(calls)
    assert len(messages.splitlines()) == len(calls)


@pytest.mark.parametrize(("anchor", "cpu", "memory"), [("largest", 7, 13), ("every", 3, 5)])
def test_anchors(pwsh, anchor, cpu, memory):
    embed(f'[envelope]\nanchor = "{anchor}"')

    [(fields, _)], _ = run_everywhere(pwsh, [("envelope", 8, "8Gi", 8, "16Gi", 4, "64Gi")])

    assert (int(fields["cpu_millicores"]), int(fields["memory_bytes"])) == (cpu * 1000, memory * GI)


def test_the_preflight_and_the_k3d_limit_agree_with_the_command(pwsh):
    embed()
    cases = [
        (platform, cpu, memory, wanted)
        for platform in ("laptop", "edge", "pi", "LAPTOP")
        for cpu, memory, wanted in ((10, 8321712128, 2), (7, 33333333333, 3), (1, 2_000_000, 1))
    ]
    calls = [*(("preflight", *case) for case in cases), ("topology", 7, 33333333333, 3)]

    [*replies, (plan, _)], messages = run_everywhere(pwsh, calls)

    for (platform, cpu, memory, wanted), (fields, status) in zip(cases, replies, strict=True):
        flags = ("--vm", f"cpu={cpu},memory={memory}", "--nodes", wanted, "--platform", platform)
        run = kuberoom_json("envelope", *flags)
        found = {"cpu": int(fields["cpu_millicores"]), "memory": int(fields["memory_bytes"])}
        assert (found, status) == (run.json["envelope"], run.code)
    assert plan["k3d_limit_bytes"] == "10501169000"  # a cap of 10753197169 is 10501169 whole KiB
    assert messages.count("was not measured") == 6


def amounts(name):
    document = yaml.safe_load(Path("run0", name).read_text())
    assert document.pop("kind") == "KubeletConfiguration"
    assert document.pop("apiVersion") == "kubelet.config.k8s.io/v1beta1"
    assert all(isinstance(v, str) for values in document.values() for v in values.values())
    return {
        field: {key: parse_amount(key, value) for key, value in values.items()}
        for field, values in document.items()
    }


def test_drop_ins(pwsh):
    embed()
    calls = [
        ("write_dropin", "new/folder/laptop.conf", "laptop"),
        ("write_dropin", "edge [1].conf", "edge"),
        ("write_dropin", "capped.conf", "laptop", "capped", 8, "16Gi", 2),
        ("write_dropin", "uncapped.conf", "laptop", "uncapped", 8, "16Gi", 2),
        ("write_dropin", "pi.conf", "pi"),
        ("write_dropin", "small.conf", "laptop", "capped", 8, "2Gi"),
    ]

    replies, messages = run_everywhere(pwsh, calls)

    assert replies == [({"dropin": "written"}, 0)] * 5 + [({"dropin": "refused"}, 1)]
    laptop = {
        "kubeReserved": {"cpu": 100, "memory": 1120 * MI},
        "evictionHard": {"memory.available": 256 * MI},
    }
    assert amounts("new/folder/laptop.conf") == laptop | {"systemReserved": {"memory": GI}}
    assert amounts("capped.conf") == laptop | {"systemReserved": {"cpu": 4000}}
    assert amounts("uncapped.conf")["systemReserved"] == {"cpu": 4000, "memory": 8704 * MI}
    edge = {"cpu": 50, "memory": 128 * MI, "ephemeral-storage": GI}
    assert amounts("edge [1].conf")["systemReserved"] == edge
    assert amounts("pi.conf") == {}
    assert "'pi' was not measured" in messages
    assert not Path("run0/small.conf").exists()


def test_a_drop_in_that_exists_is_never_rewritten(pwsh):
    embed()
    calls = [("write_dropin", "a.conf", platform) for platform in ("laptop", "laptop", "edge")]

    replies, messages = run_everywhere(pwsh, calls)

    assert [fields["dropin"] for fields, _ in replies] == ["written", "unchanged", "kept"]
    assert amounts("a.conf")["kubeReserved"]["cpu"] == 100
    assert messages.count("recreate the node") == 1


@pytest.mark.parametrize(
    ("engines", "expected"),
    [
        (
            {"docker": r"printf 'linux 10 8321712128\r\n'"},
            {"vm_cpu": "10", "vm_memory": "8321712128"},
        ),
        ({"docker": "exit 1", "podman": "echo linux 4 99"}, {"vm_cpu": "4", "vm_memory": "99"}),
        ({"docker": "echo ' 0 0'", "podman": "echo windows 4 99"}, {}),
        ({}, {}),
    ],
)
def test_the_vm_is_read_from_an_engine(pwsh, monkeypatch, engines, expected):
    embed()
    stand_ins(monkeypatch, **engines)

    replies, _ = run_everywhere(pwsh, [("vm",)])

    assert replies == [(expected, 0 if expected else 2)]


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
    example = Path(__file__).parents[3] / "examples" / "installer"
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
    assert f"2900m CPU and {(7680 - 1120 - 256 - 3072) * MI} bytes" in outputs[0]
