"""Whether live nodes do what a kubelet configuration file declares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from kuberoom.analysis.reserve.kubelet import CgroupReading, Kubelet
from kuberoom.analysis.reserve.values import differences
from kuberoom.findings.verify import (
    CgroupMismatch,
    CgroupNotChecked,
    CgroupUnreadable,
    ConfigzMismatch,
    ConfigzUnreadable,
    NoCapacity,
    ReservationMismatch,
    ThresholdsLost,
)
from kuberoom.kube.kubelet.allocatable import SIGNALS, pods_cgroup, waterfall
from kuberoom.kube.kubelet.config import (
    DEFAULT_EVICTION_HARD,
    DISK_SIGNAL,
    MEMORY_SIGNAL,
    KubeletConfig,
    Values,
)
from kuberoom.kube.kubelet.platforms import PLATFORMS
from kuberoom.model.report import (
    Derivation,
    Finding,
    Record,
    Report,
    Step,
    Verdict,
    by_severity,
    worst_verdict,
)
from kuberoom.model.resources import Resources
from kuberoom.quantity import format_quantity, round_down

_PAGE_SIZES = (1, 4096, 16384, 65536)
_COMPARED = (
    "kubeReserved",
    "systemReserved",
    "evictionHard",
    "reservedSystemCPUs",
    "enforceNodeAllocatable",
    "kubeReservedCgroup",
    "systemReservedCgroup",
)
# Kubelets before 1.30 have no such default.
_RECENT_SIGNAL = "imagefs.inodesFree"


class Check(Record, frozen=True):
    """`expected` and `found` are exact, in Kubernetes' notation. None is unknown."""

    name: str
    verdict: Verdict
    expected: str | None
    found: str | None


class NodeChecks(Record, frozen=True):
    name: str
    verdict: Verdict
    checks: tuple[Check, ...]


class VerifyReport(Report, frozen=True):
    kind: ClassVar[str] = "ReserveVerify"

    file: str
    nodes: tuple[NodeChecks, ...]


class _Checked(NamedTuple):
    check: Check
    finding: Finding | None = None


def verify(
    file: str,
    declared: Values,
    kubelets: Sequence[Kubelet],
    cgroups: Mapping[str, CgroupReading],
    notes: Sequence[Finding] = (),
    *,
    explain: bool = False,
) -> VerifyReport:
    nodes, findings = [], []
    for kubelet in kubelets:
        results = [*_withheld(kubelet, declared), *_configz(kubelet, declared)]
        if reading := cgroups.get(kubelet.node.name):
            results += _cgroup(kubelet, declared, reading)
        checks = tuple(result.check for result in results)
        nodes.append(
            NodeChecks(kubelet.node.name, worst_verdict(c.verdict for c in checks), checks)
        )
        findings += [result.finding for result in results if result.finding]
    if elsewhere := [k.node.name for k in kubelets if k.node.name not in cgroups]:
        findings.append(CgroupNotChecked(elsewhere).finding())
    derivations = (one for kubelet in kubelets for one in _derivation(kubelet, declared))
    return VerifyReport(
        verdict=worst_verdict(node.verdict for node in nodes) if nodes else "unknown",
        findings=by_severity([*findings, *notes]),
        explanations=tuple(derivations) if explain else (),
        file=file,
        nodes=tuple(nodes),
    )


def _expected_config(kubelet: Kubelet, declared: Values) -> KubeletConfig:
    """The file's reservations and no others. What it leaves open comes from the running kubelet."""
    stated, live = KubeletConfig.of(declared), kubelet.config or KubeletConfig()
    return replace(
        stated,
        eviction_hard=live.eviction_hard | stated.eviction_hard,
        cgroups_per_qos=live.cgroups_per_qos,
        enforce_node_allocatable=(
            stated if "enforceNodeAllocatable" in declared else live
        ).enforce_node_allocatable,
    )


def _withheld(kubelet: Kubelet, declared: Values) -> Iterator[_Checked]:
    """Capacity minus allocatable. The disk is compared only if the file reserves some."""
    node, config = kubelet.node, _expected_config(kubelet, declared)
    names = ["cpu", "memory"]
    if "ephemeral-storage" in config.kube_reserved | config.system_reserved:
        names.append("ephemeral-storage")
    capacity = node.capacity or Resources()
    steps = waterfall(capacity, config)
    for name in names:
        title = f"{name} withheld"
        if name not in capacity:
            lack = NoCapacity(node.name, name).finding()
            yield _Checked(Check(title, "unknown", None, None), lack)
            continue
        expected = capacity[name] - steps.allocatable[name]
        found = capacity[name] - node.allocatable.amount(name)
        texts = format_quantity(name, expected), format_quantity(name, found)
        open_ended = kubelet.configz is None and name in SIGNALS
        if open_ended and SIGNALS[name] not in config.eviction_hard and found >= expected:
            yield _Checked(Check(title, "unknown", None, texts[1]))
        elif expected == found:
            yield _Checked(Check(title, "pass", *texts))
        else:
            extra = _undeclared(kubelet, declared, name)
            finding = ReservationMismatch(node.name, name, expected, found, extra).finding()
            yield _Checked(Check(title, "fail", *texts), finding)


