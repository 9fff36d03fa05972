"""Answers on the bundled examples say what a newcomer would take them to say."""

import re
import shutil

import pytest

from kuberoom.model.scenarios import SCENARIOS
from kuberoom.quantity import GI
from tests.docs.pages import ROOT
from tests.docs.references import commands
from tests.support.command import kuberoom, kuberoom_json

EXAMPLES = ROOT / "examples"
SHOP = EXAMPLES / "shop.yaml"
FIT = ["fit", SHOP, "--cluster", EXAMPLES / "cluster.yaml"]
THIRD_NODE = ["--add-node", "like=edge-1"]
VM = ["--vm", "cpu=8,memory=16Gi"]
RECORD = EXAMPLES / "kubelet" / "lab-record.json"
PLAN = ["--cluster", EXAMPLES / "plan/cluster.yaml", "--prices", EXAMPLES / "plan/prices.csv"]
BUDGET = ["--cluster", EXAMPLES / "budget/cluster.yaml", "--config", EXAMPLES / "budget/plan.toml"]


def prose(text):
    return " ".join(text.split())


def headline(run):
    return prose(run.out.partition("\n\n")[0])


def settings(tmp_path, text):
    (tmp_path / "settings.toml").write_text(text)
    return ["--config", tmp_path / "settings.toml"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("--drain edge-1", "A drain succeeds: edge-1 can be drained."),
        ("--lose edge-1", "It survives the loss of edge-1."),
        # storefront goes from 2 replicas to 6.
        ("--scenario autoscale", "It can scale out fully: 4 more pods at the ceilings."),
        ("--scenario autoscale --scenario jobs", "It passes autoscale and jobs."),
        ("--scenario steady", "It fits: 10 pods (2250m CPU, 3744Mi memory)."),
    ],
)
def test_a_pass_answers_the_question_that_was_asked(question, answer):
    run = kuberoom(*FIT, *THIRD_NODE, "--config", EXAMPLES / "no-budgets.toml", *question.split())

    assert headline(run) == f"PASS {answer}"


def test_each_scenario_has_a_headline_of_its_own():
    nodes = [f"--node=cpu=8,memory=16Gi,zone={zone}" for zone in "ab"]

    openings = {
        headline(kuberoom("fit", SHOP, *nodes, "--scenario", name)).partition(":")[0]
        for name in SCENARIOS
    }

    assert len(openings) == len(SCENARIOS)


def test_a_pool_upgrade_keeps_its_surge_apart_from_the_autoscalers_nodes(tmp_path):
    pool = '[drain]\nno_disruption_budgets = true\n[[pool]]\nname = "default"\nmax_nodes = 6\n'

    run = kuberoom(*FIT, "--scenario", "pool-upgrade", *settings(tmp_path, pool))

    assert headline(run).startswith(
        "PASS A pool upgrade succeeds: 1 pool replaced without surge, once the node autoscaler adds"
    )


@pytest.mark.parametrize("style", ["table", "markdown"])
def test_an_unknown_is_short_and_its_fix_comes_next(style):
    run = kuberoom(*FIT, *THIRD_NODE, "--drain", "edge-1", "-o", style)
    first, second, rest = run.out.split("\n\n", 2)

    assert "Cannot tell whether a drain succeeds: no obstacle found, but the input" in prose(first)
    assert len(first.splitlines()) <= 2
    assert "kubectl get pdb" in prose(second)
    assert "PodDisruptionBudgets" not in rest


def test_free_says_whether_it_is_before_or_after_the_new_pods():
    totals, per_node = kuberoom(*FIT, "--scenario", "autoscale").out, kuberoom(*FIT).out

    assert "free before the new pods 3100m 6144Mi" in prose(totals)
    assert "At rest, after the new pods are placed\nNODE" in per_node


def test_a_shortfall_in_the_totals_is_not_promised_to_be_enough():
    run = kuberoom_json(*FIT, "--scenario", "autoscale")

    fix = run.finding("insufficient-resources")["remedy"]
    assert fix.startswith("Free or add at least 100m CPU. It may take more")


def test_a_pass_with_bad_news_says_that_it_is_only_a_warning(tmp_path):
    old = tmp_path / "old.yaml"
    old.write_text(SHOP.read_text().replace("maxReplicas: 6", "maxReplicas: 4"))

    over = headline(kuberoom("footprint", SHOP, "--reserve", "cpu=4,memory=3Gi"))
    grown = headline(kuberoom("footprint", SHOP, "--against", old))

    assert over.startswith("PASS At rest it requests 2150m CPU and 3552Mi memory")
    assert "over the reserve by 480Mi memory. That is a warning" in over  # 3552 - 3072
    assert re.match(r"PASS It has grown .*That is a warning, which fails only with --strict", grown)


