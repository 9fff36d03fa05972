"""The functions that give the kubelet its reservation, as text or as a drop-in."""

import subprocess
from pathlib import Path

import yaml

from kuberoom.quantity import parse_amount
from tests.formats.installer.shells import SHELLS, embed, run_everywhere
from tests.support.objects import GI, MI


def test_the_reservations_keys_as_text_for_a_platform_in_any_case(pwsh):
    embed()
    commands = [
        [pwsh, "-NoProfile", "-Command", ". ./lib.ps1; Get-KuberoomReservationYaml Laptop"],
        *([shell, "-euc", ". ./lib.sh; kuberoom_reservation_yaml Laptop"] for shell in SHELLS),
    ]

    for command in commands:
        assert yaml.safe_load(
            b"imageGCHighThresholdPercent: 75\n" + subprocess.check_output(command)
        ) == {
            "imageGCHighThresholdPercent": 75,
            "kubeReserved": {"cpu": "100m", "memory": "1120Mi"},
            "evictionHard": {"memory.available": "256Mi"},
            "systemReserved": {"memory": str(GI)},
        }


def amounts(name):
    document = yaml.safe_load(Path("run0", name).read_text())
    assert document.pop("kind") == "KubeletConfiguration"
    assert document.pop("apiVersion") == "kubelet.config.k8s.io/v1beta1"
    assert all(isinstance(v, str) for values in document.values() for v in values.values())
    return {
        field: {key: parse_amount(key, value) for key, value in values.items()}
        for field, values in document.items()
    }


def test_drop_ins(pwsh):
    embed()
    calls = [
        ("write_dropin", "new/folder/laptop.conf", "laptop"),
        ("write_dropin", "edge [1].conf", "edge"),
        ("write_dropin", "capped.conf", "laptop", "capped", 8, "16Gi", 2),
        ("write_dropin", "uncapped.conf", "laptop", "uncapped", 8, "16Gi", 2),
        ("write_dropin", "pi.conf", "pi"),
        ("write_dropin", "small.conf", "laptop", "capped", 8, "2Gi"),
    ]

    replies, messages = run_everywhere(pwsh, calls)

    assert replies == [({"dropin": "written"}, 0)] * 5 + [({"dropin": "refused"}, 1)]
    laptop = {
        "kubeReserved": {"cpu": 100, "memory": 1120 * MI},
        "evictionHard": {"memory.available": 256 * MI},
    }
    assert amounts("new/folder/laptop.conf") == laptop | {"systemReserved": {"memory": GI}}
    assert amounts("capped.conf") == laptop | {"systemReserved": {"cpu": 4000}}
    assert amounts("uncapped.conf")["systemReserved"] == {"cpu": 4000, "memory": 8704 * MI}
    edge = {"cpu": 50, "memory": 128 * MI, "ephemeral-storage": GI}
    assert amounts("edge [1].conf")["systemReserved"] == edge
    assert amounts("pi.conf") == {}
    assert "'pi' was not measured" in messages
    assert not Path("run0/small.conf").exists()


def test_a_drop_in_that_exists_is_never_rewritten(pwsh):
    embed()
    calls = [("write_dropin", "a.conf", platform) for platform in ("laptop", "laptop", "edge")]

    replies, messages = run_everywhere(pwsh, calls)

    assert [fields["dropin"] for fields, _ in replies] == ["written", "unchanged", "kept"]
    assert amounts("a.conf")["kubeReserved"]["cpu"] == 100
    assert messages.count("recreate the node") == 1
