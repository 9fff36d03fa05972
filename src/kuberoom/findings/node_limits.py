"""What a pass rests on, though the scheduler does not see to it or the input does not show it."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import some
from kuberoom.model.workload import WorkloadKey


class MayLandOnOtherSystem(Fact, frozen=True):
    code = "other-operating-system"
    workload: WorkloadKey
    system: str
    nodes: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The scheduler ignores spec.os, and may put its pods on {some(self.nodes)}, where "
            f"the kubelet rejects a {self.system} pod.",
            f"Add the nodeSelector kubernetes.io/os: {self.system}.",
        )


class TooFewAddresses(Fact, frozen=True):
    """The figures are those of the first node."""

    code = "pod-range-too-small"
    nodes: tuple[str, ...]
    addresses: int
    slots: int

    def words(self) -> Words:
        return Words(
            some(self.nodes),
            f"The podCIDR has {self.addresses:,} addresses for {self.slots:,} pod slots, and they "
            "can run out. If the network plugin allocates from it, the other pods never start.",
            f"Lower the kubelet's maxPods to {self.addresses:,}, or widen the nodes' podCIDR.",
        )


class DevicesNotCounted(Fact, frozen=True):
    code = "not-modelled"
    resources: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            some(self.resources),
            "It fits only with devices from a DeviceClass, which kuberoom does not count.",
            "Compare the requests with the free devices in kubectl get resourceslices.",
        )


class NeedsMaxUnavailable(Fact, frozen=True):
    code = "unknown-strategy"
    names: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            some(self.names),
            "The upgrade finishes only if a StatefulSet's maxUnavailable is honoured, as it is by "
            "default from Kubernetes 1.37, and the input does not give the version.",
            "Name a live cluster, or a dump whose nodes have a kubeletVersion.",
        )
