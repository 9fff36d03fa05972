"""What every command shares: formats, exit codes, and how it ends."""

import csv
import io
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kuberoom.cli.main import COMMANDS
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import deployment, node, pod_spec, save

PROGRAM = [sys.executable, "-m", "kuberoom"]
NODE = ["--node", "cpu=4,memory=16Gi"]
LONG = "a-name-as-long-as-some-operators-make-them-0123456789-abcdefghij"
HOSTILE = "=x\x1b[2J<b>|[a](b)"


def chart(cpu="1", memory="1Gi", name="web"):
    return save("app.json", deployment(name, pod_spec(cpu, memory)))


@pytest.mark.parametrize("command", ["footprint", "fit"])
def test_yaml_holds_what_json_does(command):
    as_json = kuberoom_json(command, chart(), *NODE).json
    assert yaml.safe_load(kuberoom(command, "app.json", *NODE, "-o", "yaml").out) == as_json
    assert list(as_json)[:4] == ["apiVersion", "kind", "verdict", "findings"]
    assert as_json["apiVersion"] == "kuberoom/v1"


def test_csv_has_exact_integers_and_leaves_unknown_empty():
    (row,) = csv.DictReader(io.StringIO(kuberoom("nodes", *NODE, "-o", "csv").out))
    assert (row["free.memory"], row["capacity.cpu"]) == ("17179869184", "")


def test_strict_turns_warnings_into_a_fail():
    assert kuberoom("fit", chart(memory=None), *NODE).code == 0
    strict = kuberoom_json("fit", "app.json", *NODE, "--strict")
    assert (strict.code, strict.json["verdict"]) == (1, "fail")


@pytest.mark.parametrize("arguments", [["nodes"], ["fit", "app.json"], ["footprint", "app.json"]])
def test_a_piped_table_is_plain_and_within_80_columns(arguments):
    """A name that leaves no room for the figures would widen the table, and stay whole."""
    chart(name=LONG[:20])
    text = kuberoom(*arguments, "--cluster", save("c.json", node(LONG[:20]))).out
    assert text.startswith("PASS")
    assert text.isascii()
    assert max(map(len, text.splitlines())) <= 80


def on_a_terminal(**environment):
    screen, terminal = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment = inherited | {"TERM": "xterm"} | environment
    subprocess.run([*PROGRAM, "nodes", *NODE], stdout=terminal, env=environment, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        return shown.read(4096)


def test_colour_is_for_terminals_that_want_it():
    assert b"\x1b[32mPASS" in on_a_terminal()
    assert b"\x1b" not in on_a_terminal(NO_COLOR="1")


@pytest.mark.parametrize(
    ("style", "shown"),
    [("wide", "=x\\x1b[2J"), ("csv", "'=x\\x1b[2J"), ("markdown", "&lt;b&gt;\\|\\[a\\](b)")],
)
def test_names_stay_text(style, shown):
    text = kuberoom("nodes", "--cluster", save("c.json", node(HOSTILE)), "-o", style).out
    assert shown in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("size", "phrase"),
    [
        ("cpu=4", "memory must be given"),
        ("cpu=4,memory=16GB", "16Gi"),
        ("cpu=4,mem=1Gi", "not a resource name"),
        ("cpu=4,cpu=2,memory=1Gi", "twice"),
        ("4,16Gi", "NAME=VALUE"),
        ("cpu=4,memory=1Gi,count=0", "count"),
    ],
)
def test_a_wrong_node_size_is_named(size, phrase):
    kuberoom("nodes", "--node", size).assert_refused("--node", phrase)


def test_a_closed_pipe_is_no_verdict_and_no_traceback():
    many = ["--node", "cpu=4,memory=16Gi,count=2000", "-o", "json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "nodes", *many], **pipes) as running:
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 141)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*PROGRAM, "nodes", *NODE], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        2,
        b"kuberoom: cannot finish: No space left on device\n",
    )


ENDINGS = {
    "an error on a full disk": ("nodes --cluster absent 2>/dev/full", 2),
    "wrong usage on a full disk": ("nodes --wrong 2>/dev/full", 2),
    "a result and its error on a full disk": ("nodes --node cpu=1,memory=1Gi >/dev/full 2>&1", 2),
    "closed streams": ("nodes --node cpu=1,memory=1Gi <&- >&- 2>&-", 0),
}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(("line", "code"), ENDINGS.values(), ids=list(ENDINGS))
def test_a_broken_stream_never_reads_as_a_fail(line, code):
    done = subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *PROGRAM], check=False)

    assert done.returncode == code


def test_help_into_a_closed_pipe_is_no_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed:
        assert subprocess.run([*PROGRAM, "--help"], stdout=closed, check=False).returncode == 141


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_gives_no_result(interrupt):
    os.mkfifo("slow.json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Under nohup, or in the background, the signal would be inherited as ignored.
    heeded = {"preexec_fn": lambda: signal.signal(interrupt, signal.SIG_DFL)}
    running = subprocess.Popen([*PROGRAM, "nodes", "--cluster", "slow.json"], **pipes, **heeded)
    with Path("slow.json").open("w"):
        running.send_signal(interrupt)
        out, err = running.communicate()
    assert (running.returncode, out, err.strip()) == (130, b"", b"kuberoom: interrupted")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_examples(command):
    assert f"kuberoom {command}" in kuberoom(command, "--help").out.partition("Examples:")[2]


def test_help_imports_nothing_heavy():
    traced = [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"]
    imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in names
    assert not names & {"msgspec", "numpy", "yaml", "rich", "kubernetes", "urllib3", "jinja2"}


def test_bash_completes_commands():
    script = kuberoom("completion", "bash").out
    ask = f"{script}\nCOMP_WORDS=(kuberoom foo); COMP_CWORD=1; _kuberoom_completion kuberoom"
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", ask + '\necho "${COMPREPLY[@]}"'],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["footprint"]
