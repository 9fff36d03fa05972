"""Findings of `plan`."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import Finding, Verdict, plural, some
from kuberoom.model.workload import WorkloadKey


class NoPoolSuits(Fact, frozen=True):
    code = "no-pool-suits"
    severity = "error"

    workload: WorkloadKey
    pods: int

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"No node that can be bought takes {plural(self.pods, 'pod')} of it, so the plan "
            "leaves that out.",
            "Check its requests, selectors, affinity and volumes, or allow more types and zones.",
        )


class SetAside(Fact, frozen=True):
    code = "scenario-set-aside"

    scenario: str
    verdict: Verdict
    reason: str

    def words(self) -> Words:
        why = "No purchase mends it" if self.verdict == "fail" else "The input cannot decide it"
        return Words(
            self.scenario,
            f"{why}, so the plan does not cover it: {self.reason}.",
            f"See `kuberoom fit --scenario {self.scenario}`, mend the cause, and plan again.",
        )


class AllocatableEstimated(Fact, frozen=True):
    code = "type-estimated"
    severity = "info"

    types: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            some(self.types),
            "No node of the cluster has this type, so its allocatable is an estimate.",
            "State allocatable_cpu, allocatable_memory and max_pods in the price list.",
        )


class RoomKeptForLargePods(Fact, frozen=True):
    code = "room-kept-for-large-pods"
    severity = "info"

    def words(self) -> Words:
        return Words(
            "steady",
            "The scheduler spreads small pods over all nodes, so every node must stay partly "
            "empty for the largest pods to find one.",
            "Try --allow taint, which keeps a few nodes for them and may cost much less.",
        )


class ZonesAssumed(Fact, frozen=True):
    code = "zones-assumed"

    zones: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            "--zone",
            f"Some pods must be spread over zones, so the plan assumes {some(self.zones)}.",
            "Name the real zones with --zone.",
        )


class NoMaximum(Fact, frozen=True):
    code = "no-pool-maximum"

    def words(self) -> Words:
        return Words(
            "autoscale",
            "The pools have no maximum, since no number of nodes was found that holds every "
            "autoscaler at its ceiling.",
            "See `kuberoom fit --scenario autoscale`.",
        )


class RemovalUnknown(Fact, frozen=True):
    code = "removal-unknown"

    cause: Finding

    def words(self) -> Words:
        message = f"It is not known whether more nodes can be removed. {self.cause.message}"
        return Words(self.cause.subject, message, self.cause.remedy)
