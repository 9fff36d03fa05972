import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuberoom.api.envelope import compute_envelope
from kuberoom.load.inputs import Cluster
from tests.analysis.reserve.support import samples_csv
from tests.analysis.vm.support import PLATFORMS, reference, sharing
from tests.support.command import kuberoom, kuberoom_json, settings
from tests.support.objects import GI, MI, deployment, job, node, owned_by, pod, pod_spec, save

OVERHEAD = ("--overhead", "cpu=1,memory=3Gi")
NODE = ("--node", "cpu=8,memory=16Gi")


def envelope(*arguments):
    return kuberoom_json("envelope", *arguments)


def on(*objects):
    return "--cluster", save("cluster.json", *objects)


def size(run):
    return run.json["envelope"]["cpu"], run.json["envelope"]["memory"]


@pytest.mark.parametrize("row", reference("envelope"))
def test_published_figures(row):
    allocatable = f"cpu={row['allocatable_cpu']},memory={row['allocatable_memory']}"

    run = envelope("--node", allocatable, *OVERHEAD, "--whole-cpus")

    assert size(run) == (int(row["cpu_millicores"]), int(row["memory_bytes"]))
    assert (run.json["viable"], run.code) == ((True, 0) if row["viable"] == "true" else (False, 1))


def test_the_refusal_shows_the_arithmetic_and_the_override():
    refusal = envelope("--node", "cpu=4,memory=4Gi", *OVERHEAD).finding("below-floor")

    assert refusal["message"].startswith("4096Mi (allocatable) - 3072Mi (overhead) = 1024Mi")
    assert "--floor" in refusal["remedy"]


def test_one_byte_short_is_visible():
    run = envelope("--node", "cpu=2,memory=5368709119", *OVERHEAD)

    assert "1B below the floor" in run.finding("below-floor")["message"]


def test_whole_cpus_can_take_a_job_below_its_floor():
    flags = ("--node", "cpu=2900m,memory=8Gi", *OVERHEAD, "--floor", "cpu=1500m,memory=1Gi")

    assert (envelope(*flags).code, envelope(*flags, "--whole-cpus").code) == (0, 1)


@pytest.mark.parametrize(
    ("anchor", "expected"), [("largest", (7000, 13 * GI)), ("every", (3000, 5 * GI))]
)
def test_anchors_never_sum_and_skip_cordoned_nodes(anchor, expected):
    cluster = on(
        node("wide", "8", "8Gi"),
        node("wider", "8", "16Gi"),
        node("tall", "4", "64Gi"),
        node("huge", "64", "256Gi", unschedulable=True),
        node("tiny", "1", "1Gi", unschedulable=True),
    )

    assert size(envelope(*cluster, *OVERHEAD, "--anchor", anchor)) == expected


def test_only_cordoned_nodes_is_a_fail_and_no_nodes_is_an_error():
    run = envelope(*on(node("a", unschedulable=True)))

    assert (run.code, size(run), run.codes) == (1, (0, 0), ["nodes-skipped"])
    kuberoom("envelope", *on(pod("p", pod_spec()))).assert_refused("no nodes")


def test_the_overhead_is_what_the_cluster_requests():
    cluster = on(
        node("a", "8", "16Gi"),
        node("b", "4", "32Gi"),
        pod("here", pod_spec("6", "1Gi"), node="a"),
        pod("done", pod_spec("1", "1Gi"), node="a", phase="Succeeded"),
        pod("there", pod_spec("1", "20Gi"), node="b"),
    )

    assert size(envelope(*cluster)) == (2000, 15 * GI)
    assert size(envelope(*cluster, "--anchor", "every")) == (2000, 12 * GI)
    assert "overhead-exceeded" in envelope(*cluster, *OVERHEAD).codes


def test_a_full_node_takes_no_job_and_a_taint_is_named():
    taints = [{"key": "gpu", "effect": "NoSchedule"}]
    full = node("a", resources={"pods": "1"}, taints=taints)

    run = envelope(*on(full, pod("p", pod_spec(), node="a")))

    assert (run.code, run.codes) == (1, ["no-pod-slot", "node-tainted"])


def test_the_overhead_is_the_steady_footprint_plus_add_ons():
    source = save(
        "app.json", deployment("web", pod_spec("250m", "1Gi"), replicas=2), job("j", pod_spec("4"))
    )

    run = envelope(source, *NODE, "--add-on", "name=dns,cpu=100m,memory=70Mi")

    assert size(run) == (7400, 14 * GI - 70 * MI)


