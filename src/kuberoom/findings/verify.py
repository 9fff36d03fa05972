"""Findings from comparing a running node with its kubelet configuration file."""

from collections.abc import Mapping, Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import some
from kuberoom.quantity import format_quantity

_RESTART = (
    "Check that the kubelet loads this file, that no later drop-in or flag overrides it, and "
    "that it was restarted."
)


class ReservationMismatch(Fact, frozen=True):
    """`undeclared` has the kubelet's reservations that the file lacks, by field."""

    code = "reservation-mismatch"
    severity = "error"

    node: str
    resource: str
    declared: int
    withheld: int
    undeclared: Mapping[str, str]

    def words(self) -> Words:
        name = self.resource
        extra = some(f"{field}.{name} {value}" for field, value in self.undeclared.items())
        also = f" The kubelet also has {extra}, which the file lacks." if extra else ""
        return Words(
            f"Node/{self.node}",
            f"Capacity minus allocatable is {format_quantity(name, self.withheld)} of {name}, and "
            f"the file declares {format_quantity(name, self.declared)}.{also}",
            _RESTART,
        )


class ConfigzMismatch(Fact, frozen=True):
    """Each difference is a key, its value in the file, and its value in the kubelet."""

    code = "configz-mismatch"
    severity = "error"

    node: str
    differences: Sequence[tuple[str, str, str | None]]

    def words(self) -> Words:
        changed = (
            f"{key} is {live or 'unset'}, not {text}" for key, text, live in self.differences
        )
        return Words(f"Node/{self.node}", f"In its /configz, {'; '.join(changed)}.", _RESTART)


class ThresholdsLost(Fact, frozen=True):
    code = "thresholds-lost"

    node: str
    signals: Sequence[str]

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"Its evictionHard lacks {some(self.signals, 4)}, so those limits no longer evict "
            "pods.",
            "A flag or the main file replaces all thresholds: use a drop-in, or state them all.",
        )


class CgroupMismatch(Fact, frozen=True):
    code = "cgroup-mismatch"
    severity = "error"

    node: str
    file: str
    expected: int
    found: int

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"{self.file} holds {self.found}, and the file implies {self.expected}.",
            _RESTART,
        )


class CgroupNotChecked(Fact, frozen=True):
    code = "cgroup-not-checked"
    severity = "info"

    nodes: Sequence[str]

    def words(self) -> Words:
        return Words(
            some(self.nodes),
            "The pods' cgroup can be seen only on the node, and was not checked.",
            "Run this on the node, or give --cgroup-root.",
        )


class NoCapacity(Fact, frozen=True):
    code = "unreadable"

    node: str
    resource: str

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}", f"It reports no {self.resource} capacity.", "Wait for its kubelet."
        )


class ConfigzUnreadable(Fact, frozen=True):
    code = "unreadable"

    node: str
    error: str | None

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            f"Its /configz could not be read: {self.error}.",
            "It needs `get` on nodes/proxy, or configz-NODE.json beside a dump.",
        )


class CgroupUnreadable(Fact, frozen=True):
    code = "unreadable"

    node: str
    file: str

    def words(self) -> Words:
        return Words(f"Node/{self.node}", f"{self.file} could not be read.", "Check --cgroup-root.")
