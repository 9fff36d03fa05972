"""The rules for what people read: plain words, one unit in a column, and the terminal's width."""

import json
import re
from unittest import mock

import pytest

from kuberoom.quantity import GI, MI
from kuberoom.render import terminal
from kuberoom.render.page import Column, Figure, Table
from kuberoom.render.units import in_one_unit
from tests.docs.references import commands
from tests.support.command import kuberoom
from tests.support.objects import node
from tests.support.paths import EXAMPLES

LARGE = ["--cluster", EXAMPLES / "review" / "evidence"]
PENDING = ["--cluster", EXAMPLES / "cluster.yaml", "--cluster", EXAMPLES / "pending.yaml"]
RUNS = [
    ["nodes", *LARGE],
    ["nodes", "--pods", *LARGE],
    ["footprint", *LARGE],
    ["footprint", "--by", "namespace", *LARGE],
    ["fit", EXAMPLES / "shop.yaml", "--scenario", "steady", "--node", "cpu=64,memory=60Gi"],
    ["budget", *LARGE, "--explain"],
    ["rightsize", *LARGE],
    ["envelope", "--node", "cpu=96,memory=384Gi"],
    ["allocatable", "--node", "cpu=96,memory=384Gi,ephemeral-storage=100Gi,platform=gke"],
    ["why", *PENDING],
]
# A finding's code, such as serialized-events, is a name and not a sentence.
JARGON = re.compile(
    r"(?i)(?<!-)\b(events?|residuals?|serialized|honest(ly)?|missed most|holds only if|take turns"
    r"|left alone)\b(?!-)"
)
FIGURE = re.compile(r"[<>=+-]*([\d,.]+)(m|Mi|Gi|Ti|)\+?")


@pytest.mark.parametrize("arguments", RUNS, ids=lambda run: f"{run[0]}{len(run)}")
def test_plain_words_and_one_unit_in_each_column(arguments):
    tables = []

    def seen(table):
        tables.append(in_one_unit(table))
        return tables[-1]

    with mock.patch.object(terminal, "in_one_unit", seen):
        out = kuberoom(*arguments, "-o", "wide").out

    assert not JARGON.findall(" ".join(out.split()))
    assert tables or arguments[0] == "why"
    for table in tables:
        for column, *cells in zip(table.columns, *table.rows, strict=True):
            texts = (getattr(cell, "text", cell) for cell in cells)
            figures = (FIGURE.fullmatch(text) for text in texts if isinstance(text, str))
            units = {figure[2] for figure in figures if figure and figure[1] != "0"}
            assert len(units) <= 1 or column.title in {"hard", "used", "needed"}, column.title
    if arguments[0] not in {"rightsize", "allocatable", "footprint"}:  # theirs are to be copied
        assert not re.findall(r"\b\d{5,}(?:\.\d)?(?:m|Mi)\b", out)


def test_the_help_has_plain_words():
    texts = [
        text or ""
        for _, command in commands()
        for text in (
            command.help,
            command.short_help,
            *(getattr(parameter, "help", "") for parameter in command.params),
        )
    ]

    assert not JARGON.findall(" ".join(texts))


def test_one_large_figure_changes_the_unit_of_its_resource_but_not_of_an_exact_column():
    columns = [Column("cpu"), Column("now"), Column("free"), Column("request", exact=True)]
    amounts = Figure("memory", 60 * GI), Figure("memory", -512 * MI), Figure("memory", 24 * GI)

    table = in_one_unit(Table(columns, [[Figure("cpu", 9999), *amounts]]))

    assert [c.title for c in table.columns] == ["cpu", "now (GiB)", "free (GiB)", "request"]
    assert [cell.text for cell in table.rows[0]] == ["9999m", "60.00", "-0.50", "24576Mi"]


def test_the_largest_job_is_exact():
    out = kuberoom(
        "envelope", "--node", "cpu=13345m,memory=21001Mi", "--overhead", "cpu=1,memory=1000Mi"
    ).out

    assert "is 12.345 CPU, 20001Mi memory." in out


@pytest.mark.parametrize("columns", [50, 200])
def test_why_fills_the_width_of_the_terminal(columns, monkeypatch):
    monkeypatch.setattr("kuberoom.render.terminal.Terminal", _with_width(columns))

    lines = kuberoom("why", *PENDING).out.splitlines()

    assert columns / 2 < max(map(len, lines)) <= columns
    assert any("kubernetes.io/hostname=edge1" in line for line in lines)


def _with_width(columns, real=terminal.Terminal):
    return lambda _, *others, **named: real(columns, *others, **named)


def test_a_footprint_with_nothing_counted_gives_no_figures():
    broker = (
        "{apiVersion: queues.example.com/v1, kind: Broker, metadata: {name: b}, "
        "spec: {resources: {requests: {cpu: 1}}}}"
    )

    run = kuberoom("footprint", "-", stdin=broker)

    assert run.code == 3
    assert run.out.startswith("UNKNOWN  Cannot tell what it requests at rest")


def test_nodes_shows_allocatable_where_what_is_free_is_unknown():
    running = node("a", cpu="3", status={"nodeInfo": {"kubeletVersion": "v1.33.0"}})

    out = kuberoom("nodes", "--cluster", "-", stdin=json.dumps(running)).out

    assert "CPU ALLOCATABLE" in out
    assert next(line for line in out.splitlines() if line.startswith("a ")).split()[1] == "3000m"
