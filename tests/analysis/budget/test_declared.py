"""Budgets of declared lines, the forms of output, and bad settings."""

import csv
import io

import pytest
import yaml

from kuberoom import Cluster, check_budget
from tests.analysis.budget.scenes import EXAMPLE, declared, item, outcome, remedies, residuals
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI

NODE = "cpu=4,memory=15993Mi"
REVIEW = ("budget", "--node", NODE, "--config", EXAMPLE)


def test_the_residuals_of_a_published_review():
    run = kuberoom_json(*REVIEW)

    assert residuals(run.json, "currentResidual") == ((-2635, 2157), (-2075, 2669))
    assert residuals(run.json) == ((-390, -347), (90, 165))
    assert residuals(run.json, "schedulerResidual") == ((510, 2257), (990, 2769))
    assert outcome(run) == (0, "conditional", ["accepted-decreases", "serialized-events"])
    assert remedies(run) == [("correct-requests", (2165, 0)), ("add-capacity", (390, 347))]


def test_that_review_with_its_surge_140m_larger_does_not_hold():
    raised = 'name = "surge"\nproposed = { cpu = "450m" }'
    run = declared(EXAMPLE.read_text().replace('name = "surge"', raised), nodes=NODE)

    assert residuals(run.json)[1] == (-50, 165)
    assert outcome(run) == (1, "does-not-hold", [])
    assert remedies(run) == [("correct-requests", (2025, 0)), ("add-capacity", (50, 0))]


def test_strict_fails_a_budget_that_rests_on_conditions():
    assert kuberoom(*REVIEW, "--strict").code == 1


def test_the_function_gives_what_the_command_does():
    report = check_budget(Cluster(nodes=[NODE]), config=EXAMPLE)

    assert report.residual.serialized == {"cpu": 90, "memory": 165 * MI}


def test_each_group_is_taken_at_each_resources_own_worst():
    run = declared(
        item("a", "900m", "100Mi", group="x")
        + item("b", "200m", "700Mi", group="x")
        + item("c", "300m", group="y")
        + item("d", "400m", group="y")
        + item("e", "50m", "50Mi")
    )

    assert residuals(run.json) == ((4000 - 1850, 8192 - 850), (4000 - 1350, 8192 - 750))
    assert outcome(run) == (0, "holds", [])
    assert "currentResidual" not in run.json


@pytest.mark.parametrize(("cpu", "code"), [("4", 0), ("4001m", 1)])
def test_exactly_full_holds(cpu, code):
    assert declared(item("all", cpu)).code == code


@pytest.mark.parametrize(
    ("counts", "code"), [("requests", "requests-exceed-allocatable"), ("use", "machine-short")]
)
def test_what_the_scheduler_refuses_is_kept_apart_from_what_the_machine_lacks(counts, code):
    run = declared(item("apps", "3500m") + item("more", "600m", counts=counts))

    assert (run.code, run.codes, remedies(run)) == (1, [code], [("add-capacity", (100, 0))])


@pytest.mark.parametrize(
    ("first", "second", "conditions"),
    [
        (("2", "1"), ("1", "1"), []),
        (("2", "1"), ("1", "3"), ["accepted-decreases"]),
        (("4", "1"), ("1", "1"), ["accepted-decreases"]),
    ],
    ids=["not needed", "they make room for an increase", "short today"],
)
def test_decreases_are_a_condition_only_where_the_budget_rests_on_them(first, second, conditions):
    lines = (
        item(n, now, proposed={"cpu": new}) for n, (now, new) in {"a": first, "b": second}.items()
    )

    assert outcome(declared("".join(lines)))[2] == conditions


def test_a_proposal_that_breaks_the_budget_is_named_as_the_cause():
    run = declared(item("a", "1", proposed={"cpu": "5"}))

    assert run.json["summary"] == (
        "With the proposed changes, not everything fits: the cluster is 1000m CPU short."
    )


@pytest.mark.parametrize(("pods", "code"), [(1, 1), (2, 0)])
def test_a_line_of_pods_needs_nodes_and_not_only_a_total(pods, code):
    run = declared(item("build", "3", pods=pods), nodes="cpu=2,memory=8Gi,count=2")

    assert (run.code, residuals(run.json)[0][0]) == (code, 1000)


def test_no_lines_is_said():
    run = declared("")

    assert (run.code, run.codes) == (0, ["no-lines"])


@pytest.mark.parametrize("flags", [(), ("--explain",)])
def test_the_table_fits_80_columns_and_starts_with_the_verdict(flags):
    lines = kuberoom(*REVIEW, *flags).out.splitlines()

    assert lines[0].startswith("PASS")
    assert max(map(len, lines)) <= 80
    assert "free, one peak at a time -2075m +2.61 +90m +0.16" in [
        " ".join(x.split()) for x in lines
    ]


def test_every_format_gives_the_same_figures():
    rows = {r["line"]: r for r in csv.DictReader(io.StringIO(kuberoom(*REVIEW, "-o", "csv").out))}

    assert rows["residual, serialized"]["current.cpu"] == "-2075"
    assert rows["total, serialized"]["proposed.memory"] == str(15828 * MI)
    assert yaml.safe_load(kuberoom(*REVIEW, "-o", "yaml").out) == kuberoom_json(*REVIEW).json
    for form in ("wide", "markdown"):
        assert "165Mi" in kuberoom(*REVIEW, "-o", form).out


def test_the_steps_of_each_explained_residual_add_up_to_it():
    explained = kuberoom_json(*REVIEW, "--explain").json["explanations"]

    left = []
    for derivation in explained:
        start, *spent = (step["amounts"]["cpu"] for step in derivation["steps"])
        left.append(start - sum(spent))
    assert left == [-2635, -2075, -390, 90]


BAD = {
    "no amount": (item("a"), "needs cpu or memory"),
    "no name": ('[[budget.item]]\ncpu = "1"', "name"),
    "not a quantity": (item("a", "lots"), "lots"),
    "negative": (item("a", "-1"), "-1"),
    "negative proposal": (item("a", "1", proposed={"cpu": "-1"}), "-1"),
    "another resource": (item("a", "1", proposed={"pods": "1"}), "cpu and memory"),
    "misspelt key": (item("a", "1", grop="x"), "group"),
    "unknown line": (item("a", "1", replaces="surges"), "steady, host, surge"),
    "unknown line to regroup": ('[budget.groups]\nbuilds = "x"', "not a derived line"),
    "unknown pool": (item("a", "1", pool="gpu"), "the pools are default"),
    "no pods": (item("a", "1", pods=0), "pods"),
    "ceiling of zero": ("[budget.ceilings]\nweb = 0", "ceilings"),
    "one table for many": ('[budget.item]\nname = "a"', "item"),
}


@pytest.mark.parametrize(("settings", "phrase"), BAD.values(), ids=list(BAD))
def test_bad_settings_are_refused(settings, phrase):
    declared(settings).assert_refused(phrase)


def test_usage_needs_a_cluster():
    declared(item("a", "1"), "--usage", "usage.csv").assert_refused("name a cluster")
