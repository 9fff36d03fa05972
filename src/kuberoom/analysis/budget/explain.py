"""The arithmetic behind each line and residual of a budget."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from kuberoom.analysis.budget.demand import Charge, Demand, charged
from kuberoom.analysis.budget.host import host_use, reserved
from kuberoom.analysis.budget.ledger import Ledger, add_up
from kuberoom.analysis.budget.report import PEAKS, Line, Use
from kuberoom.analysis.budget.settings import HOST, STEADY
from kuberoom.model.report import Derivation, Step, plural, some
from kuberoom.model.resources import Resources


def explanations(ledger: Ledger, use: Use | None) -> Iterator[Derivation]:
    for line in ledger.cluster.lines:
        if line.derived and line.name == HOST:
            yield Derivation(HOST, line.proposed, tuple(_host_steps(ledger)))
        elif line.derived:
            steps = tuple(_demand_steps(ledger, ledger.current, line.name))
            yield Derivation(line.name, line.current, steps)
            if line.proposed != line.current:
                steps = tuple(_demand_steps(ledger, ledger.proposed, line.name))
                yield Derivation(f"{line.name}, as proposed", line.proposed, steps)
    if ledger.has_proposal:
        yield from _residuals(ledger, "free today", proposed=False)
    yield from _residuals(ledger, "free", proposed=True)
    if use:
        outside = (line for line in ledger.cluster.lines if line.counts == "use")
        steps = (
            Step("allocatable", ledger.pools.supply(ledger.pools.nodes, surely=False).amounts()),
            Step("minus what is used outside pods", add_up(outside).serialized),
            Step("minus the pods' use at their busiest", use.pods, "measured"),
        )
        yield Derivation("left for the machines", use.residual, steps)


def _demand_steps(ledger: Ledger, demand: Demand, line: str) -> Iterator[Step]:
    moments = demand.worst(line)
    for moment, sets in zip(moments, ("CPU", "memory"), strict=False):
        if moment.release or len(moments) > 1:
            label = moment.release or "the fullest moment"
            label += f", which sets {sets}" if len(moments) > 1 else ", the largest"
            yield Step(label, charged(moment.charges).amounts())
        by_workload: dict[str, list[Charge]] = defaultdict(list)
        for charge in moment.charges:
            by_workload[str(charge.workload)].append(charge)
        for name, charges in by_workload.items():
            pods = plural(sum(charge.pods for charge in charges), "pod")
            yield Step(f"{pods} of {name}", charged(charges).amounts(), "declared")
    other_requests = Resources.total(node.other_requests for node in ledger.pools.nodes)
    if line == STEADY and other_requests:
        yield Step(
            "the rest of the totals in the describe text",
            other_requests.only("cpu", "memory").amounts(),
        )


def _host_steps(ledger: Ledger) -> Iterator[Step]:
    for node in ledger.pools.nodes:
        host = host_use([node], ledger.measured.hosts)
        if host.unmeasured:
            yield Step(f"{node.name}: not measured")
            continue
        source = "one reading" if host.read_once else "CPU p95 and memory peak"
        yield Step(f"{node.name} outside its pods, {source}", host.measured.amounts(), "measured")
        yield Step("minus what its kubelet reserves, down to zero", reserved(node).amounts())


def _residuals(ledger: Ledger, name: str, *, proposed: bool) -> Iterator[Derivation]:
    sheet = ledger.cluster
    residual = sheet.residual if proposed else sheet.current_residual or sheet.residual
    bases = Counter(node.basis for node in ledger.pools.nodes).most_common(1)
    label = f"allocatable of {plural(sheet.nodes, 'node')}"
    label += ", a shared machine counted once" if ledger.snapshot.machines else ""
    start = Step(label, sheet.allocatable, bases[0][0] if bases else None)

    def minus(line: Line) -> Step:
        amounts = line.proposed if proposed else line.current
        if line.complete:
            return Step(f"minus {line.name}", amounts, line.basis)
        return Step(f"minus what is known of {line.name}", amounts)

    every = (start, *map(minus, sheet.lines))
    yield Derivation(f"{name}, {PEAKS['concurrent']}", residual.concurrent, every)
    steps = [start, *(minus(line) for line in sheet.lines if not line.group)]
    for group in dict.fromkeys(line.group for line in sheet.lines if line.group):
        members = [line for line in sheet.lines if line.group == group]
        label = f"minus the largest of {some((line.name for line in members), len(members))}"
        steps.append(Step(label, add_up(members, proposed=proposed).serialized))
    yield Derivation(f"{name}, {PEAKS['serialized']}", residual.serialized, tuple(steps))
