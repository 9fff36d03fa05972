"""The embedded functions, run by real shells and by real PowerShell."""

import os
import random
import re

import pytest

from kuberoom import Cluster, compute_envelope, plan_topology
from tests.analysis.vm.support import PLATFORMS, reference, stand_ins
from tests.formats.installer.shells import (
    SHELLS,
    embed,
    run_everywhere,
)
from tests.support.command import kuberoom_json
from tests.support.objects import GI, MI

SHELLS += os.environ.get("KUBEROOM_TEST_SHELLS", "").split()


def test_published_figures(pwsh):
    embed("[envelope]\nwhole_cpus = true")
    topologies, envelopes = reference("topology"), reference("envelope")
    calls = [("topology", r["vm_cpu"], r["vm_memory_bytes"], r["wanted"]) for r in topologies]
    calls += [("envelope", r["allocatable_cpu"], r["allocatable_memory"]) for r in envelopes]

    replies, messages = run_everywhere(pwsh, calls)

    for row, (fields, status) in zip(topologies + envelopes, replies, strict=True):
        fields.pop("k3d_limit_bytes", None)
        assert len(fields) >= 3
        assert fields.items() <= row.items()
        assert status == (row["viable"] == "false")
    assert "Docker Desktop" in messages
    assert "minus overhead of 1 CPU and 3Gi" in messages


def test_quantities_are_read_exactly_and_rounded_down(pwsh):
    embed('[envelope]\noverhead = "cpu=0,memory=0"\nfloor = "cpu=0,memory=1Mi"')
    memories = {
        "7.75Gi": 8321499136,
        "0.1Gi": 107374182,
        ".5Ki": 512,
        "1.08k": 1080,
        "008G": 8 * 10**9,
        "3M": 3 * 10**6,
        "2.T": 2 * 10**12,
        "1.999999Ti": 2199022156040,
        "107374182400m": 107374182,
        " 9007199254740993 ": 2**53 + 1,
    }
    cpus = {"1.5": 1500, "0.0019": 1, "250m": 250, "09": 9000, "1.9m": 1, "0": 0}
    calls = [*(("envelope", 1, text) for text in memories), *(("envelope", c, 1) for c in cpus)]

    replies, _ = run_everywhere(pwsh, calls)

    found = [int(fields["memory_bytes"]) for fields, _ in replies[: len(memories)]]
    found += [int(fields["cpu_millicores"]) for fields, _ in replies[len(memories) :]]
    assert found == [*memories.values(), *cpus.values()]


def test_an_unreadable_input_is_not_too_small(pwsh):
    embed()
    unreadable = ["", ".", "16GB", "1gi", "-1", "1.2.3", "1 Gi", "Gi", "9" * 19, "9999999Ti", "*"]
    calls = [
        *(("topology", 8, text) for text in unreadable),
        *(("topology", 8, "16Gi", wanted) for wanted in ("", 0, "two", "1.5", 10**6)),
        ("topology", 0, 0),
        ("topology",),
        ("envelope",),
        ("envelope", 8),
        ("envelope", 8, "16Gi", 4),
        ("envelope", "1Gi", "16Gi"),
        ("preflight", "", 8, "16Gi"),
        ("write_dropin", "a.conf", "laptop", "both", 8, "16Gi"),
        ("write_dropin", "", "laptop"),
        ("write_dropin", ".", "laptop"),
    ]

    replies, messages = run_everywhere(pwsh, calls)

    assert replies == [({}, 2)] * len(calls)
    assert len(messages.splitlines()) == len(calls)


@pytest.mark.parametrize(("anchor", "cpu", "memory"), [("largest", 7, 13), ("every", 3, 5)])
def test_anchors(pwsh, anchor, cpu, memory):
    embed(f'[envelope]\nanchor = "{anchor}"')

    [(fields, _)], _ = run_everywhere(pwsh, [("envelope", 8, "8Gi", 8, "16Gi", 4, "64Gi")])

    assert (int(fields["cpu_millicores"]), int(fields["memory_bytes"])) == (cpu * 1000, memory * GI)


