"""Lines derived from a cluster, and how they follow a proposal."""

import pytest

from tests.analysis.budget.scenes import (
    NO_SURGE,
    app,
    budget,
    item,
    line,
    outcome,
    override,
    pair,
    remedies,
    residuals,
)
from tests.support.objects import autoscaler, controller, cron_job, job, node, pod, pod_spec
from tests.support.usage import usage_csv

NODE = node("a", "4", "8Gi")
SHOP = [
    NODE,
    *app("api", 250, 512, "aa"),
    *app("web", 100, 600, "a"),
    autoscaler("web", 1, 4),
    cron_job("report", pod_spec("50m", "64Mi"), "0 * * * *"),
]


def test_every_line_is_derived():
    run = budget(*SHOP)

    names = ("steady", "surge", "autoscaler", "cronjobs")
    assert [line(run.json, n) for n in names] == [(600, 1624), (250, 600), (300, 1800), (50, 64)]
    assert residuals(run.json) == ((4000 - 1200, 8192 - 4088), (4000 - 950, 8192 - 3488))
    assert outcome(run) == (0, "holds", [])


def test_the_surge_follows_its_pod_from_250m_to_390m():
    cluster = (node("a", "730m"), *app("api", 250, 512, "a"))

    run = budget(*cluster, settings=override("api", "390m"))

    assert (line(run.json, "surge", "current"), line(run.json, "surge")) == ((250, 512), (390, 512))
    # Raising only the steady line would leave 730 - 390 - 250 = 90m.
    assert residuals(run.json, "currentResidual")[1][0] == 230
    assert residuals(run.json)[1][0] == -50
    assert (run.code, remedies(run)) == (1, [("add-capacity", (50, 0))])


def test_headroom_and_jobs_follow_their_pods_too():
    run = budget(*SHOP, settings=override("web", "130m") + override("report", "20m"))

    assert (line(run.json, "autoscaler")[0], line(run.json, "cronjobs")[0]) == (390, 20)


def test_a_release_surges_as_one_with_its_hooks():
    release = {"meta.helm.sh/release-name": "shop"}

    def hook(name, cpu, memory, phase):
        metadata = {"annotations": release | {"helm.sh/hook": phase}}
        done = {"succeeded": 1, "conditions": [{"type": "Complete", "status": "True"}]}
        return job(name, pod_spec(cpu, memory), metadata=metadata, status=done)

    run = budget(
        NODE,
        *app("api", 250, 100, "a", metadata={"annotations": release}),
        *app("web", 100, 100, "a", metadata={"annotations": release}),
        *app("other", 380, 100, "a"),
        hook("migrate", "10m", "900Mi", "pre-upgrade"),
        hook("smoke", "60m", "10Mi", "post-upgrade"),
    )

    # The migration ends before any pod surges; the smoke test runs beside them.
    assert line(run.json, "surge") == (250 + 100 + 60, 900)
    assert (line(run.json, "steady"), line(run.json, "cronjobs")) == ((730, 300), (0, 0))


@pytest.mark.parametrize(("minutes", "cpu"), [(20, 300), (40, 500)])
def test_only_cronjobs_that_overlap_add_up(minutes, cpu):
    jobs = (
        cron_job("a", pod_spec("200m"), "0 3 * * *"),
        cron_job("b", pod_spec("300m"), "30 3 * * *"),
    )

    run = budget(NODE, *jobs, settings=f'[jobs.durations]\n"*" = "{minutes}m"\n')

    assert line(run.json, "cronjobs")[0] == cpu


def test_steady_has_missing_pods_and_daemons_but_no_finished_pod():
    run = budget(
        NODE,
        node("b"),
        controller("DaemonSet", "agent", pod_spec("30m")),
        controller("StatefulSet", "db", pod_spec("200m"), replicas=3),
        pod("bare", pod_spec("7m"), node="a"),
        pod("done", pod_spec("1"), node="a", phase="Succeeded"),
    )

    assert line(run.json, "steady")[0] == 2 * 30 + 3 * 200 + 7


def test_pods_that_no_node_takes_still_count():
    stray = controller("StatefulSet", "db", pod_spec("200m", nodeSelector={"x": "y"}), replicas=2)

    run = budget(NODE, stray)

    assert (run.code, line(run.json, "steady")[0]) == (1, 400)


@pytest.mark.parametrize(("group", "serialized"), [(None, 700), ("", 1000), ("disruptive", 700)])
def test_a_declared_line_replaces_a_derived_one_and_takes_its_group(group, serialized):
    run = budget(*SHOP, settings=item("release", "700m", replaces="surge", group=group))

    assert [x["name"] for x in run.json["lines"]] == [
        "steady",
        "host",
        "release",
        "autoscaler",
        "cronjobs",
    ]
    assert [cpu for cpu, _ in residuals(run.json)] == [3350 - 1000, 3350 - serialized]


def test_derived_lines_can_be_regrouped():
    run = budget(*SHOP, settings='[budget.groups]\nautoscaler = ""\ncronjobs = "disruptive"\n')

    assert residuals(run.json)[1][0] == 4000 - 600 - 300 - 250


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        (item("Surge", "1"), "counted-twice"),
        ("[budget.ceilings]\nwbe = 2\n", "ceiling-unused"),
        ('[budget]\npool_label = "tier"\n', "pool-label-unused"),
    ],
)
def test_settings_that_look_mistaken_are_pointed_out(settings, code):
    assert budget(*SHOP, settings=settings).finding(code)["severity"] == "warning"


def sized(requested, used):
    """One pod on a 2-CPU node, under a policy that proposes what was used."""
    cluster = (node("a", "2"), *app("api", requested, 1024, "a", strategy=NO_SURGE))
    flags = ("--usage", usage_csv({"api": (used, 500)}), "--policy", "krr", "--explain")
    return budget(*cluster, host=item("host", "600m", replaces="host"), flags=flags)


def test_requests_that_are_not_used_are_corrected_rather_than_bought():
    run = sized(requested=1800, used=400)

    assert residuals(run.json, "currentResidual")[1][0] == -400
    assert outcome(run) == (0, "conditional", ["accepted-decreases"])
    assert [(kind, cpu) for kind, (cpu, _) in remedies(run)] == [("correct-requests", 1400)]
    assert pair(run.json["use"]["residual"]) == (2000 - 600 - 400, 16384 - 500)


def test_use_beyond_the_machine_needs_capacity():
    run = sized(requested=100, used=1700)

    assert (run.code, remedies(run)) == (1, [("add-capacity", (300, 0))])
    assert {"use-exceeds-capacity", "machine-short"} <= set(run.codes)
    assert run.json["explanations"][-1]["result"]["cpu"] == -300


def test_low_requests_do_not_hide_use():
    cluster = (node("a", "2"), *app("api", 100, 1024, "a"))
    flags = ("--usage", usage_csv({"api": (2300, 500)}))

    run = budget(*cluster, settings=override("api", "100m"), flags=flags)

    assert residuals(run.json)[0][0] == 1800
    assert (run.code, remedies(run)) == (1, [("add-capacity", (300, 0))])


def test_use_is_partial_while_a_running_workload_has_no_history():
    run = budget(*SHOP, flags=("--usage", usage_csv({"api": (100, 100)})))

    assert run.json["use"]["complete"] is False
    assert "not-sized" in run.codes
