"""What a comparison calls applied, gone and new."""

import json
from pathlib import Path

import pytest

from tests.review.history import growing, review_on, tunable
from tests.review.scenes import EXACT, NO_HOST, review, running, steady_use
from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom_json
from tests.support.objects import autoscaler, cron_job, node, pod_spec

CAPPED = '[budget.ceilings]\n"default/web" = 4\n'


def states(run):
    proposals = run.json["comparison"]["proposals"]
    return {(p["workload"].split("/")[2], p["sets"]): p["state"] for p in proposals}


def changes(run):
    """By short name, the workloads and their findings that are gone, new or not compared."""
    comparison = run.json["comparison"]

    def short(names):
        return {name.split("/")[2] for name in names if name.count("/") > 1}

    found = {
        "gone": short(s["name"] for s in comparison["workloads"] if s["now"] is None),
        "new": short(s["name"] for s in comparison["workloads"] if s["earlier"] is None),
        "changed": short(s["name"] for s in comparison["workloads"] if s["earlier"] and s["now"]),
        "not compared": short(comparison["workloadsNotCompared"]),
        "findings gone": short(m["subject"] for m in comparison["goneFindings"]),
        "findings new": short(m["subject"] for m in comparison["newFindings"]),
    }
    return {name: names for name, names in found.items() if names}


@pytest.mark.parametrize(
    ("now", "db", "web"),
    [
        (tunable("100m", 4), "applied", "applied"),
        (tunable("100m", 20), "applied", "not-applied"),
        (tunable("300m", 4), "not-applied", "applied"),
        (tunable()[:-1], "not-applied", "not-checked"),
        ([tunable()[0], *tunable()[3:]], "workload-gone", "not-applied"),
    ],
)
def test_a_ceiling_and_a_container_beside_a_larger_init_container(now, db, web):
    review(tunable(), *steady_use(db=(100, 256)), settings=CAPPED, into="earlier")

    run = review(now, "--compare", "earlier")

    assert states(run) == {("db", "requests"): db, ("web", "ceiling"): web}
    assert len(run.json["comparison"]["applied"]) == [db, web].count("applied")


def test_evidence_that_kept_no_edits_still_shows_what_was_applied():
    earlier = review(growing(4), *steady_use(web=(1000, 8192)), into="earlier").json
    for added in ("owners", "sources", "cost", "comparison"):
        del earlier[added]
    del earlier["budget"]["lines"], earlier["budget"]["ceilings"]
    Path("earlier.json").write_text(json.dumps(earlier))

    run = review(growing(1), "--compare", "earlier.json")

    assert states(run) == {("web", "requests"): "applied"}
    assert run.json["comparison"]["trend"]["points"][0]["requested"]["cpu"] == 4000 + 2000


def two_teams(*, old=True, api="ab"):
    """Each workload has a finding, since it requests no CPU."""
    return [
        *(node(name, labels={"pool": name}) for name in "ab"),
        *running("web", None, "1Gi", "a", namespace="shop"),
        *running("api", None, "1Gi", api, namespace="shop"),
        *running("etl", None, "1Gi", "b", namespace="data"),
        *(running("old", None, "1Gi", "a", namespace="shop") if old else ()),
    ]


@pytest.mark.parametrize(
    ("flags", "unseen"), [(["-n", "shop"], {"etl"}), (["-l", "pool=a"], {"etl", "api"})]
)
def test_what_is_out_of_scope_is_not_gone_but_what_was_deleted_is(flags, unseen):
    review(two_teams(), into="whole")

    narrowed = review(two_teams(old=False), *flags, "--compare", "whole")
    widened = review(two_teams(old=False), "--compare", "out", into="wide")

    assert changes(narrowed) == {"gone": {"old"}, "findings gone": {"old"}, "not compared": unseen}
    assert len(narrowed.json["comparison"]["goneFindings"]) == 1
    assert changes(widened) == {"not compared": unseen}
    assert widened.json["comparison"]["newFindings"] == []


def test_a_workload_that_moved_off_the_selected_nodes_is_not_gone():
    review(two_teams(api="a"), "-l", "pool=a", into="earlier")

    run = review(two_teams(api="b"), "-l", "pool=a", "--compare", "earlier")

    assert changes(run) == {"not compared": {"api"}}


def test_nothing_of_another_cluster_is_gone_or_applied():
    review_on("2026-01-01", two_teams(), *steady_use(web=(100, 1024)), into="earlier")

    run = review_on("2026-02-01", two_teams(old=False), "--compare", "earlier", server="https://b")

    assert changes(run) == {"not compared": {"old"}}
    assert states(run) == {("web", "requests"): "not-checked"}


def test_without_usage_only_a_deleted_workloads_findings_are_gone():
    stays = [node("a"), *running("web", "2", "1Gi", "a")]
    use = steady_use(web=(100, 1024), old=(100, 1024))
    earlier = review([*stays, *running("old", "1500m", "1Gi", "a")], *use, into="earlier")

    run = review(stays, "--compare", "earlier")

    assert "accepted-decreases" in earlier.codes
    assert run.json["comparison"]["goneFindings"] == [
        {"code": "over-requested", "subject": "Deployment/default/old"}
    ]


def test_a_dump_that_leaves_out_a_kind_has_not_lost_its_workloads():
    stays = [node("a"), *running("web", "1", "1Gi", "a")]
    left_out = [cron_job("nightly", pod_spec(None, "1Gi"), "0 3 * * *"), autoscaler("web", 1, 9)]
    earlier = review([*stays, *left_out], into="earlier")

    run = review(stays, "--compare", "earlier")

    assert "ceiling-beyond-nodes" in earlier.codes
    assert changes(run) == {"not compared": {"nightly"}}
    assert run.json["comparison"]["goneFindings"] == []


@pytest.mark.parametrize(
    "refused", ["nodes", "pods", "deployments", "cronjobs", "horizontalpodautoscalers"]
)
def test_a_refused_list_makes_nothing_gone_or_new(refused):
    objects = [
        node("a"),
        *running("web", "1", "1Gi", "a"),
        *running("idle", "1", "1Gi", ""),
        cron_job("nightly", pod_spec(None, "1Gi"), "0 3 * * *"),
        autoscaler("web", 1, 9),
    ]
    Path("kuberoom.toml").write_text(NO_HOST + EXACT)
    with serving(*objects) as api:
        live = ("review", "--kubeconfig", api.kubeconfig(), "--output-dir")
        kuberoom_json(*live, "whole")
        api.fault = forbidding(refused)
        partial = kuberoom_json(*live, "partial", "--compare", "whole")
    back = kuberoom_json(
        "review", "--cluster", "whole", "--output-dir", "b", "--compare", "partial"
    )

    for run in (partial, back):
        comparison = run.json["comparison"]
        assert changes(run).keys() <= {"not compared"}
        assert comparison["goneFindings"] == comparison["newFindings"] == []
        assert any(f"did not read the cluster's {refused}" in c for c in comparison["caveats"])
