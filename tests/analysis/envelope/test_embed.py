import codecs
import re
import shutil
from pathlib import Path

import pytest

from tests.analysis.reserve.support import samples_csv
from tests.analysis.vm.support import PLATFORMS
from tests.support.command import kuberoom, kuberoom_json, settings
from tests.support.paths import SAMPLES

BASH, POWERSHELL = Path("install.sh"), Path("install.ps1")
BLOCK = re.compile(r"# >>> kuberoom.*# <<< kuberoom block <<<\r?\n", re.S)


@pytest.fixture
def installers():
    settings(PLATFORMS)
    BASH.write_text("#!/bin/bash\necho hello\n")
    POWERSHELL.write_text("'hello'\n")
    assert kuberoom("embed", BASH, POWERSHELL).code == 0


def check():
    before = BASH.read_bytes(), POWERSHELL.read_bytes()
    run = kuberoom_json("embed", BASH, POWERSHELL, "--check")
    assert (BASH.read_bytes(), POWERSHELL.read_bytes()) == before
    return run


def test_a_second_run_changes_nothing(installers):
    inode = BASH.stat().st_ino

    run = kuberoom_json("embed", BASH, POWERSHELL)

    assert [file["state"] for file in run.json["files"]] == ["current", "current"]
    assert (BASH.stat().st_ino, check().code) == (inode, 0)
    assert run.json["platforms"] == ["edge", "laptop"]
    assert run.finding("platform-unmeasured")["subject"] == "pi"


@pytest.mark.parametrize(
    ("script", "old", "new", "message"),
    [
        (BASH, "VM_RESERVE=1073741824", "VM_RESERVE=1", "is 1, but should be 1073741824"),
        (BASH, "VM_RESERVE=1073741824", "VM_RESERVE=", "KUBEROOM_VM_RESERVE is blank"),
        (BASH, "KUBEROOM_NODES=1\n", "", "KUBEROOM_NODES is missing"),
        (BASH, "memory: 1120Mi", "memory: 1Mi", "should be `memory: 1120Mi`"),
        (BASH, "  cap=$((usable / nodes))\n", "", "lacks 1 line"),
        (POWERSHELL, "FLOOR_CPU = 1000L", "FLOOR_CPU = ''", "KUBEROOM_FLOOR_CPU is blank"),
        (POWERSHELL, "$KUBEROOM_NODES =", "exit\n$KUBEROOM_NODES =", "1 line too many"),
    ],
)
def test_drift_is_named_and_mended(installers, script, old, new, message):
    good = script.read_text()
    script.write_text(good.replace(old, new))

    run = check()

    line = good[: good.index(old)].count("\n") + 1
    assert (run.code, run.finding("block-drifted")["subject"]) == (1, f"{script}:{line}")
    assert message in run.finding("block-drifted")["message"]
    kuberoom("embed", script)
    assert script.read_text() == good


def test_one_file_lagging_or_without_a_block_is_drift(installers):
    settings(PLATFORMS + '[topology]\nvm_reserve = "2Gi"')
    kuberoom("embed", BASH)
    assert check().finding("block-lagging")["subject"] == "install.ps1"

    POWERSHELL.write_text("'hello'\n")
    assert (check().code, check().codes[0]) == (1, "block-missing")


def test_line_endings_changed_at_checkout_are_no_drift(installers):
    POWERSHELL.write_bytes(POWERSHELL.read_bytes().replace(b"\n", b"\r\n"))

    assert check().code == 0


PARAM = '[CmdletBinding()]\nparam(\n  [string] $A = \')\', # (\n  $B = "`")" <# ) #>\n) # end\n'