def test_the_preflight_and_the_k3d_limit_agree_with_the_command(pwsh):
    embed()
    cases = [
        (platform, cpu, memory, wanted)
        for platform in ("laptop", "edge", "pi", "LAPTOP")
        for cpu, memory, wanted in ((10, 8321712128, 2), (7, 33333333333, 3), (1, 2_000_000, 1))
    ]
    calls = [*(("preflight", *case) for case in cases), ("topology", 7, 33333333333, 3)]

    [*replies, (plan, _)], messages = run_everywhere(pwsh, calls)

    for (platform, cpu, memory, wanted), (fields, status) in zip(cases, replies, strict=True):
        flags = ("--vm", f"cpu={cpu},memory={memory}", "--nodes", wanted, "--platform", platform)
        run = kuberoom_json("envelope", *flags)
        found = {"cpu": int(fields["cpu_millicores"]), "memory": int(fields["memory_bytes"])}
        assert (found, status) == (run.json["envelope"], run.code)
    assert plan["k3d_limit_bytes"] == "10501169000"  # a cap of 10753197169 is 10501169 whole KiB
    assert messages.count("was not measured") == 3


def test_memory_rounds_down_to_whole_gib(pwsh):
    embed('[envelope]\nwhole_gib = true\nfloor = "memory=1500Mi"')

    replies, _ = run_everywhere(pwsh, [("envelope", 4, "7.9Gi"), ("envelope", 4, "4.9Gi")])

    assert [(int(f["memory_bytes"]), status) for f, status in replies] == [(4 * GI, 0), (GI, 1)]
    runs = [kuberoom_json("envelope", "--node", f"cpu=4,memory={n}Mi") for n in (8000, 5000)]
    assert [(r.json["envelope"]["memory"], r.code) for r in runs] == [(4 * GI, 0), (GI, 1)]


def test_a_refusal_has_sizes_for_people_and_names_the_variables_that_override_it(pwsh, monkeypatch):
    embed()
    calls = [("envelope", "750m", 4999610368), ("topology", 2, "5Gi"), ("envelope", 10, "2.5Gi")]

    refused, messages = run_everywhere(pwsh, calls)
    monkeypatch.setenv("KUBEROOM_FLOOR", "cpu=500m, memory=1Gi")
    monkeypatch.setenv("KUBEROOM_OVERHEAD", "cpu=0")
    overridden, _ = run_everywhere(pwsh, calls)

    assert [status for _, status in refused + overridden] == [1, 1, 1, 0, 0, 1]
    assert "allocatable of 0.75 CPU and 4.65Gi" in messages
    assert "leaves -0.25 CPU and 1.65Gi" in messages
    assert "leaves 9 CPU and -512Mi" in messages
    assert messages.count("KUBEROOM_FLOOR") == 3


@pytest.mark.parametrize("text", ["memory=2", "gpu=1", "cpu=1,memory=2GB"])
def test_an_unreadable_override_is_named(pwsh, monkeypatch, text):
    embed()
    monkeypatch.setenv("KUBEROOM_FLOOR", text)

    replies, messages = run_everywhere(pwsh, [("preflight", "laptop", 8, "16Gi")])

    assert replies == [({}, 2)]
    assert f"cannot read KUBEROOM_FLOOR='{text}'" in messages


def test_cordoned_and_unreadable_nodes_are_skipped(pwsh):
    embed()
    unusable = "big  64  256Gi  true\r\nnew <none> <none> <none>\n\r\nhalf 99\n"
    texts = [f"{unusable}a 4 8Gi <none>\nb 8 16Gi\r\n", unusable, ""]

    replies, messages = run_everywhere(pwsh, [("cluster_envelope", text) for text in texts])

    job = {"cpu_millicores": "7000", "memory_bytes": str(13 * GI), "viable": "true"}
    assert replies == [(job, 0), ({}, 2), ({}, 2)]
    assert "big is skipped: it is cordoned" in messages
    assert "new is skipped: its size cannot be read" in messages