def test_a_declared_overhead_cannot_hide_a_larger_release():
    source = save("app.json", deployment("web", pod_spec("250m", "5Gi")))

    run = envelope(source, *NODE, *OVERHEAD)

    assert (size(run), run.codes) == ((7000, 11 * GI), ["overhead-exceeded"])


def test_an_installed_release_is_not_charged_twice():
    cluster = on(
        node("a", "8", "16Gi"),
        pod("db-0", pod_spec("1", "1Gi"), node="a", **owned_by("StatefulSet", "db")),
        pod("dns", pod_spec("100m"), node="a"),
    )
    upgraded = deployment("db", pod_spec("2", "4Gi")) | {"kind": "StatefulSet"}

    assert size(envelope(save("app.json", upgraded), *cluster)) == (5900, 12 * GI)


def test_a_release_of_unknown_cost_cannot_pass():
    source = save("app.json", deployment("web", pod_spec("1", runtimeClassName="kata")))

    run = envelope(source, *NODE)

    assert (run.code, run.json["viable"]) == (3, None)


def test_a_floor_may_name_any_resource():
    floor = ("--floor", "cpu=1,memory=1Gi,nvidia.com/gpu=1")

    with_gpus = envelope("--node", "cpu=8,memory=16Gi,nvidia.com/gpu=2", *floor)

    assert with_gpus.json["envelope"]["nvidia.com/gpu"] == 2
    assert envelope(*NODE, *floor).code == 1


def test_a_shared_machine_bounds_the_job_or_leaves_it_in_doubt():
    empty = (sharing("a", "8", "16Gi"), sharing("b", "7", "16Gi"))
    assert size(envelope(*on(*empty), *OVERHEAD)) == (7000, 13 * GI)
    busy = on(*empty, pod("p", pod_spec("2", "10Gi"), node="b"))

    doubted, bounded = envelope(*busy), envelope(*busy, "--vm", "cpu=8,memory=16Gi")

    assert doubted.code == 3
    assert "6000m CPU, 6144Mi memory" in doubted.finding("envelope-uncertain")["message"]
    assert (bounded.code, size(bounded)) == (0, (6000, 5 * GI))
    small = envelope(*busy, "--vm", "cpu=8,memory=12Gi")
    assert "Enlarge the machine" in small.finding("below-floor")["remedy"]
    assert "overhead-exceeded" in envelope(*busy, *OVERHEAD).codes


def test_the_preflight_is_one_waterfall():
    parts = '[envelope]\ncontrol_plane = "cpu=300m,memory=512Mi"\nadd_ons.dns = "cpu=100m,memory=0"'
    settings(PLATFORMS + parts)

    run = envelope("--vm", "cpu=8,memory=16Gi", "--platform", "laptop", "--nodes", 2)

    steps = [(s["label"], *s["amounts"].values()) for s in run.json["waterfall"]]
    assert steps == [
        ("the VM", 8000, 16 * GI),
        ("VM reserve", 0, -GI),
        ("1 other node", -4000, -7680 * MI),
        ("kubeReserved", -100, -1120 * MI),
        ("eviction threshold", 0, -128 * MI),  # 5% of the node minimum, 2560Mi
        ("control plane", -300, -512 * MI),
        ("add-on dns", -100, 0),
    ]
    assert size(run) == (3500, 5920 * MI)
    assert run.json["smallestMachine"] == {"cpu": 1500, "memory": 4832 * MI}


def test_the_preflight_from_samples():
    run = envelope("--vm", "cpu=6,memory=12Gi", "--record", samples_csv(), "--platform", "mac")

    # The samples reserve 100m, and 1120Mi + 1Gi + 256Mi. The overhead is 1 CPU and 3Gi.
    assert size(run) == (6000 - 100 - 1000, (12 - 1 - 3) * GI - (1120 + 256) * MI)


def test_a_whole_machine_pays_no_vm_reserve_and_an_unmeasured_one_borrows_nothing():
    settings(PLATFORMS)

    edge, pi = (envelope("--vm", "cpu=4,memory=8Gi", "--platform", p) for p in ("edge", "pi"))

    assert size(edge) == (2750, (8192 - 512 - 128 - 256 - 3072) * MI)
    assert size(pi) == (3000, 4 * GI)
    assert pi.codes.count("platform-unmeasured") == 1


