"""Which types `plan` considers. In each list the first type is the cheaper."""

from pathlib import Path

import pytest

from tests.analysis.plan.scenes import STEADY, TYPE, bought, cluster, plan, running, source
from tests.formats.scenes import DESCRIBED
from tests.support.objects import node
from tests.support.planning import service

HEADER = "cloud,region,type,cpu,memory_mib,price_hour\n"


def listed(cloud, name):
    return f"{HEADER}{cloud},r1,{name},2,8192,0.1\n{cloud},r1,other,2,8192,0.2\n"


def web():
    return source(service("web", 1, "100m", "1Gi"))


@pytest.mark.parametrize(
    ("cloud", "name", "is_bought"),
    [
        ("aws", "t3a.large", False),
        ("aws", "t2.large", False),
        ("aws", "trn1.2xlarge", True),
        ("azure", "Standard_B2ms", False),
        ("azure", "Standard_D2s_v5", True),
        ("gcp", "e2-medium", False),
        ("gcp", "e2-standard-2", True),
        ("gcp", "t2d-standard-2", True),
        ("", "t3.large", True),
    ],
)
def test_a_burstable_type_is_not_bought(cloud, name, is_bought):
    run = plan(web(), *STEADY, prices=listed(cloud, name))

    assert bought(run) == {name if is_bought else "other": 1}


def test_it_is_bought_if_a_pattern_matches_it():
    run = plan(web(), *STEADY, "--type", "*", prices=listed("aws", "t3.large"))

    assert bought(run) == {"t3.large": 1}


@pytest.mark.parametrize(("present", "wanted"), [("t3.2xlarge", "t3.large"), ("t2.large", "other")])
def test_it_is_bought_if_the_cluster_has_its_family(present, wanted):
    objects = node("a", "8", "32Gi", labels={TYPE: present}), *running("db", "a")
    run = plan(*cluster(*objects), *STEADY, prices=listed("aws", "t3.large"))

    assert bought(run) == {wanted: 1}


@pytest.mark.parametrize(
    ("prices", "flags", "cause"),
    [
        (listed("aws", "m5.large"), ("--region", "r2"), "are for r1, and none is for r2"),
        (listed("aws", "m5.large"), ("--type", "m7.*"), "leave none of m5.large and other"),
        (listed("aws", "t3.large"), ("--exclude-type", "other"), "burstable types (t3.large)"),
        (f"{HEADER}azure,r1,Standard_D2s_v5,,,0.1\n", (), "the list has no sizes"),
        (f"{HEADER}aws,r1,m6g.large,2,8192,0.1\n", (), "for on-demand amd64 nodes"),
    ],
)
def test_with_nothing_to_buy_the_error_names_the_cause(prices, flags, cause):
    run = plan(web(), *flags, prices=prices)

    assert run.code == 2
    assert cause in run.err


def test_a_plan_from_describe_text_is_unknown():
    Path("nodes.txt").write_text(
        DESCRIBED.replace("dedicated=gpu:NoSchedule", "a:PreferNoSchedule")
    )
    run = plan("--cluster", "nodes.txt", *STEADY, prices=None)

    assert (run.json["verdict"], "approximate" in run.codes) == ("unknown", True)
