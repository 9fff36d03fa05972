"""Findings about measuring, deriving and enforcing reservations."""

from collections.abc import Sequence
from typing import Literal

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.settings import format_duration
from kuberoom.quantity import describe, format_amount

_MEASURE_AGAIN = "Measure again, for the whole of both phases."


class PlatformUnmeasured(Fact, frozen=True):
    code = "platform-unmeasured"

    platform: str
    measured: Sequence[str]

    def words(self) -> Words:
        others = f" None is borrowed from {some(self.measured)}." if self.measured else ""
        return Words(
            self.platform,
            f"This platform has no record, so it gets no reservation.{others}",
            f"Run `kuberoom reserve measure --platform {self.platform}` on it, or declare its "
            "values.",
        )


class PlatformMismatch(Fact, frozen=True):
    """`traits` are what the nodes are, and the platform is not."""

    code = "platform-mismatch"

    platform: str
    nodes: Sequence[str]
    traits: Sequence[str]

    def words(self) -> Words:
        return Words(
            some(f"Node/{node}" for node in self.nodes),
            f"The reservation is for {self.platform}, but the platform here is "
            f"{' and '.join(self.traits)}, whose daemons may need more.",
            "Run `kuberoom reserve measure` on this cluster, or choose other nodes with -l.",
        )


class PlatformNotChosen(Fact, frozen=True):
    code = "platform-not-chosen"

    platforms: Sequence[str]

    def words(self) -> Words:
        return Words(
            "platform",
            f"There are several ({some(self.platforms, 10)}), and each needs its own reservation.",
            "Choose one with --platform.",
        )


class OnlyPlatformAssumed(Fact, frozen=True):
    code = "platform-assumed"
    severity = "info"

    platform: str

    def words(self) -> Words:
        return Words(
            self.platform,
            "It is the only platform in the settings, so its reservation is applied.",
            "For a machine of another kind, name its own with --platform.",
        )


class VmReserveExceeded(Fact, frozen=True):
    code = "vm-reserve-exceeded"

    platform: str
    used: int
    reserve: int

    def words(self) -> Words:
        return Words(
            self.platform,
            f"{format_amount('memory', self.used)} was in use on the machine outside the nodes, "
            f"and the VM reserve is {format_amount('memory', self.reserve)}.",
            "Raise vm_reserve under [topology], or stop what else runs on the machine.",
        )


class VmReserveTwice(Fact, frozen=True):
    code = "vm-reserve-twice"

    platform: str
    system_reserved: Resources

    def words(self) -> Words:
        return Words(
            self.platform,
            f"Its system_reserved of {self.system_reserved} is charged on top of the VM reserve.",
            'Set node_type: "container" if it is the VM reserve, and else "capped" or "machine".',
        )


class NodeTypeAssumed(Fact, frozen=True):
    """In a review the platform is a node pool."""

    code = "node-type-assumed"
    severity = "info"

    platform: str
    node_type: str
    in_review: bool = False

    def words(self) -> Words:
        taken = (
            "uncapped containers, as in k3d and kind, so systemReserved holds the VM reserve"
            if self.node_type == "container"
            else "whole machines, so no VM reserve is charged"
        )
        return Words(
            f"pool {self.platform}" if self.in_review else self.platform,
            f"The input does not show what the nodes are. They are taken to be {taken}.",
            "Set reserve.node_type to container, capped or machine.",
        )


class RecordIncomplete(Fact, frozen=True):
    code = "record-incomplete"

    source: str

    def words(self) -> Words:
        return Words(
            self.source, "The run was cut short, so it may have missed the peak.", _MEASURE_AGAIN
        )


class ShortNodeHistory(Fact, frozen=True):
    code = "few-samples"

    source: str
    seconds: int

    def words(self) -> Words:
        return Words(
            self.source,
            f"It covers only {format_duration(self.seconds)}, not a day's cycle.",
            "Widen --window, or wait for more history.",
        )


class FewSamplesInRecord(Fact, frozen=True):
    code = "few-samples"

    source: str
    samples: int
    needed: int

    def words(self) -> Words:
        use = (
            "so only its memory counts"
            if self.samples < self.needed
            else "which is few for a reliable figure"
        )
        return Words(
            self.source,
            f"It has {plural(self.samples, 'usable load sample')}, {use}.",
            _MEASURE_AGAIN,
        )


