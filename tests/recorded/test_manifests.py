"""Whole releases, against what the scheduler charged for them, and hand arithmetic on top."""

import pytest

from tests.recorded import MANIFEST_TOTALS, MANIFESTS, totals
from tests.recorded.record import manifest_totals
from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import MI

NAMES = sorted(file.name for file in MANIFESTS.iterdir())
CHARGED = totals(MANIFEST_TOTALS)


@pytest.mark.parametrize("name", NAMES)
def test_the_total_at_rest_is_the_schedulers(name):
    run = kuberoom_json("footprint", MANIFESTS / name)

    assert (run.code, run.json["scenarios"]["steady"]) == (0, CHARGED[name])


@pytest.mark.parametrize(
    ("name", "scenario", "pods", "cpu", "memory"),
    [
        # A quarter of 3 web pods, rounded up, and both workers again. The mailer is recreated.
        ("tickets.yaml", "rollout", 1 + 2, 280 + 2 * 150, 768 * MI + 2 * 129_000_000),
        ("tickets.yaml", "autoscale", 6 - 2, 4 * 150, 4 * 129_000_000),
        ("tickets.yaml", "jobs", 1, 400, 256 * MI),
        # Only the gateway surges, and its memory is the LimitRange's default.
        ("telemetry.yaml", "rollout", 1, 250, 200 * MI),
        # One model server, and one sandbox with its overhead.
        ("inference.yaml", "rollout", 2, 2000 + 124 + 250, 6 * 10**9 + (256 + 160) * MI),
    ],
)
def test_what_a_scenario_adds(name, scenario, pods, cpu, memory):
    peak = kuberoom_json("footprint", MANIFESTS / name).json["scenarios"][scenario]

    added = [peak[key] - CHARGED[name][key] for key in ("pods", "cpu", "memory")]
    assert added == [pods, cpu, memory]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("less_cpu", "less_memory", "code"), [(0, 0, 0), (1, 0, 1), (0, 1, 1)])
def test_it_fits_a_node_of_exactly_that_size(name, less_cpu, less_memory, code):
    size = CHARGED[name] | {"memory": CHARGED[name]["memory"] - less_memory}
    size["cpu"] = f"{size['cpu'] - less_cpu}m"
    node = ",".join(f"{resource}={amount}" for resource, amount in size.items())

    assert kuberoom("fit", MANIFESTS / name, "--node", node, "--scenario", "steady").code == code


@pytest.mark.parametrize("name", ["telemetry.yaml", "tickets.yaml"])
def test_the_table_gives_the_answer_first_and_fits_80_columns(name):
    lines = kuberoom("footprint", MANIFESTS / name).out.splitlines()

    assert lines[0].startswith("PASS  At rest it requests")
    assert max(map(len, lines)) <= 80


@pytest.mark.cluster
def test_the_scheduler_still_charges_what_was_recorded(start_lab):
    assert manifest_totals(start_lab()) == CHARGED, "run `python -m tests.recorded`"
