"""A reservation, and the kubelet files that it is written to."""

from pathlib import Path

from tests.analysis.reserve.support import samples_csv
from tests.support.command import kuberoom, kuberoom_json

OWN = {
    "kubeReserved": {"cpu": "100m", "memory": "1120Mi"},
    "systemReserved": {"memory": "1Gi"},
    "evictionHard": {"memory.available": "256Mi"},
}
K3S_THRESHOLDS = "eviction-hard=memory.available<256Mi,imagefs.available<5%,nodefs.available<5%"
PREAMBLE = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"


def derive(*options):
    return kuberoom_json("reserve", "derive", samples_csv(), *options)


def emit(form, source=None):
    return kuberoom("reserve", "derive", source or samples_csv(), "--emit", form).out


def rewritten(name, text, *options):
    Path(name).write_bytes(text.encode())
    assert derive("--write", name, *options).code == 0
    assert derive("--write", name, "--check", *options).code == 0
    return Path(name).read_bytes().decode()
