"""The examples in the manual and in `--help` work as shown."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import click
import pytest

from kuberoom.formats.settings import parse_settings
from tests.docs.pages import REFERENCE, ROOT, blocks
from tests.docs.references import commands
from tests.support.kubelab.tools import tools_folder
from tests.support.programs import require


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """What the examples use of the project, copied, since some of them write."""
    for folder in ("examples", "tests/formats"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    folders = sysconfig.get_path("scripts"), str(tools_folder() / "bin"), os.environ["PATH"]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.delenv("COLUMNS", raising=False)


def each(examples):
    found = dict(examples)
    return pytest.mark.parametrize("example", found.values(), ids=list(found))


def run(command):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, shell=True, encoding="utf-8", **streams)


@each(blocks("console"))
def test_a_command_prints_what_is_shown(example, checkout):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", example):
        printed = run(command).stdout
        if "needs helm" in printed:
            require("helm")
        lines = (r"(?:.*\n)*" if s == "..." else re.escape(s) + r"\n" for s in shown.splitlines())
        assert re.fullmatch("".join(lines), printed), f"$ {command}\n{printed}"


def test_the_python_examples(checkout):
    require("helm")

    failed, attempted = doctest.testfile(str(REFERENCE / "api.md"), module_relative=False)

    assert attempted > 0
    assert failed == 0


@each(blocks("toml"))
def test_settings_are_valid(example):
    assert parse_settings(example, "example") != parse_settings("", "nothing")


def command_lines():
    helps = ((f"{name} --help", c.help.partition("Examples:")[2]) for name, c in commands())
    for place, text in (*blocks("sh"), *helps):
        joined = re.sub(r"\\\n", " ", text)
        for index, line in enumerate(
            re.findall(r"(?m)(?:^|\| |\()\s*kuberoom ([^|>)\n]*)", joined)
        ):
            yield f"{place}#{index}", line


@each(command_lines())
def test_a_command_that_needs_a_cluster_at_least_parses(example):
    words, known = shlex.split(example, comments=True), dict(commands())
    depth = 2 if " ".join(words[:2]) in known else 1
    command = known[" ".join(words[:depth])]

    context = command.make_context("kuberoom", words[depth:])

    given = click.core.ParameterSource.COMMANDLINE
    flags = {
        flag
        for parameter in command.params
        if context.get_parameter_source(parameter.name) == given
        for flag in (*parameter.opts, *parameter.secondary_opts)
    }
    assert {word.split("=")[0] for word in words if word.startswith("--")} <= flags


def test_the_demo(checkout, tmp_path):
    demo = run("sh examples/demo.sh")

    assert demo.returncode == 0, demo.stdout
    assert "stuck on gateway" in demo.stdout
    # Six nodes at 0.40, for 730 hours.
    assert "less than today's 1,752" in " ".join(demo.stdout.split())
    [page] = (tmp_path / "build" / "review").glob("*.html")
    assert "synthetic" in page.read_text(encoding="utf-8").lower()
