"""The largest job on a machine that has no cluster yet."""

from collections.abc import Iterator

from kuberoom.analysis.envelope.overhead import Overhead
from kuberoom.analysis.envelope.waterfall import (
    Deductions,
    EnvelopeReport,
    JobSize,
    Line,
    Notes,
    below_floor,
    envelope_report,
    total,
    viability,
)
from kuberoom.analysis.vm.daemons import Daemons
from kuberoom.analysis.vm.report import fewer_nodes
from kuberoom.analysis.vm.settings import TopologySettings
from kuberoom.analysis.vm.split import VmSplit
from kuberoom.findings.envelope import SmallVm, VmUnmeasured
from kuberoom.model.report import Finding, plural
from kuberoom.model.resources import Resources
from kuberoom.quantity import KI, round_up


def preflight(
    vm: Resources,
    settings: TopologySettings,
    daemons: Daemons,
    overhead: Overhead,
    job: JobSize,
    notes: Notes,
) -> EnvelopeReport:
    """One waterfall: the VM, its reserve, the other nodes, reservations, overhead, the job."""
    vm_reserve, wanted = int(settings.vm_reserve), settings.nodes
    if daemons.whole_machine:
        vm_reserve, wanted = 0, 1
    split = VmSplit(vm, vm_reserve, wanted, total(overhead.lines) + job.floor)
    reserve = Resources(memory=vm_reserve)
    others = (split.withheld(capped=False) - reserve).positive()
    shared = plural(split.nodes - 1, "other node") if split.nodes > 1 else "down to whole KiB"
    reservation = [
        Line("kubeReserved", daemons.kube_reserved, daemons.basis),
        Line("systemReserved", daemons.system_reserved, "declared"),
        Line("eviction threshold", daemons.eviction_hard, daemons.threshold_basis),
    ]
    for_vm = Line("VM reserve", reserve, settings.basis_of("vm_reserve"))
    withheld = [for_vm, Line(shared, others), *reservation]
    deductions = Deductions(
        Line("the machine" if daemons.whole_machine else "the VM", vm, "declared"),
        (*(line for line in withheld if line.amounts.positive()), *overhead.lines),
    )
    node = job.need + total(overhead.lines) + daemons.total
    smallest = Resources({**node, "memory": round_up(node.memory, KI)}) + reserve
    needed, advised = smallest.only(*job.names), split.advised_vm(1, node)
    place = SmallVm(split.vm, split.nodes, needed, daemons.whole_machine, advised)
    found = below_floor(deductions, job, place) or fewer_nodes(split, node, "--floor")
    return envelope_report(
        deductions,
        job,
        viability(job, deductions, deductions, notes),
        notes.plus([*found, *_no_reservation(daemons, notes)]),
        smallest=smallest,
    )


def _no_reservation(daemons: Daemons, notes: Notes) -> Iterator[Finding]:
    if not daemons.platform and all(f.code != VmUnmeasured.code for f in notes.findings):
        yield VmUnmeasured().finding()
