"""Each command on generated input of a given size, with the check of its answer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from . import answers
from .inputs import nodes_of
from .running import expect, kuberoom


class Question(NamedTuple):
    command: list
    check: Callable


def ask(bench, *questions, beside=(), **options):
    """What each question and each command `beside` them costs, once the answers are checked."""
    commands = [question.command for question in questions]
    runs = bench.runner.measure(*commands, *beside, **options)
    for question, run in zip(questions, runs, strict=False):
        question.check(run.json())
    return runs


def footprint(bench, size):
    bundle = bench.inputs.bundle(size)
    check = partial(answers.check_footprint, bundle=bundle)
    return Question(kuberoom("footprint", bundle.path), check)


def nodes(bench, size):
    dump = _dump(bench, size)
    check = partial(answers.check_nodes, dump=dump)
    return Question(kuberoom("nodes", "--cluster", dump.path), check)


def fit(bench, size, shape=None):
    dump = bench.inputs.shaped(shape, size) if shape else _dump(bench, size)
    check = partial(answers.check_fit, nodes=nodes_of(dump), added={})
    return Question(kuberoom("fit", "--cluster", dump.path), check)


def snapshot(bench, size):
    dump, saved = _dump(bench, size), bench.runner.scratch / f"snapshot-{size}.json.gz"

    def check(_):
        answers.check_nodes(bench.runner.run(kuberoom("nodes", "--cluster", saved)).json(), dump)

    return Question(kuberoom("snapshot", saved, "--cluster", dump.path), check)


def envelope(bench, size):
    dump = _dump(bench, size)
    check = partial(answers.check_envelope, dump=dump)
    return Question(kuberoom("envelope", "--cluster", dump.path), check)


def rightsize(bench, size):
    check = partial(answers.check_rightsize, peaks=bench.inputs.usage(size).expected)
    return Question(kuberoom("rightsize", *_sources(bench, size, usage=True)), check)


def budget(bench, size):
    check = partial(answers.check_budget, dump=_dump(bench, size), proposes=True)
    return Question(kuberoom("budget", *_sources(bench, size, usage=True)), check)


def review(bench, size, usage=True):
    dump, folder = _dump(bench, size), bench.runner.scratch / f"review-{size}-{usage}"

    def check(report):
        answers.check_nodes(report, dump)
        answers.check_budget(report["budget"], dump, proposes=usage)
        expect("review, with its page", (folder / "report.html").is_file(), True)

    sources = _sources(bench, size, usage=usage)
    return Question(kuberoom("review", "--output-dir", folder, *sources), check)


def _dump(bench, size):
    return bench.inputs.dump(size, workloads=True)


def _sources(bench, size, *, usage):
    history = ("--usage", bench.inputs.usage(size).path) if usage else ()
    return "--cluster", _dump(bench, size).path, *history
