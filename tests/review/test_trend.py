"""The trend over several reviews, and when room would run out."""

import json
import shutil
from pathlib import Path

import pytest

import kuberoom as library
from tests.review.history import PRICES, growing, review_on
from tests.review.scenes import contents, review, steady_use
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import node

# 30 days apart.
JAN, FEB, MAR = "2026-01-02", "2026-02-01", "2026-03-03"


def trend_of(run):
    return run.json["comparison"]["trend"]


def outlooks(run, resource="cpu"):
    found = (p for p in trend_of(run)["projections"] if p["resource"] == resource)
    return {p["load"]: p["runsOut"] or p["outlook"] for p in found}


def dates(run):
    return [point["date"] for point in trend_of(run)["points"]]


def test_a_chain_of_reviews_has_the_trend_of_naming_them_all_and_replays():
    review_on(JAN, growing(4))
    review_on(FEB, growing(8), "--compare", JAN)
    review_on(FEB, growing(8), into="alone")
    chained = review_on(MAR, growing(10), "--compare", FEB)
    named = review_on(MAR, growing(10), "--compare", "alone", "--compare", JAN, into="named")
    cluster = library.Cluster(paths=[MAR])
    called = library.write_review("called", cluster, compare=[Path(JAN), FEB, FEB])

    # 6, 10 and 12 cores: least squares gives 0.1 a day, so 8 cores last 80 days, and 6 last 60.
    assert outlooks(chained) == {"requested": "2026-05-22", "peak": "2026-05-02"}
    assert trend_of(chained)["projections"][0]["perMonth"] == 3044
    assert set(outlooks(chained, "memory").values()) == {"not-growing"}
    assert dates(chained) == [JAN, FEB, MAR]
    assert named.json == chained.json == library.report_data(called)
    assert named.json["comparison"]["takenAt"].startswith(FEB)

    for folder in (JAN, FEB, "alone"):
        shutil.rmtree(folder)
    printed = kuberoom("review", "--cluster", "named", "--output-dir", "again").out
    assert contents("again") == contents("named")
    for text in (printed, Path("again/report.md").read_text()):
        assert "room for a peak runs out around May 2026" in " ".join(text.split())
        assert "straight line through 3 reviews over 60 days" in " ".join(text.split())


def test_a_new_node_moves_the_date_and_is_not_taken_for_a_fall():
    review_on(JAN, growing(7), *PRICES)
    run = review_on(FEB, growing(10, nodes=2), *PRICES, "--compare", JAN)

    # 40 - 12 cores at 0.1 a day is 280 days.
    assert outlooks(run)["requested"] == "2026-11-08"
    assert run.json["comparison"]["price"] == {
        "earlier": {"month": 365, "unpriced": 0},
        "now": {"month": 730, "unpriced": 0},
        "change": 365,
    }


def test_money_needs_prices_in_both_and_a_change_needs_all_of_them():
    review_on(JAN, growing(7), *PRICES)

    assert review_on(FEB, growing(7), "--compare", JAN).json["comparison"]["price"] is None
    run = review_on(MAR, [*growing(7), node("odd")], *PRICES, "--compare", JAN)
    assert run.json["comparison"]["price"]["change"] is None
    assert "cost at least 365.00 a month" in Path(MAR, "report.md").read_text()


@pytest.mark.parametrize(
    ("day", "cores", "expected"),
    [
        (FEB, 10, "not-growing"),
        (FEB, 9, "not-growing"),
        (FEB, 10.01, "lasts"),
        (FEB, 17, "none-left"),
        (JAN, 12, "too-few"),
        ("2026-01-08", 12, "too-few"),
        ("2026-01-09", 12, "2026-01-23"),
    ],
)
def test_a_date_takes_growth_over_a_week(day, cores, expected):
    review_on(JAN, growing(10), into="earlier")

    assert outlooks(review_on(day, growing(cores), "--compare", "earlier"))["peak"] == expected


@pytest.mark.parametrize(
    ("reason", "flags", "earlier"),
    [
        ("server", [], {"server": "https://two.example"}),
        ("namespace", ["-n", "default"], {}),
        ("selector", ["-l", "kubernetes.io/os=linux"], {}),
        ("newer", [], {"day": "2026-04-01"}),
    ],
)
def test_another_scope_gives_no_date_and_does_not_displace_the_same_scope(reason, flags, earlier):
    day = earlier.get("day", FEB)
    server = {name: value for name, value in earlier.items() if name == "server"}
    review_on(day, growing(5), *flags, into="other", **server)
    review_on(JAN, growing(4))

    alone = review_on(MAR, growing(10), "--compare", "other")
    both = review_on(MAR, growing(10), "--compare", JAN, "--compare", "other")

    assert (dates(alone), set(outlooks(alone).values())) == ([MAR], {"too-few"})
    assert (dates(both), both.json["comparison"]["takenAt"][:10]) == ([JAN, MAR], JAN)
    for run in (alone, both):
        assert trend_of(run)["leftOut"] == [{"date": day, "reason": reason}]


def test_a_part_of_the_peak_that_only_one_review_knew_is_no_growth():
    review_on(JAN, growing(10), settings="")
    host = '[[budget.item]]\nname = "host"\ncpu = "3"\nreplaces = "host"\n'

    run = review_on(FEB, growing(10), "--compare", JAN, settings=host)

    assert outlooks(run) == {"requested": "not-growing", "peak": "too-few"}


def test_a_dump_is_dated_by_its_usage_or_else_passes_the_points_on():
    review_on("2025-12-07", growing(7))
    undated = review(growing(8), "--compare", "2025-12-07", into="undated")
    # The usage ends on 6 January.
    run = review(growing(10), *steady_use(web=(100, 512)), "--compare", "undated")

    assert trend_of(undated)["projections"] == []
    assert "this review has no date" in Path("undated/report.md").read_text()
    assert dates(run) == ["2025-12-07", "2026-01-06"]
    assert trend_of(run)["leftOut"] == [{"date": None, "reason": "undated"}]
    assert outlooks(run)["requested"] == "2026-03-27"
    assert "dated by the end of its usage" in Path("out/report.md").read_text()


def test_a_damaged_point_is_refused():
    review_on(JAN, growing(4))
    report = review_on(FEB, growing(8), "--compare", JAN).json
    report["comparison"]["trend"]["points"][0]["date"] = "soon"
    Path("old.json").write_text(json.dumps(report))

    run = kuberoom_json("review", "--cluster", FEB, "--output-dir", "out", "--compare", "old.json")

    run.assert_refused("old.json", "damaged", "points[0].date")
