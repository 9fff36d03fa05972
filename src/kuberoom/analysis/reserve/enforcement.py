"""Optional enforcement of the reservations on the daemons' own cgroups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kuberoom.analysis.reserve.derive import Reservation
from kuberoom.analysis.reserve.settings import ReserveSettings
from kuberoom.errors import InputError
from kuberoom.findings.reservations import CgroupMissing, CgroupPrecondition, HardMemoryLimit
from kuberoom.model.report import Finding


def enforced_cgroups(settings: ReserveSettings) -> dict[str, str]:
    """The cgroup of each of "kube" and "system" that is to be enforced."""
    cgroups = {"kube": settings.kube_cgroup, "system": settings.system_cgroup}
    return {owner: cgroup for owner, cgroup in cgroups.items() if cgroup}


def enforcement_values(reservation: Reservation, settings: ReserveSettings) -> dict[str, Any]:
    cgroups = enforced_cgroups(settings)
    if not cgroups:
        return {}
    if "system" in cgroups:
        _require_system_reservation(reservation, settings.enforce_cpu_only)
    suffix = "-compressible" if settings.enforce_cpu_only else ""
    return {
        "enforceNodeAllocatable": ["pods", *(f"{owner}-reserved{suffix}" for owner in cgroups)],
        **{f"{owner}ReservedCgroup": cgroup for owner, cgroup in cgroups.items()},
    }


def _require_system_reservation(reservation: Reservation, cpu_only: bool) -> None:
    """The VM reserve is no measure of the daemons in a node, so it cannot be their limit."""
    name = "cpu" if cpu_only else "memory"
    figure = reservation.figures.get(("systemReserved", name))
    if figure is None or figure.amount <= (0 if cpu_only else reservation.vm_reserve):
        raise InputError(
            f"the system cgroup cannot be enforced: no {name} is reserved for the daemons in it; "
            f"declare {name} in system_reserved under [reserve]"
        )


def enforcement_findings(
    settings: ReserveSettings, missing: Mapping[str, Sequence[str]] | None
) -> Iterator[Finding]:
    """`missing` has the folders that each cgroup lacks on the node, where that could be seen."""
    for cgroup in enforced_cgroups(settings).values():
        if missing is None:
            yield CgroupPrecondition(cgroup).finding()
        elif missing[cgroup]:
            yield CgroupMissing(cgroup, missing[cgroup]).finding()
        if not settings.enforce_cpu_only:
            yield HardMemoryLimit(cgroup).finding()
