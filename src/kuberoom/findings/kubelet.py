"""Findings about a kubelet's configuration, and the files that hold it."""

from collections.abc import Mapping, Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import some

_WRITE_AGAIN = "Run this again without --check, then restart the kubelet or recreate the node."


class NothingReserved(Fact, frozen=True):
    code = "nothing-reserved"

    node: str

    def words(self) -> Words:
        return Words(
            f"Node/{self.node}",
            "Allocatable memory equals capacity: nothing is reserved, so pods are promised what "
            "the kubelet and the runtime need.",
            "Run kuberoom reserve measure, then reserve derive, and apply its configuration.",
        )


class DaemonSetNotGuaranteed(Fact, frozen=True):
    code = "daemonset-not-guaranteed"

    workload: str

    def words(self) -> Words:
        return Words(
            self.workload,
            "This system DaemonSet runs among the pods, where no reservation protects it, and can "
            "use more memory than the scheduler holds for it.",
            "Give each container a memory request that covers its peak, and an equal memory limit.",
        )


class NoMemoryThreshold(Fact, frozen=True):
    code = "no-memory-threshold"

    subject: str

    def words(self) -> Words:
        return Words(
            self.subject,
            "There is no hard memory.available threshold, so the kernel's OOM killer acts before "
            "the kubelet evicts anything.",
            "Set evictionHard memory.available; `kuberoom reserve derive` gives a value.",
        )


class AllocatableAssumed(Fact, frozen=True):
    code = "platform-assumed"
    severity = "info"

    origin: str

    def words(self) -> Words:
        return Words(
            self.origin,
            "Allocatable is assumed from the platform's published rule, and not read from a "
            "node. Real capacity is also below a machine's nominal size.",
            "For exact figures, use a real node, or its capacity and saved /configz.",
        )


class KubeletRefusesFile(Fact, frozen=True):
    code = "kubelet-refuses"
    severity = "error"

    file: str
    cause: str

    def words(self) -> Words:
        return Words(
            self.file, f"The kubelet would not load this file: {self.cause}.", "Correct the file."
        )


class KubeletRefusesField(Fact, frozen=True):
    """`cause` and `remedy` are those of the validation rule that it breaks."""

    code = "kubelet-refuses"
    severity = "error"

    field: str
    origin: str | None
    cause: str
    remedy: str

    def words(self) -> Words:
        return Words(
            f"{self.field} in {self.origin}" if self.origin else self.field,
            f"The kubelet would not start: {self.cause}.",
            self.remedy,
        )


class ReservedCpusOverride(Fact, frozen=True):
    code = "reserved-cpus-override"
    severity = "info"

    def words(self) -> Words:
        return Words(
            "reservedSystemCPUs",
            "It replaces the cpu of both kubeReserved and systemReserved.",
            "Remove those two values.",
        )


class NoMainFile(Fact, frozen=True):
    code = "eviction-defaults-dropped"

    def words(self) -> Words:
        return Words(
            "--kubelet-config",
            "None was given, so these figures are for a kubelet with no main file. It gets no "
            "default thresholds, and nothing evicts pods before the disk is full.",
            "Give the kubelet's main file, or name a platform: --node ...,platform=kubeadm.",
        )


class EvictionDefaultsDropped(Fact, frozen=True):
    code = "eviction-defaults-dropped"

    origin: str

    def words(self) -> Words:
        return Words(
            self.origin,
            "Nothing evicts pods before the disk is full. One threshold in the main file, or in "
            "a flag, replaces all the defaults.",
            "State nodefs.available and imagefs.available too, or set yours in a drop-in over a "
            "main file that has no evictionHard.",
        )


class MergeIgnoredInDropIn(Fact, frozen=True):
    code = "setting-ignored"

    file: str

    def words(self) -> Words:
        return Words(
            self.file,
            "mergeDefaultEvictionSettings has no effect in a drop-in.",
            "Set it in the main configuration file.",
        )


class FieldMisspelled(Fact, frozen=True):
    code = "setting-ignored"

    origin: str
    field: str
    nearest: str

    def words(self) -> Words:
        return Words(
            self.origin,
            f"The kubelet has no field {self.field}, and ignores it.",
            f"Did you mean {self.nearest}?",
        )


class DropInSkipped(Fact, frozen=True):
    code = "setting-ignored"

    file: str

    def words(self) -> Words:
        return Words(
            self.file,
            "The kubelet skips a drop-in whose name does not end in .conf.",
            "Rename it, if it is one.",
        )


class NewDropInMisnamed(Fact, frozen=True):
    code = "setting-ignored"

    file: str

    def words(self) -> Words:
        return Words(
            self.file,
            "In its --config-dir the kubelet skips a file that is not named *.conf, and as its "
            "--config this one would drop the disk thresholds.",
            "Name it *.conf, or use --emit kubeadm for a main file.",
        )


class FlagOverridesMap(Fact, frozen=True):
    code = "setting-ignored"

    file: str
    flag: str

    def words(self) -> Words:
        return Words(
            self.file,
            f"It also passes the kubelet --{self.flag}, which replaces that whole map.",
            "Remove the flag.",
        )


class FlagsNotRead(Fact, frozen=True):
    code = "flag-not-read"
    severity = "info"

    flags: Sequence[str]

    def words(self) -> Words:
        return Words(
            some(f"--{flag}" for flag in self.flags),
            "It does not affect allocatable, so it was not checked.",
            "Nothing to do.",
        )


class ValueDrifted(Fact, frozen=True):
    code = "drift"
    severity = "error"

    file: str
    key: str
    wanted: str
    found: str | None

    def words(self) -> Words:
        found = "missing" if self.found is None else self.found
        return Words(
            self.file, f"{self.key} is {found}, and should be {self.wanted}.", _WRITE_AGAIN
        )


class FileUnusable(Fact, frozen=True):
    """Without the kubelet's `refusal`, there is nothing in the file to load."""

    code = "drift"
    severity = "error"

    file: str
    refusal: str | None = None

    def words(self) -> Words:
        return Words(self.file, f"{self.refusal or 'the file is missing or empty'}.", _WRITE_AGAIN)


class ValuesReplaced(Fact, frozen=True):
    code = "values-replaced"
    severity = "info"

    file: str
    old: Mapping[str, str]

    def words(self) -> Words:
        return Words(
            self.file,
            "; ".join(f"{key} was {value}" for key, value in self.old.items()) + ".",
            "To keep one, declare it under [reserve] and run this again.",
        )


class ThresholdsAssumed(Fact, frozen=True):
    code = "thresholds-assumed"
    severity = "info"

    target: str
    origin: str

    def words(self) -> Words:
        return Words(
            self.target,
            "This form replaces all hard thresholds, so it restates those for the disk. No "
            f"record holds the node's own; they come from {self.origin}.",
            "Compare them with the node's /configz, or use a drop-in.",
        )
