"""What each distribution reserves out of the box, by its published rule."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import floor
from typing import NamedTuple

from kuberoom.errors import InputError
from kuberoom.kube.kubelet.config import (
    DEFAULT_EVICTION_HARD,
    DEFAULT_MAX_PODS,
    DISK_SIGNAL,
    MEMORY_SIGNAL,
    Layer,
)
from kuberoom.model.resources import Resources
from kuberoom.quantity import GI, MI, format_quantity, round_down

_Tiers = Sequence[tuple[int, str]]
"""Where each tier starts, and the share of it that is reserved."""

_MEMORY_TIERS = ((0, ".25"), (4 * GI, ".2"), (8 * GI, ".1"), (16 * GI, ".06"), (128 * GI, ".02"))
_CPU_TIERS = ((0, ".06"), (1000, ".01"), (2000, ".005"), (4000, ".0025"))
_AKS_CPU_TIERS = ((0, ".06"), (1000, ".04"), (2000, ".02"), (4000, ".01"))
_DISK = "ephemeral-storage"


class Platform(NamedTuple):
    """`reserve` takes the capacity, with its number of pods, and gives the map named `field`.

    Where the user writes the kubelet's `own_file`, a map in it replaces the platform's whole map.
    """

    title: str
    reserve: Callable[[Resources], Mapping[str, int]] = lambda capacity: {}
    field: str = "kubeReserved"
    thresholds: Mapping[str, str] = DEFAULT_EVICTION_HARD
    own_file: bool = False


def _tiered(amount: int, tiers: _Tiers) -> Fraction:
    ends = [start for start, _ in tiers[1:]] + [amount]
    return sum(
        (
            max(0, min(amount, end) - start) * Fraction(share)
            for (start, share), end in zip(tiers, ends, strict=True)
        ),
        Fraction(),
    )


def _tiered_memory(capacity: Resources) -> int:
    return round_down(_tiered(capacity.memory, _MEMORY_TIERS), MI)


def _nearest(amount: Fraction, step: int) -> int:
    return round_down(amount + Fraction(step, 2), step)


def _gke(capacity: Resources) -> dict[str, int]:
    disk = capacity.amount(_DISK)
    return {
        "cpu": floor(_tiered(capacity.cpu, _CPU_TIERS)) + (400 if capacity["pods"] > 110 else 0),
        "memory": 255 * MI if capacity.memory < GI else _tiered_memory(capacity),
        _DISK: min(disk // 2, 6 * GI + disk * 35 // 100, 100 * GI),
    }


def _gke_shared_core(capacity: Resources) -> dict[str, int]:
    return _gke(capacity) | {"cpu": 1060}


def _gke_by_pods(capacity: Resources) -> dict[str, int]:
    tiers = _gke(capacity)
    by_pods = (15 * capacity["pods"] + 500) * MI
    return tiers | {"cpu": min(tiers["cpu"], 1000), "memory": min(tiers["memory"], by_pods)}


def _eks(capacity: Resources) -> dict[str, int]:
    memory = (11 * capacity["pods"] + 255) * MI
    return {"cpu": floor(_tiered(capacity.cpu, _CPU_TIERS)), "memory": memory, _DISK: GI}


def _aks_by_tiers(capacity: Resources) -> dict[str, int]:
    return {"cpu": floor(_tiered(capacity.cpu, _AKS_CPU_TIERS)), "memory": _tiered_memory(capacity)}


def _aks(capacity: Resources) -> dict[str, int]:
    memory = min((20 * capacity["pods"] + 50) * MI, round_down(capacity.memory // 4, MI))
    return _aks_by_tiers(capacity) | {"memory": memory}


def _openshift_lean(memory: int) -> Fraction:
    if memory > 128 * GI:
        return Fraction("7.72") * GI + Fraction(".02") * (memory - 120 * GI)
    return GI + Fraction(".06") * max(0, memory - 8 * GI)


def _openshift_auto(rule: Callable[[int], Fraction]) -> Callable[[Resources], dict[str, int]]:
    def reserve(capacity: Resources) -> dict[str, int]:
        cpu = _nearest(60 + Fraction(12 * (capacity.cpu - 1000), 1000), 10)
        memory = _nearest(rule(round_down(capacity.memory, GI)), GI)
        return {"cpu": max(500, cpu), "memory": memory, _DISK: GI}

    return reserve


def _openshift(title: str, reserve: Callable[[Resources], Mapping[str, int]]) -> Platform:
    return Platform(title, reserve, "systemReserved")


def _talos(title: str, memory: int) -> Platform:
    reserved = {"cpu": 50, "memory": memory, _DISK: 256 * MI, "pid": 100}
    return Platform(title, lambda capacity: reserved, "systemReserved", own_file=True)


_CLOUD = {MEMORY_SIGNAL: "100Mi", DISK_SIGNAL: "10%", "nodefs.inodesFree": "5%"}
_RANCHER = {"imagefs.available": "5%", DISK_SIGNAL: "5%"}
_KIND = {"imagefs.available": "0%", DISK_SIGNAL: "0%", "nodefs.inodesFree": "0%"}

PLATFORMS: Mapping[str, Platform] = {
    "gke": Platform("GKE", _gke, thresholds=_CLOUD),
    "gke-1.37": Platform("GKE pools created on 1.37 or later", _gke_by_pods, thresholds=_CLOUD),
    "gke-shared-core": Platform("GKE shared-core E2", _gke_shared_core, thresholds=_CLOUD),
    "eks": Platform("EKS AMI", _eks, thresholds=_CLOUD),
    "aks": Platform("AKS 1.29 or later", _aks, thresholds=_CLOUD),
    "aks-1.28": Platform(
        "AKS before 1.29", _aks_by_tiers, thresholds=_CLOUD | {MEMORY_SIGNAL: "750Mi"}
    ),
    "openshift": _openshift(
        "OpenShift, fixed sizing", lambda capacity: {"cpu": 500, "memory": GI, _DISK: GI}
    ),
    "openshift-4.17": _openshift(
        "OpenShift 4.17 to 4.20, automatic sizing",
        _openshift_auto(lambda memory: _tiered(memory, _MEMORY_TIERS)),
    ),
    "openshift-4.21": _openshift(
        "OpenShift 4.21, automatic sizing", _openshift_auto(_openshift_lean)
    ),
    "talos": _talos("Talos 1.8 or later, worker", 384 * MI),
    "talos-control-plane": _talos("Talos 1.8 or later, control plane", 512 * MI),
    "k3s": Platform("k3s", thresholds=_RANCHER),
    "k3d": Platform("k3s in k3d", thresholds=_RANCHER),
    "rke2": Platform("RKE2", thresholds=_RANCHER),
    "kubeadm": Platform("kubeadm", own_file=True),
    "kind": Platform("kind", thresholds=_KIND),
}


def find_platform(name: str) -> Platform:
    if name.lower() not in PLATFORMS:
        raise InputError(
            f"--node: platform {name!r} is not known; use one of {', '.join(PLATFORMS)}"
        )
    return PLATFORMS[name.lower()]


def preset(name: str, capacity: Resources) -> Layer:
    """The platform's kubelet configuration for a machine. `pods` in the capacity is maxPods."""
    platform = find_platform(name)
    pods = capacity.get("pods", DEFAULT_MAX_PODS)
    reserved = platform.reserve(Resources(capacity, pods=pods))
    values = {
        platform.field: {n: format_quantity(n, amount) for n, amount in reserved.items() if amount},
        "evictionHard": platform.thresholds,
        "maxPods": pods,
    }
    return Layer(f"the {name.lower()} preset", values, "assumed")
