"""A plan for 110 pods of 12 services from 15 types, against a bound worked out by hand."""

from pathlib import Path

import pytest

from tests.support.command import kuberoom_json
from tests.support.objects import save
from tests.support.planning import node_sizes, service

# GiB and price for each core.
FAMILIES = {"compute": (2, 0.04), "general": (4, 0.05), "memory": (8, 0.065)}
# Replicas, millicores, Mi, and whether each replica needs a node of its own.
SERVICES = [
    (20, 500, 1024, False),
    (16, 250, 512, False),
    (12, 1000, 2048, False),
    (10, 100, 512, False),
    (10, 1500, 2048, False),
    (8, 750, 3072, False),
    (8, 2000, 4096, False),
    (8, 125, 512, False),
    (6, 1500, 6144, False),
    (5, 2000, 10240, True),
    (4, 1500, 8192, True),
    (3, 2000, 11264, True),
]
# Together 96 cores and 288 GiB, which are cheapest as 80 compute cores and 16 memory cores.
PERFECT_PACKING = 80 * 0.04 + 16 * 0.065


def price_list():
    rows = [
        f"{name}-{n},{n},{n * gib * 1024},110,{n * price:.3f},{n},{n * gib}Gi"
        for name, (gib, price) in FAMILIES.items()
        for n in (2, 4, 8, 16, 32)
    ]
    header = "type,cpu,memory_mib,max_pods,price_hour,allocatable_cpu,allocatable_memory"
    Path("prices.csv").write_text("\n".join([header, *rows]) + "\n")
    return "prices.csv"


def test_the_plan_is_within_a_quarter_of_a_perfect_packing_and_fit_passes_it():
    assert sum(n * cpu for n, cpu, _, _ in SERVICES) == 96_000
    assert sum(n * mib for n, _, mib, _ in SERVICES) == 288 * 1024
    services = (
        service(f"s{number}", replicas, f"{cpu}m", f"{mib}Mi", apart=apart)
        for number, (replicas, cpu, mib, apart) in enumerate(SERVICES)
    )
    question = save("source.json", *services), "--scenario", "steady"

    plan = kuberoom_json("plan", *question, "--prices", price_list()).json

    assert plan["lowerBound"] == pytest.approx(PERFECT_PACKING, rel=0.02)
    assert plan["lowerBound"] <= plan["priceHour"] <= 1.25 * PERFECT_PACKING
    nodes = [word for size in node_sizes(plan["pools"]) for word in ("--node", size)]
    assert kuberoom_json("fit", *question, *nodes).json["verdict"] == "pass"
