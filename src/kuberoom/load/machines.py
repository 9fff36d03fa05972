"""What `topology`, `envelope` and `embed` share: the VM, and each platform's reservation."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from kuberoom.analysis.reserve.derive import DECLARED_PLATFORM, Reservation
from kuberoom.analysis.vm.daemons import Daemons
from kuberoom.errors import InputError
from kuberoom.findings.reservations import (
    NodeTypeAssumed,
    OnlyPlatformAssumed,
    PlatformNotChosen,
    VmReserveTwice,
)
from kuberoom.formats.settings import Settings
from kuberoom.load.inputs import PathLike, as_paths
from kuberoom.load.reservations import load_reservations
from kuberoom.model.report import Derivation, Finding
from kuberoom.model.resources import NOTHING, Resources, check_unit, parse_resources
from kuberoom.model.settings import Bytes
from kuberoom.quantity import Scalar, parse_supply


class Reserved(Struct, frozen=True):
    """Where no platform was chosen, `most_unchosen` is the most that any of them reserves."""

    daemons: Daemons = Daemons()
    findings: tuple[Finding, ...] = ()
    explanations: tuple[Derivation, ...] = ()
    most_unchosen: Resources = NOTHING


def parse_size(value: str | Mapping[str, Scalar], flag: str) -> Resources:
    size = parse_resources(value, flag)
    check_unit(flag, size.memory)
    return size


def parse_vm(text: str) -> Resources:
    vm = parse_resources(text, "--vm", required=("cpu", "memory"), parser=parse_supply)
    if not (vm.cpu and vm.memory):
        raise InputError(f"--vm: {text!r} is no machine; CPU and memory must be above zero")
    return vm


def with_topology_flags(
    settings: Settings, nodes: int | None, vm_reserve: str | int | None
) -> Settings:
    reserve = None
    if vm_reserve is not None:
        reserve = Bytes(parse_size({"memory": vm_reserve}, "--vm-reserve").memory)
    try:
        topology = settings.topology.with_flags(vm_reserve=reserve, nodes=nodes)
    except InputError as error:
        raise InputError(f"--{error}") from None
    return settings.with_flags(topology=topology)


def daemons_of(reservation: Reservation) -> Daemons:
    return Daemons(
        reservation.platform,
        reservation.kube_reserved,
        (reservation.system_reserved - Resources(memory=reservation.vm_reserve)).positive(),
        reservation.eviction_hard,
        reservation.vm_reserve,
        reservation.node_type == "machine" and reservation.node_type_basis != "assumed",
        reservation.figures["kubeReserved", "memory"].basis,
        reservation.figures["evictionHard", "memory"].basis,
    )


def maybe_charged_twice(reservation: Reservation, settings: Settings) -> Iterator[Finding]:
    """A declared systemReserved may be the VM reserve itself, copied from `reserve derive`."""
    own = daemons_of(reservation).system_reserved.only("memory")
    unsettled = reservation.node_type_basis == "assumed" and reservation.node_type != "container"
    if own and unsettled and settings.topology.vm_reserve:
        yield VmReserveTwice(reservation.platform, own).finding()


def load_platform(
    records: PathLike | Sequence[PathLike],
    platform: str | None,
    settings: Settings,
    config: PathLike | None,
    *,
    required: bool,
) -> Reserved:
    """The reservation of the platform named, or of the only one that there is.

    Where there are several, none is taken: an error if one is `required`, and else a warning.
    """
    found = load_reservations(as_paths(records), settings, config, platform=platform)
    if len(found.names) > 1:
        several = PlatformNotChosen(found.names)
        if required:
            _, cause, remedy = several.words()
            raise InputError(f"which platform? {cause} {remedy}")
        most = Resources.peak(daemons_of(each).total for each in found.platforms.values())
        return Reserved(findings=(several.finding(),), most_unchosen=most)
    # What the nodes are is decided here, so the guess made from the records does not matter.
    findings = tuple(f for f in found.findings if f.code != NodeTypeAssumed.code)
    for name, reservation in found.platforms.items():
        if not (platform or as_paths(records) or name == DECLARED_PLATFORM):
            findings += (OnlyPlatformAssumed(name).finding(),)
        findings += tuple(maybe_charged_twice(reservation, settings))
        own = reservation.derivations(without="systemReserved")
        return Reserved(daemons_of(reservation), findings, tuple(own))
    return Reserved(findings=findings)
