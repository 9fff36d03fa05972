"""Volumes that pods cannot share, and volumes whose place is not known."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import StopsWorkload
from kuberoom.model.report import plural, some
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import format_quantity

RECREATE = "strategy.type: Recreate"
_SHARE = "Use a ReadWriteMany claim, a StatefulSet with a claim for each pod, or pod affinity."


class MayMultiAttach(Fact, frozen=True):
    """`is_shared` if its pods need the claim together even when no upgrade is under way."""

    code = "multi-attach"
    workload: WorkloadKey
    claims: tuple[str, ...]
    is_shared: bool

    def words(self) -> Words:
        claims = f"the ReadWriteOnce claim {some(self.claims)}"
        if self.is_shared:
            message = f"Its pods share {claims}, so those on a second node will not start."
            return Words(str(self.workload), message, _SHARE)
        return Words(
            str(self.workload),
            f"Its rolling update starts a new pod while the old one holds {claims}. If the new "
            "pod lands on another node, the upgrade hangs on a Multi-Attach error.",
            f"Set {RECREATE}.",
        )


class _MultiAttach(StopsWorkload, frozen=True):
    code = "multi-attach"
    claim: str

    def brief(self) -> str:
        return f"Multi-Attach error on {self.workload.key.name}"


class StuckOnMultiAttach(_MultiAttach, frozen=True):
    holder: str
    node: str

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The upgrade hangs on a Multi-Attach error. The new pod can be scheduled on "
            f"{self.node}, the ReadWriteOnce claim {self.claim} is attached to {self.holder}, and "
            "the old pod there may not stop before a new one is ready.",
            f"Set {RECREATE}.",
        )


class AttachedElsewhere(_MultiAttach, frozen=True):
    nodes: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The pods that use the ReadWriteOnce claim {self.claim} are scheduled on "
            f"{plural(len(self.nodes), 'node')} ({some(self.nodes)}). It attaches to one, and the "
            "pods on the others hang on a Multi-Attach error.",
            _SHARE,
        )


class StorageOvercommitted(Fact, frozen=True):
    code = "storage-overcommitted"
    storage_class: str
    needed: int
    free: int

    def words(self) -> Words:
        needed, free = (format_quantity("storage", size) for size in (self.needed, self.free))
        return Words(
            f"StorageClass/{self.storage_class}",
            f"The new claims need {needed} together, and its driver reports {free} in all. The "
            "scheduler checks each claim on its own, so the last ones may not be provisioned.",
            "Ask for less storage, or free some.",
        )


class NotProvisionedYet(Fact, frozen=True):
    code = "unknown-volume"
    workload: WorkloadKey
    claim: str
    storage_class: str

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The claim {self.claim} is still unbound, though its class {self.storage_class} binds "
            "at once. Its pod is not scheduled until a volume is made.",
            f"See why none was: kubectl describe pvc {self.claim} -n {self.workload.namespace}.",
        )


class MayBeMadeElsewhere(Fact, frozen=True):
    code = "unknown-volume"
    workload: WorkloadKey
    claim: str
    storage_class: str
    places: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The class {self.storage_class} makes the volume for {self.claim} before the pod is "
            f"scheduled, and may make it in {some(self.places)}, where the pod has no node.",
            "Use a class with volumeBindingMode: WaitForFirstConsumer.",
        )


class AnyOfEqualVolumes(Fact, frozen=True):
    code = "unknown-volume"
    claims: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            some(self.claims),
            "An Immediate claim is bound to any of several equal volumes before its pod is "
            "placed, and with some of them a pod has no node.",
            "Use a class with volumeBindingMode: WaitForFirstConsumer.",
        )
