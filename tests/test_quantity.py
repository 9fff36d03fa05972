import contextlib
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.quantity import (
    GI,
    MI,
    InvalidQuantity,
    Units,
    format_amount,
    format_quantity,
    in_column,
    parse_amount,
    parse_nanos,
    parse_supply,
)

MULTIPLIERS = {
    **{suffix: Decimal(1000) ** (n - 3) for n, suffix in enumerate([*"num", "", *"kMG"])},
    "Ki": 2**10,
    "Mi": 2**20,
    "Gi": 2**30,
    "e3": 1000,
    "E-2": Decimal("0.01"),
}


@pytest.mark.parametrize(
    ("resource", "text", "amount"),
    [
        ("cpu", "1", 1000),
        ("cpu", "1.", 1000),
        ("cpu", ".5", 500),
        ("cpu", "+250m", 250),
        ("cpu", " 2 ", 2000),
        ("cpu", "0.1m", 1),
        ("cpu", "1n", 1),
        ("cpu", "1500u", 2),
        ("cpu", "1e-3", 1),
        ("cpu", 0.1, 100),
        ("cpu", 1e-7, 1),
        ("cpu", 4.015, 4015),
        ("cpu", None, 0),
        ("cpu", "-0", 0),
        ("memory", "1E", 10**18),
        ("memory", "1E3", 1000),
        ("memory", "010", 10),
        ("memory", "1.5Gi", 1610612736),
        ("memory", "0.1Gi", 107374183),
        ("memory", "107374182400m", 107374183),
        ("memory", "500m", 1),
        ("memory", "9007199254740993", 9007199254740993),
        ("memory", "9Ei", 2**63 - 1),
    ],
)
def test_the_grammar_and_its_rounding(resource, text, amount):
    assert parse_amount(resource, text) == amount


@pytest.mark.parametrize(
    "text",
    [
        *("", "1K", "1MB", "1mi", "1 Gi", "1e1.5", "1e3Mi", "0x10", "1_000", "1Zi", "Gi", "1,5"),
        *("\u0661", "10E", "1e999999999", "9" * 5000, "-1", True, float("inf"), float("nan")),
    ],
    ids=lambda text: repr(text)[:20],
)
def test_what_kubernetes_refuses_is_never_a_number(text):
    with pytest.raises(InvalidQuantity):
        parse_amount("memory", text)


def test_a_near_miss_gets_both_readings():
    with pytest.raises(InvalidQuantity, match=r"512Mi \(powers of 1024\) or 512M "):
        parse_amount("memory", "512MB")


def test_declared_supply_rounds_down():
    assert parse_supply("memory", "0.1Gi") == 107374182
    assert parse_supply("cpu", "1.9999") == 1999


@given(st.decimals(0, 10**6, places=3), st.sampled_from(sorted(MULTIPLIERS)))
def test_parsing_is_exact_and_then_rounds_up(number, suffix):
    exact = number * MULTIPLIERS[suffix] * 1000
    assert exact <= parse_amount("cpu", f"{number:f}{suffix}") < exact + 1


@given(st.sampled_from(["cpu", "memory", "nvidia.com/gpu"]), st.integers(0, 2**62))
def test_written_quantities_read_back_the_same(resource, amount):
    assert parse_amount(resource, format_quantity(resource, amount)) == amount


@given(st.text("0123456789.+-eEinumkKMG _", max_size=12) | st.text(max_size=6))
def test_any_text_is_refused_or_has_the_sign_it_shows(text):
    with contextlib.suppress(InvalidQuantity):
        assert parse_nanos(text) >= 0 or text.strip().startswith("-")


@pytest.mark.parametrize(
    ("resource", "amount", "shown"),
    [
        ("cpu", 1570, "1570m"),
        ("cpu", 9999, "9999m"),
        ("cpu", 10_000, "10 cores"),
        ("cpu", 75_400, "75.4 cores"),
        ("cpu", -17_988, "-17.99 cores"),
        ("memory", 60286 * MI, "58.87Gi"),
        ("cpu", 250_500, "250.5 cores"),
        ("memory", 8060 * 2**20, "8060Mi"),
        ("memory", 2**30 + 1, "1024.0Mi"),
        ("memory", 1, "1B"),
        ("memory", -64 * 2**20, "-64Mi"),
        ("memory", 128 * 2**30, "128Gi"),
        ("memory", None, "unknown"),
    ],
)
def test_figures_for_people_show_a_point_when_rounded(resource, amount, shown):
    assert format_amount(resource, amount) == shown


@pytest.mark.parametrize(
    ("units", "amounts", "both", "short"),
    [
        (
            Units.KUBERNETES,
            {"memory": 1536 * MI, "cpu": 2500},
            "2500m CPU and 1536Mi memory",
            "2500m CPU and 1536Mi memory short",
        ),
        (
            Units.PLAIN,
            {"memory": 1536 * MI, "cpu": 2500},
            "2.5 cores and 1.5 GiB of memory",
            "2.5 cores and 1.5 GiB short",
        ),
        (Units.PLAIN, {"cpu": 1_200_000}, "1,200 cores", "1,200 cores short"),
        (Units.PLAIN, {"cpu": 0, "pods": 3}, "0 CPU and 3 pods", "0 CPU and 3 pods short"),
    ],
)
def test_amounts_in_a_sentence(units, amounts, both, short):
    assert (units.both(amounts), units.short(amounts)) == (both, short)


def test_plain_units_never_round_something_to_nothing():
    assert Units.PLAIN.short({"cpu": 1}) == "0.001 cores short"
    assert in_column("memory", GI // 10**6) == "0.001"
