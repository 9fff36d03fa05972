"""What stands in the way of one wave of a review's changes."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import Cause, Obstacle
from kuberoom.model.report import plural, some
from kuberoom.model.workload import WorkloadKey


class ReservationOverfills(Obstacle, frozen=True):
    code = "reservation-unsafe"
    nodes: tuple[str, ...]

    def words(self) -> Words:
        message = "Pods that cannot move request more than the reservation would leave."
        return Words(some(self.nodes), message, "Free room there first.")

    def brief(self) -> str:
        return f"{plural(len(self.nodes), 'node')} would be too full"


class DrainFirst(Fact, frozen=True):
    code = "drain-first"
    nodes: tuple[str, ...]

    def words(self) -> Words:
        message = "Its pods would request more than is left, so some must move to other nodes."
        return Words(some(self.nodes), message, "Drain each node before its kubelet restarts.")


class PodsElsewhere(Cause, frozen=True):
    code = "pods-elsewhere"
    workloads: tuple[str, ...]

    def words(self) -> Words:
        message = "It also has pods on nodes that were not read, where its growth was not checked."
        return Words(some(self.workloads), message, "Review without -l.")

    def brief(self) -> str:
        return "some pods are on nodes that were not read"


class RestartByHand(Fact, frozen=True):
    code = "restart-by-hand"
    workload: WorkloadKey
    has_partition: bool

    def words(self) -> Words:
        if self.has_partition:
            message = "Its partition keeps pods at their old requests, whatever the patch says."
            return Words(str(self.workload), message, "Lower the partition to 0, and review again.")
        message = "A patch does not replace its pods, and later waves count on the new ones."
        return Words(str(self.workload), message, "Replace its pods yourself before the next wave.")