def test_a_fix_names_only_flags_that_its_command_has(tmp_path):
    script = shutil.copy(EXAMPLES / "installer" / "install.sh", tmp_path)
    runs = {
        "embed": [script, "--overhead-from", SHOP, "--record", RECORD],
        "envelope": [SHOP, *VM],
        "topology": [*VM, "--nodes", "9", "--record", RECORD],
        "budget": BUDGET,
        "plan": PLAN,
    }
    # A fix may quote another command, or tell how to resize a VM.
    of_others = re.compile(r"`[^`]*`|WSL2: .*machine set[^.]*")
    known = {
        command.name: {flag for parameter in command.params for flag in parameter.opts}
        for _, command in commands()
    }

    for name, arguments in runs.items():
        fixes = " ".join(f["remedy"] for f in kuberoom_json(name, *arguments).json["findings"])
        assert set(re.findall(r"--[a-z-]+", of_others.sub("", fixes))) <= known[name], name


def test_the_smallest_machine_is_said_to_be_for_one_node():
    out = prose(kuberoom("envelope", *VM, "--nodes", "2").out)

    # The floor of 1 CPU and 2Gi, an overhead of 1 CPU and 3Gi, and 1Gi for the VM.
    assert "would do for one node has 2000m CPU, 6144Mi memory." in out


def _bases(run, *labels):
    steps = [step for figure in run.json["explanations"] for step in figure["steps"]]
    found = [{step["basis"] for step in steps if label in step["label"]} for label in labels]
    assert all(found)
    return set().union(*found)


@pytest.mark.parametrize(
    ("arguments", "labels"),
    [
        (["envelope", *VM, "--record", RECORD], ["VM reserve", "threshold", "its floor"]),
        (["topology", *VM], ["minus the VM reserve", "the floor"]),
        (["reserve", "derive", RECORD, "--node-type=container"], ["VM reserve", "node minimum"]),
    ],
    ids=["envelope", "topology", "derive"],
)
def test_a_default_is_assumed_and_the_same_figure_once_stated_is_declared(
    arguments, labels, tmp_path
):
    stated = settings(
        tmp_path,
        '[topology]\nvm_reserve = "1Gi"\n[envelope]\nfloor = { cpu = "1", memory = "2Gi" }\n'
        "[reserve]\neviction_percent = 5\n",
    )

    assert _bases(kuberoom_json(*arguments, "--explain"), *labels) == {"assumed"}
    assert _bases(kuberoom_json(*arguments, "--explain", *stated), *labels) == {"declared"}


def test_a_flag_declares_only_its_own_figure():
    run = kuberoom_json("envelope", *VM, "--vm-reserve", GI, "--nodes", "2", "--explain")

    assert (_bases(run, "VM reserve"), _bases(run, "its floor")) == ({"declared"}, {"assumed"})


def test_a_review_says_early_why_peaks_must_take_turns_though_the_totals_have_room(tmp_path):
    run = kuberoom("review", "--cluster", EXAMPLES / "review", "--output-dir", tmp_path / "out")
    above_the_table = prose(run.out.partition("\nLINE ")[0])

    assert "the cluster's totals leave room, but pool general would be" in above_the_table
    # 52.85 of 70.8 cores is 74.6%, which kubectl and `nodes` round down.
    assert "Every pod has a node. The pods request 74% of the CPU" in above_the_table
    assert re.search(r"\d of the 9 nodes cannot be drained\.", above_the_table)


def test_a_figure_that_assumes_a_suggested_cap_says_so():
    run = kuberoom_json("budget", *BUDGET)

    # The table has -960m, and the cap takes away one pod of 390m.
    message = run.finding("serialized-events")["message"]
    assert message.endswith("570m CPU short, even with the autoscalers capped.")


def test_a_plan_lists_for_removal_only_the_nodes_that_keep_the_scenarios():
    out = kuberoom("plan", *PLAN).out

    listed = out.partition("Drain and remove these")[2].partition("\n\n")[0]
    assert re.findall(r"node-\d", listed) == ["node-4", "node-5", "node-6"]
    assert "without node-1 as well, but the scenarios would no longer" in prose(out)


def test_long_headings_wrap_so_that_a_piped_table_fits_80_columns():
    rates = EXAMPLES / "cost" / "rates.toml"

    out = kuberoom("nodes", "--cluster", EXAMPLES / "review", "--config", rates).out

    assert "NAMESPACE" in out
    assert max(map(len, out.splitlines())) <= 80