@pytest.mark.parametrize(
    ("name", "head", "tail"),
    [
        ("a.sh", "#!/usr/bin/env bash\n# shellcheck disable=SC1\n", "\n# caf\xe9 \necho 1"),
        ("install", "#!/bin/sh\n", "set -e\n"),
        ("a.bash", "", ""),
        ("a.ps1", "#Requires -Version 5\r\n<#\r\n.SYNOPSIS\r\n#>\r\n", "[int] $x = 1\r\n\n"),
        ("a.PS1", f"<# help #>\n\nusing namespace System.IO\n{PARAM}", "$A\n"),
        ("a.psm1", "", "function f { param($x) }\n"),
    ],
)
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [(b"", "latin-1"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")],
)
def test_the_rest_of_a_file_stays_byte_for_byte(name, head, tail, bom, encoding):
    script = Path(name)
    script.write_bytes(bom + (head + tail).encode(encoding))
    script.chmod(0o751)

    for nodes in (1, 2):
        settings(f"[topology]\nnodes = {nodes}")
        assert kuberoom_json("embed", name).json["files"][0]["state"] == "written"

    content = script.read_bytes()
    assert content.startswith(bom)
    text = content.removeprefix(bom).decode(encoding)
    assert BLOCK.split(text) == [head, tail]
    block = BLOCK.search(text)[0]
    assert block.count("\r\n") == (block.count("\n") if "\r" in head else 0)
    assert script.stat().st_mode & 0o777 == 0o751


def test_empty_markers_choose_the_place():
    BASH.write_text("a\n# >>> kuberoom block >>>\n# <<< kuberoom block <<<\nb\n")

    kuberoom("embed", BASH)

    assert BLOCK.split(BASH.read_text()) == ["a\n", "b\n"]


BEGIN, END = "# >>> kuberoom block v1 >>>\n", "# <<< kuberoom block <<<\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.sh", None, "b.sh: cannot be read"),
        ("b.py", "print()\n", "neither a Bash nor"),
        ("b.sh", f"x\n{BEGIN}y\n", "b.sh:2: the block never ends"),
        ("b.sh", END + BEGIN, "b.sh:1: the block never begins"),
        ("b.sh", 2 * (BEGIN + END), "b.sh:3: a second"),
        ("b.sh", BEGIN.replace("v1", "v2") + END, "upgrade kuberoom"),
        ("b.ps1", "param()\nprocess { 1 }\n", "put the lines"),
        ("b.ps1", "param($a) $a\n", "put the lines"),
        ("b.ps1", "param($a\n$a\n", "put the lines"),
    ],
)
def test_one_bad_file_leaves_all_untouched(name, text, cause):
    BASH.write_text("echo\n")
    if text is not None:
        Path(name).write_text(text)

    kuberoom("embed", BASH, name).assert_refused(cause)

    assert BASH.read_text() == "echo\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[reserve]\nrecords = ["lost.json"]', "lost.json"),
        ('[envelope]\nfloor = { "nvidia.com/gpu" = 1 }', "nvidia.com/gpu"),
        ('[envelope]\nfloor = "memory=0"\noverhead = "cpu=1,memory=0"', "no memory"),
        ('[reserve.platform."a\'$(b)"]\nkube_reserved = "cpu=1,memory=1Gi"', "cannot be named"),
    ],
)
def test_bad_settings_write_nothing(text, cause):
    settings(text)
    BASH.write_text("echo\n")

    kuberoom("embed", BASH).assert_refused(cause)

    assert BASH.read_text() == "echo\n"


def test_a_signed_script_earns_a_warning():
    POWERSHELL.write_text("1\n# SIG # Begin signature block\n")

    assert "signature-broken" in kuberoom_json("embed", POWERSHELL).codes


def test_a_version_1_block_is_still_replaced():
    shutil.copy(SAMPLES / "installer-block-v1.sh", BASH)

    assert kuberoom("embed", BASH).code == 0
    assert BLOCK.split(BASH.read_text()) == ["#!/bin/bash\n", "kuberoom_topology 8 16Gi\n"]


def test_the_records_feed_both_languages(installers):
    samples = Path(samples_csv("mac.csv")).read_text()
    settings('[reserve.platform.darwin-arm64]\nrecords = ["mac.csv"]')

    kuberoom("embed", BASH, POWERSHELL)

    for script in (BASH, POWERSHELL):
        assert "kubeReserved:\n  cpu: 100m\n  memory: 1120Mi\n" in script.read_text()
    assert check().code == 0
    Path("mac.csv").write_text(f"{samples}2026-09-09T13:00:00Z,load,2000000000,1,50000000,1\n")
    assert [file["state"] for file in check().json["files"]] == ["drifted", "drifted"]


@pytest.mark.parametrize("tail", [b"x", b"\xe9", b"\x00\xd8", b"\x80\xd8"])
def test_a_script_in_damaged_utf16_is_refused_and_kept(tail):
    content = "echo\n".encode("utf-16") + tail
    Path("a.ps1").write_bytes(content)
    kuberoom("embed", "a.ps1").assert_refused("a.ps1: its text is damaged")
    assert Path("a.ps1").read_bytes() == content


def test_a_block_with_a_byte_that_is_not_utf8_has_drifted():
    script = Path("a.sh")
    script.write_bytes(b"# >>> kuberoom block v1 >>>\n# caf\xe9\n# <<< kuberoom block <<<\n")
    assert "block-drifted" in kuberoom("embed", "a.sh", "--check", "-o", "json").codes
