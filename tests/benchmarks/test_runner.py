"""The benchmarks at a hundredth of their size. Their figures mean nothing here."""

import sys

import pytest

from benchmarks import questions
from benchmarks.__main__ import main
from benchmarks.running import KUBEROOM, BenchmarkError, Cost, Runner
from benchmarks.table import Row, faster, within
from tests.support.kubelab.lifecycle import obstacle
from tests.support.programs import require, unavailable


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


@pytest.fixture
def bench(cache, capsys):
    def run(name):
        code = main(["--small", "--cache", str(cache), name])
        _heading, _rule, *rows = capsys.readouterr().out.splitlines()
        return code, [row.split(" | ")[-1].removesuffix(" |") for row in rows]

    return run


@pytest.mark.parametrize(
    ("name", "rows", "programs"),
    [
        ("nodes", 2, ["jq"]),
        ("fit", 1, ["helm"]),
        ("drain", 1, []),
        ("small", 4, []),
        ("rightsize", 1, ["prometheus", "promtool"]),
        ("help", 1, []),
        ("tenfold", 10, []),
        # The other questions on the largest cluster are those of the tenfold rows.
        ("largest-review", 1, []),
        pytest.param("live", 2, ["kubectl"], marks=pytest.mark.cluster),
    ],
)
def test_every_row_gets_a_figure_and_a_right_answer(bench, name, rows, programs):
    for program in programs:
        require(program)
    if name == "live" and (problem := obstacle()):
        unavailable(problem)
    code, results = bench(name)
    assert set(results) <= {"met", "**missed**", "no target"}
    assert (code, len(results)) == (0, rows)


def test_the_plan_benchmark_gets_a_plan_that_fits(bench, shared):
    assert bench("plan") == (0, ["met"])


def test_a_wrong_answer_fails_the_run(bench, monkeypatch):
    # The same manifests, installed twice.
    def twice(command, path):
        text = path.read_text()
        (doubled := path.with_name("doubled.yaml")).write_text(text + text.replace("new-", "too-"))
        return [*KUBEROOM, command, doubled, "-o", "json"]

    monkeypatch.setattr(questions, "kuberoom", twice)
    code, (result,) = bench("tenfold-footprint")
    assert code == 1
    assert result.startswith("**failed**: wrong steady total")


def test_a_command_that_crashes_has_no_figure(tmp_path):
    with pytest.raises(BenchmarkError, match="ended with 1: ZeroDivisionError"):
        Runner(tmp_path).run([sys.executable, "-c", "1 / 0"])


def test_memory_is_the_commands_own(tmp_path):
    runner = Runner(tmp_path)
    idle, busy = (
        runner.run([sys.executable, "-c", f"print(len(b'x' * {size}))"]).cost.memory
        for size in (0, 10**8)
    )
    assert busy - idle == pytest.approx(10**8, rel=0.05)


@pytest.mark.parametrize(
    ("goal", "target", "ending"),
    [
        (faster, 4, "4.0x the speed | ≥ 4 | met |"),
        (faster, 5, "4.0x the speed | ≥ 5 | **missed** |"),
        (within, 0.2, "0.2x the time | ≤ 0.2 | **missed** |"),
    ],
)
def test_a_target_is_judged_before_rounding(goal, target, ending):
    ours, theirs = Cost(1, 2, 10**6), Cost(1, 8, 10**6)
    assert str(Row("", ours, "", theirs, [goal(target, ours, theirs)])).endswith(ending)