def random_settings(rng):
    def size(most_cpu, most_memory):
        return f'"cpu={rng.randint(1, most_cpu)}m,memory={rng.randint(200, most_memory)}Mi"'

    return f"""
        topology.vm_reserve = "{rng.randint(0, 2000)}Mi"
        envelope.overhead = {size(1500, 3000)}
        envelope.floor = {size(2500, 3000)}
        envelope.whole_cpus = {rng.choice(["true", "false"])}
        envelope.whole_gib = {rng.choice(["true", "false"])}
        reserve.platform.a.kube_reserved = {size(900, 2500)}
        reserve.platform.b.kube_reserved = {size(900, 2500)}
    """


def followed(advice, cpu, memory):
    """The VM as advised, whether its kernel keeps 5% or nothing, or only enlarged."""
    cpus = re.search(r"--cpus (\d+)", advice)
    gib = re.search(r"(\d+) GiB", advice)
    cpus = int(cpus[1]) if cpus else cpu
    if not gib:
        return [(cpus, memory)]
    given = int(gib[1]) * GI
    return [(cpus, size) for size in (given, -(-given * 95 // 100), max(given, memory))]


@pytest.mark.parametrize("seed", range(3))
def test_an_advised_size_passes_the_preflight_in_all_three_languages(pwsh, seed):
    rng = random.Random(seed)
    embed(PLATFORMS if seed == 0 else random_settings(rng))
    platforms = ("laptop", "pi") if seed == 0 else ("a", "b")
    vms = [(1, 300 * MI, 1), (1, 300 * MI, 3)]
    vms += [(rng.randint(1, 3), rng.randint(300, 14000) * MI, rng.randint(1, 4)) for _ in range(8)]
    calls = [call for vm in vms for call in (("topology", *vm), ("preflight", platforms[0], *vm))]

    replies, messages = run_everywhere(pwsh, calls)

    refused = [call for call, (_, status) in zip(calls, replies, strict=True) if status]
    advised = list(zip(refused, re.findall("Give the VM.*", messages), strict=True))
    assert len(advised) >= 4
    for call in calls:
        vm = f"cpu={call[-3]},memory={call[-2]}"
        if call[0] == "topology":
            report = plan_topology(vm, wanted_nodes=call[-1])
        else:
            report = compute_envelope(
                cluster=Cluster(vm=vm), wanted_nodes=call[-1], platform=call[1]
            )
        advised += [(call, f.remedy) for f in report.findings if "Give the VM" in f.remedy]
    again = sorted(
        {
            ("preflight", platform, *size, call[-1])
            for call, advice in advised
            for size in followed(advice, *call[-3:-1])
            for platform in (platforms if call[0] == "topology" else platforms[:1])
        }
    )
    replies, _ = run_everywhere(pwsh, again)
    for (_, platform, cpu, memory, wanted), (_, status) in zip(again, replies, strict=True):
        vm = Cluster(vm=f"cpu={cpu},memory={memory}")
        report = compute_envelope(cluster=vm, wanted_nodes=wanted, platform=platform)
        assert (status, report.viable) == (0, True), (platform, vm, wanted)


@pytest.mark.parametrize(
    ("engines", "expected"),
    [
        (
            {"docker": r"printf 'linux 10 8321712128\r\n'"},
            {"vm_cpu": "10", "vm_memory": "8321712128"},
        ),
        ({"docker": "exit 1", "podman": "echo linux 4 99"}, {"vm_cpu": "4", "vm_memory": "99"}),
        ({"docker": "echo ' 0 0'", "podman": "echo windows 4 99"}, {}),
        ({}, {}),
    ],
)
def test_the_vm_is_read_from_an_engine(pwsh, monkeypatch, engines, expected):
    embed()
    stand_ins(monkeypatch, **engines)

    replies, _ = run_everywhere(pwsh, [("vm",)])

    assert replies == [(expected, 0 if expected else 2)]