@given(
    overhead=st.tuples(st.integers(0, 4000), st.just(0) | st.integers(MI, 8 * GI)),
    floor=st.tuples(st.integers(2, 4000), st.integers(MI, 8 * GI)),
    whole=st.booleans(),
)
def test_the_smallest_machine_is_the_smallest(overhead, floor, whole):
    def preflight(cpu, memory):
        return compute_envelope(
            cluster=Cluster(vm=f"cpu={cpu}m,memory={memory}"),
            overhead="cpu={}m,memory={}".format(*overhead),
            floor="cpu={}m,memory={}".format(*floor),
            whole_cpus=whole,
        )

    cpu, memory = preflight(1, MI).smallest_machine.values()

    assert preflight(cpu, memory).viable
    assert not preflight(cpu - 1, memory).viable
    assert not preflight(cpu, memory - 1).viable


def test_bad_usage():
    settings(PLATFORMS)

    kuberoom("envelope", "--vm", "cpu=4,memory=8Gi").assert_refused("--platform", "laptop")
    kuberoom("envelope", *NODE, "--platform", "edge").assert_refused("--vm")
    kuberoom("envelope", *NODE, *OVERHEAD, "--add-on", "cpu=1").assert_refused("--add-on")
    kuberoom("envelope", *NODE, "--floor", "memory=2GB").assert_refused("--floor", "2Gi")
    settings('[envelope]\noverhead = "cpu=1,memory=0"\ncontrol_plane = "cpu=1"')
    kuberoom("envelope", *NODE).assert_refused("kuberoom.toml", "twice")


def test_half_an_overhead_is_refused_rather_than_completed_with_zero():
    kuberoom("envelope", *NODE, "--overhead", "cpu=1").assert_refused("--overhead", "memory")
    settings('[envelope]\noverhead = "memory=3Gi"')
    kuberoom("envelope", *NODE).assert_refused("kuberoom.toml", "both cpu and memory")


def test_a_floor_keeps_what_it_does_not_name():
    no_cpu_left = ("--node", "cpu=1,memory=16Gi", *OVERHEAD)

    flagged = envelope(*no_cpu_left, "--floor", "memory=4Gi")
    settings('[envelope]\nfloor = "memory=4Gi"')

    assert flagged.json["floor"] == {"cpu": 1000, "memory": 4 * GI}
    assert (flagged.code, flagged.json) == (1, envelope(*no_cpu_left).json)


def test_a_source_that_requests_nothing_is_not_silently_free():
    source = save("app.json", deployment("app", {"containers": [{"name": "app"}]}))

    assert "no-requests" in envelope(source, *NODE).codes


def test_the_preflight_says_when_it_is_for_fewer_nodes_than_were_wanted():
    run = envelope("--vm", "cpu=8,memory=8Gi", "--nodes", 3)

    assert "1 of the 3" in run.finding("fewer-nodes")["message"]


@pytest.mark.parametrize(("stated", "job_mi"), [("", 9984), ('node_type = "container"', 11008)])
def test_a_declared_system_reserve_that_may_be_the_vm_reserve_is_pointed_out(stated, job_mi):
    """16384 - 1024 - 1024 - 256 - 3072 is 11008, with the VM reserve taken once."""
    values = 'kube_reserved = "cpu=100m,memory=1Gi"\nsystem_reserved = "memory=1Gi"'
    settings(f"[reserve]\n{values}\n{stated}")

    run = envelope("--vm", "cpu=8,memory=16Gi")

    assert (size(run)[1], "vm-reserve-twice" in run.codes) == (job_mi * MI, not stated)


def test_a_refusal_names_the_other_nodes_that_have_room():
    nodes = ("--node", "cpu=8,memory=8Gi", "--node", "cpu=4,memory=64Gi")

    run = envelope(*nodes, *OVERHEAD, "--floor", "memory=16Gi")

    assert run.finding("below-floor")["remedy"].startswith("There is room on node-2")


@pytest.mark.parametrize(
    "flags",
    ["--vm-reserve 1", "--floor memory=2", "--add-on memory=70m", "--control-plane memory=1"],
)
def test_memory_typed_without_its_unit_is_not_taken_for_bytes(flags):
    run = kuberoom("envelope", "--vm", "cpu=8,memory=16Gi", *flags.split())

    run.assert_refused(flags.split()[0], "add a unit")
