"""Starting up: `--help`, and small questions on the bundled examples."""

import sys

from .running import HERE, KUBEROOM, expect
from .table import Row, within

EXAMPLES = HERE.parent / "examples"
HELP = [*KUBEROOM, "--help"]
GATEWAY, CLUSTER = EXAMPLES / "gateway.yaml", ("--cluster", EXAMPLES / "cluster.yaml")
# The work, its arguments, and words that the right answer has.
QUESTIONS = (
    ("`nodes` on the example cluster", ("nodes", *CLUSTER), "free"),
    ("`footprint` of the example gateway", ("footprint", GATEWAY), "gateway"),
    ("`fit` of it, which passes", ("fit", GATEWAY, "--node", "cpu=4,memory=16Gi,count=3"), "PASS"),
    ("`fit` of it, which fails, with remedies", ("fit", GATEWAY, *CLUSTER), "Fix: Set maxSurge"),
)


def start(bench):
    ours, click = bench.runner.measure(HELP, [sys.executable, "-c", "import click; print()"])
    expect("help", "Is there room?" in ours.output.read_text(), True)
    goals = [within(2, ours.cost, click.cost)]
    yield Row("`--help`", ours.cost, "`import click`", click.cost, goals)


def small_questions(bench):
    commands = ([*KUBEROOM, *arguments] for _, arguments, _ in QUESTIONS)
    helped, *runs = bench.runner.measure(HELP, *commands)
    for (work, _, words), run in zip(QUESTIONS, runs, strict=True):
        expect(f"answer of {work}", words in run.output.read_text(), True)
        yield Row(work, run.cost, "`--help`", helped.cost, [within(3, run.cost, helped.cost)])
