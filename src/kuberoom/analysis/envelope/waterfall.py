"""From a supply, through each charge on it, to the largest job and its verdict."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, Self

from msgspec import Struct

from kuberoom.analysis.vm.settings import Anchor, EnvelopeSettings
from kuberoom.findings.envelope import BelowFloor, SmallNodes, SmallVm
from kuberoom.model.report import Basis, Derivation, Finding, Report, Step, by_severity
from kuberoom.model.resources import Amounts, Resources, unknown_amounts
from kuberoom.quantity import GI, in_order, round_up


class Line(Struct, frozen=True):
    """A supply, or a charge on it."""

    label: str
    amounts: Resources
    basis: Basis | None = None


class JobSize(Struct, frozen=True):
    """The least that the job can run with, and whether it takes only whole CPUs and GiB."""

    floor: Resources
    whole_cpus: bool
    whole_gib: bool
    basis: Basis

    @classmethod
    def of(cls, settings: EnvelopeSettings) -> Self:
        return cls(
            settings.floor, settings.whole_cpus, settings.whole_gib, settings.basis_of("floor")
        )

    @property
    def names(self) -> list[str]:
        return in_order({"cpu", "memory", *self.floor})

    @property
    def cpu_step(self) -> int:
        return 1000 if self.whole_cpus else 1

    @property
    def memory_step(self) -> int:
        return GI if self.whole_gib else 1

    @property
    def need(self) -> Resources:
        cpu = round_up(self.floor.cpu, self.cpu_step)
        memory = round_up(self.floor.memory, self.memory_step)
        return Resources({**self.floor, "cpu": cpu, "memory": memory})

    def lacking(self, left: Resources) -> list[str]:
        return [name for name in self.names if left.amount(name) < self.need.amount(name)]


class Deductions(Struct, frozen=True):
    """A supply and the charges on it, in order."""

    supply: Line
    charges: tuple[Line, ...]

    @property
    def left(self) -> Resources:
        return self.supply.amounts - total(self.charges)

    def minus(self, *charges: Line) -> "Deductions":
        return Deductions(self.supply, self.charges + charges)


class Notes(Struct, frozen=True):
    """What the inputs have to say. `explanations` is None where none were asked for.

    `unknowns` name pods that could not be counted, which can only make the envelope smaller.
    """

    unknowns: tuple[Finding, ...] = ()
    findings: tuple[Finding, ...] = ()
    explanations: tuple[Derivation, ...] | None = None

    def plus(self, findings: Iterable[Finding], explanations: Iterable[Derivation] = ()) -> "Notes":
        more = None if self.explanations is None else (*self.explanations, *explanations)
        return Notes(self.unknowns, (*self.findings, *findings), more)


class EnvelopeReport(Report, frozen=True):
    """`waterfall` starts with the supply, and each charge follows as a negative amount."""

    kind: ClassVar[str] = "Envelope"

    envelope: Amounts
    viable: bool | None
    floor: Amounts
    anchor: Anchor
    nodes: tuple[str, ...]
    smallest_machine: Amounts
    waterfall: tuple[Step, ...]


def total(lines: Sequence[Line]) -> Resources:
    return Resources.total(line.amounts for line in lines)


def rounded_down(deductions: Deductions, job: JobSize) -> Deductions:
    left = deductions.left.positive()
    spare = (
        Line("down to whole CPUs", Resources(cpu=left.cpu % job.cpu_step)),
        Line("down to whole GiB", Resources(memory=left.memory % job.memory_step)),
    )
    return deductions.minus(*(line for line in spare if line.amounts.positive()))


def viability(job: JobSize, sure: Deductions, best: Deductions, notes: Notes) -> bool | None:
    if job.lacking(best.left):
        return False
    return None if notes.unknowns or job.lacking(sure.left) else True


def below_floor(deductions: Deductions, job: JobSize, place: SmallNodes | SmallVm) -> list[Finding]:
    """The arithmetic of each resource that falls below the floor."""
    deductions, found = rounded_down(deductions, job), []
    for name in job.lacking(deductions.left):
        charges = (line for line in deductions.charges if line.amounts.amount(name))
        terms = [(line.label, line.amounts.amount(name)) for line in (deductions.supply, *charges)]
        left, floor = deductions.left.amount(name), job.floor.amount(name)
        found.append(BelowFloor(name, terms, left, floor, place).finding())
    return found


def envelope_report(
    deductions: Deductions | None,
    job: JobSize,
    viable: bool | None,
    notes: Notes,
    *,
    figure_is_sure: bool = True,
    figure_is_known: bool = True,
    smallest: Resources,
    anchor: Anchor = "largest",
    nodes: Sequence[str] = (),
) -> EnvelopeReport:
    """No `deductions` means an unknown supply."""
    envelope, lines = unknown_amounts(*job.names), []
    if deductions is not None:
        deductions = rounded_down(deductions, job)
        if figure_is_known:
            envelope = {name: max(0, deductions.left.amount(name)) for name in job.names}
        lines = [deductions.supply, *deductions.charges]

    def step(label: str, amounts: Resources, basis: Basis | None = None) -> Step:
        return Step(label, amounts.only(*job.names).amounts(*job.names), basis)

    supply = [step(line.label, line.amounts, line.basis) for line in lines[:1]]
    charges = [step(f"minus {line.label}", line.amounts, line.basis) for line in lines[1:]]
    falls = [step(line.label, line.amounts * -1, line.basis) for line in lines[1:]]
    smallest_machine = smallest.only(*job.names).amounts(*job.names)
    parts = (
        step("the job at its floor", job.need, job.basis),
        step("plus all that one node is charged", smallest - job.need),
    )
    own = (
        Derivation("envelope", envelope, (*supply, *charges)),
        Derivation("smallest machine", smallest_machine, parts),
    )
    return EnvelopeReport(
        verdict="fail" if viable is False else "pass" if viable and figure_is_sure else "unknown",
        findings=by_severity([*notes.unknowns, *notes.findings]),
        explanations=() if notes.explanations is None else (*own, *notes.explanations),
        envelope=envelope,
        viable=viable,
        floor=job.floor.amounts(),
        anchor=anchor,
        nodes=tuple(nodes),
        smallest_machine=smallest_machine,
        waterfall=(*supply, *falls),
    )
