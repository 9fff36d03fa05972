"""The ways in which a budget is short."""

from abc import abstractmethod
from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import Finding, some
from kuberoom.model.resources import Amounts, Resources
from kuberoom.quantity import Units


class InUnits(Fact, frozen=True):
    """A fact whose amounts `budget` gives in millicores and Mi, and a review in cores and GiB."""

    @abstractmethod
    def words(self, units: Units = Units.KUBERNETES) -> Words: ...

    def finding_in(self, units: Units) -> Finding:
        return Finding(self.code, self.severity, *self.words(units))


class Short(InUnits, frozen=True):
    """`pool` is empty for the whole cluster. With no remedy of its own, it gets the budget's."""

    pool: str
    amount: Resources

    @property
    def subject(self) -> str:
        return f"pool {self.pool}" if self.pool else "cluster"

    def clause(self, units: Units) -> str:
        """For use inside a sentence about the budget."""
        return f"{self.subject if self.pool else 'the cluster'} is {units.short(self.amount)}"


def _unless_as_reported(at_worst: Resources, units: Units) -> str:
    return f"It is {units.short(at_worst)}, unless each node really has what it reports."


class DependsOnSharedMachine(Short, frozen=True):
    code = "depends-on-shared-machine"

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        message = _unless_as_reported(self.amount, units)
        return Words(self.subject, message, "Give the machine's size with --vm.")


class PoolShort(Short, frozen=True):
    code = "pool-short"

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        message = f"It is {units.short(self.amount)}, unless some of its pods go to other pools."
        return Words(self.subject, message, "Add a node to it, or let them go there.")


class RequestsExceedAllocatable(Short, frozen=True):
    """`at_worst` takes a shared machine of unknown size to be as small as it can be."""

    code = "requests-exceed-allocatable"
    severity = "error"
    at_worst: Resources
    refused: Resources

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        message = (
            "Even with one peak at a time, requests exceed allocatable by "
            f"{units.both(self.refused)}, so the scheduler will refuse pods."
        )
        if self.amount != self.at_worst:
            message += f" {_unless_as_reported(self.at_worst, units)}"
        elif self.amount != self.refused:
            message += f" The machines are {units.short(self.amount)}."
        return Words(self.subject, message, "")


class MachineShort(Short, frozen=True):
    code = "machine-short"
    severity = "error"
    at_worst: Resources
    shared: bool
    above_requests: bool = False

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        why = "the nodes share a machine" if self.shared else "the host uses part of the nodes"
        loss = f"they cannot all get what they request, because {why}"
        if self.above_requests:
            loss = "when scaled out they use more than they request, and cannot all get it"
        message = (
            f"The scheduler will accept the pods, but {loss}: {units.both(self.amount)} is missing."
        )
        if self.amount != self.at_worst:
            message += f" {_unless_as_reported(self.at_worst, units)}"
        return Words(self.subject, message, "")


class RoomOutOfReach(Short, frozen=True):
    code = "room-out-of-reach"
    severity = "error"
    behind_taints: Resources
    tainted_pools: Sequence[str]

    def clause(self, units: Units) -> str:
        return f"the cluster is {units.short(self.amount)} on untainted nodes"

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        return Words(
            self.subject,
            f"{units.both(self.behind_taints)} of what is left is on the tainted nodes of "
            f"{some(self.tainted_pools)}. The other nodes are {units.short(self.amount)}.",
            "Add untainted nodes, or set `pool` on the lines whose pods tolerate the taints.",
        )


class UseExceedsCapacity(Short, frozen=True):
    code = "use-exceeds-capacity"
    severity = "error"
    used: Amounts

    def words(self, units: Units = Units.KUBERNETES) -> Words:
        message = (
            f"At their busiest the pods used {units.both(self.used)}. With the host's use that is "
            f"{units.both(self.amount)} more than the nodes have for them, whatever they request."
        )
        return Words(self.subject, message, "")