def _undeclared(kubelet: Kubelet, declared: Values, name: str) -> dict[str, str]:
    live = kubelet.configz or {}
    return {
        field: live[field][name]
        for field in ("kubeReserved", "systemReserved")
        if name in (live.get(field) or {}) and name not in (declared.get(field) or {})
    }


def _configz(kubelet: Kubelet, declared: Values) -> Iterator[_Checked]:
    if kubelet.configz is None:
        lack = ConfigzUnreadable(kubelet.node.name, kubelet.problem).finding()
        yield _Checked(Check("/configz values", "unknown", "as in the file", None), lack)
        yield _Checked(Check("other thresholds", "unknown", "kept", None))
        return
    wanted = {field: declared[field] for field in _COMPARED if declared.get(field)}
    if declared.get("reservedSystemCPUs"):
        # The kubelet overwrites both CPU reservations with the count of these CPUs.
        for field in wanted.keys() & {"kubeReserved", "systemReserved"}:
            wanted[field] = {key: text for key, text in wanted[field].items() if key != "cpu"}
    changed = [
        (key, text, found)
        for key, text, found in differences(wanted, kubelet.configz)
        if (text, found) != ("0", None)
    ]
    if changed:
        finding = ConfigzMismatch(kubelet.node.name, changed).finding()
        yield _Checked(Check("/configz values", "fail", "as in the file", "different"), finding)
    else:
        yield _Checked(Check("/configz values", "pass", "as in the file", "as in the file"))
    yield _other_thresholds(kubelet, kubelet.configz.get("evictionHard") or {})


def _other_thresholds(kubelet: Kubelet, live: Mapping[str, str]) -> _Checked:
    """Every platform has a disk threshold. Which others it has is known only from its preset."""
    preset = PLATFORMS.get(kubelet.distribution or "")
    usual = preset.thresholds if preset else DEFAULT_EVICTION_HARD
    lost = [s for s in usual if s not in live and s not in {MEMORY_SIGNAL, _RECENT_SIGNAL}]
    if not lost:
        return _Checked(Check("other thresholds", "pass", "kept", "kept"))
    certain = preset is not None or DISK_SIGNAL in lost
    finding = ThresholdsLost(kubelet.node.name, lost).finding("error" if certain else "warning")
    verdict: Verdict = "fail" if certain else "pass"
    return _Checked(Check("other thresholds", verdict, "kept", f"{len(lost)} lost"), finding)


def _cgroup(kubelet: Kubelet, declared: Values, reading: CgroupReading) -> Iterator[_Checked]:
    config = _expected_config(kubelet, declared)
    capacity = kubelet.node.capacity
    wanted = pods_cgroup(waterfall(capacity, config), config) if capacity else None
    if wanted is None:
        return
    # The kernel keeps a limit in whole pages.
    limits = [round_down(wanted.memory_limit, page) for page in _PAGE_SIZES]
    yield _compare(kubelet, "kubepods limit", reading.memory_file, limits, reading.memory_limit)
    title, cpu = ("shares", wanted.shares) if reading.is_v1 else ("weight", wanted.weight)
    yield _compare(kubelet, f"kubepods {title}", reading.cpu_file, [cpu], reading.cpu)


def _compare(
    kubelet: Kubelet, title: str, file: str, accepted: Sequence[int], found: int | None
) -> _Checked:
    expected = str(accepted[0])
    if found is None:
        lack = CgroupUnreadable(kubelet.node.name, file).finding()
        return _Checked(Check(title, "unknown", expected, None), lack)
    if found in accepted:
        return _Checked(Check(title, "pass", expected, str(found)))
    finding = CgroupMismatch(kubelet.node.name, file, accepted[0], found).finding()
    return _Checked(Check(title, "fail", expected, str(found)), finding)


def _derivation(kubelet: Kubelet, declared: Values) -> Iterator[Derivation]:
    if kubelet.node.capacity is None:
        return
    steps = waterfall(kubelet.node.capacity, _expected_config(kubelet, declared))
    stated = MEMORY_SIGNAL in (declared.get("evictionHard") or {})

    def both(amounts: Resources) -> dict[str, int | None]:
        return amounts.only("cpu", "memory").amounts()

    yield Derivation(
        f"expected allocatable of {kubelet.node.name}",
        both(steps.allocatable),
        (
            Step("capacity", both(steps.capacity), "measured"),
            Step("minus kubeReserved", both(steps.kube_reserved), "declared"),
            Step("minus systemReserved", both(steps.system_reserved), "declared"),
            Step(
                "minus evictionHard",
                both(steps.eviction_hard),
                "declared" if stated else "measured",
            ),
            Step("minus hugepages", both(steps.hugepages), "measured"),
            Step("the node reports", both(kubelet.node.allocatable), "measured"),
        ),
    )