class FewSamplesMeasured(Fact, frozen=True):
    code = "few-samples"

    node: str
    samples: int
    needed: int

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"It has {plural(self.samples, 'usable load sample')}; `reserve derive` needs "
            f"{self.needed}.",
            "Measure with --load-image, --load-manifest or --passive. A kubelet gives a new "
            "reading every 10 to 15 s.",
        )


class SamplesDropped(Fact, frozen=True):
    code = "samples-dropped"
    severity = "info"

    source: str
    repeated: int
    impossible: int

    def words(self) -> Words:
        return Words(
            self.source,
            f"Dropped {self.repeated:,} repeated and {self.impossible:,} impossible or incomplete "
            "samples.",
            "Nothing to do, unless they are most of the run.",
        )


class ConfigzNotRecorded(Fact, frozen=True):
    code = "unreadable"

    node: str

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            "Its /configz could not be read, so the record lacks the platform's thresholds.",
            "It needs `get` on nodes/proxy.",
        )


class CgroupPrecondition(Fact, frozen=True):
    code = "cgroup-precondition"

    cgroup: str

    def words(self) -> Words:
        return Words(
            self.cgroup,
            "The kubelet does not create this cgroup, and does not start without it. Under "
            "cgroup v1 it must exist in every controller, cpuset and hugetlb included.",
            "Create it, run the daemons in it, and check with --cgroup-root on the node.",
        )


class CgroupMissing(Fact, frozen=True):
    code = "cgroup-missing"
    severity = "error"

    cgroup: str
    folders: Sequence[str]

    def words(self) -> Words:
        return Words(
            self.cgroup,
            f"The kubelet would not start: there is no {some(self.folders)}.",
            "Create it at boot.",
        )


class HardMemoryLimit(Fact, frozen=True):
    code = "hard-memory-limit"

    cgroup: str

    def words(self) -> Words:
        return Words(
            self.cgroup,
            "Enforcement makes the reservation a hard memory limit: at a peak above it, the "
            "kernel kills the daemons in this cgroup.",
            "Prefer --enforce-cpu-only (kubelet 1.32 or later), or measure for much longer.",
        )


class ReservationExceedsNode(Fact, frozen=True):
    code = "reservation-exceeds-node"
    severity = "error"

    node: str
    excess: Resources

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"The reservation is {describe(self.excess)} more than the node has, so its kubelet "
            "would not start.",
            "Use a larger node.",
        )


class ReservationUnsafe(Fact, frozen=True):
    code = "reservation-unsafe"
    severity = "error"

    node: str
    withheld: Resources
    allocatable: Resources
    requested: Resources

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"Reserving {describe(self.withheld)} leaves {describe(self.allocatable)}, and its "
            f"pods request {describe(self.requested)}. A restarted kubelet would reject some of "
            "them.",
            f"Free {describe(self.requested - self.allocatable)} of requests on it first.",
        )


class AlreadyWithheld(Fact, frozen=True):
    code = "safety-unknown"

    node: str
    withheld: Resources
    excess: Resources

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"It already withholds {describe(self.withheld)}. If that stays beside the new "
            f"reservation, its pods request {describe(self.excess)} too much.",
            "Its /configz would tell: allow `get` on nodes/proxy, or add configz-NODE.json.",
        )


class SafetyNotChecked(Fact, frozen=True):
    code = "safety-unknown"

    lacking: Literal["nodes", "pods"]

    def words(self) -> Words:
        return Words(
            "cluster",
            f"Its {self.lacking} could not be listed, so the reservation may not be safe to apply.",
            f"Use credentials that may list {self.lacking}, or a dump that holds them.",
        )


class ReservationUnknown(Fact, frozen=True):
    """Without an `error`, there was nothing to derive it from."""

    code = "reservation-unknown"
    severity = "info"

    pool: str
    error: str | None = None

    def words(self) -> Words:
        why = (
            f"It cannot be derived: {self.error}."
            if self.error
            else "There is no history of its nodes' own use."
        )
        return Words(
            f"pool {self.pool}",
            f"No reservation is proposed for it. {why}",
            "Give a Prometheus, or set reserve.kube_reserved to what `kuberoom reserve derive` "
            "gives.",
        )
