"""What preemption does to the pods of lower priority."""

from typing import NamedTuple

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import Obstacle
from kuberoom.findings.rejections import Rejection
from kuberoom.model.report import plural, some
from kuberoom.model.shortfall import Shortfall
from kuberoom.model.workload import Workload


class Victims(NamedTuple):
    """So many pods of one workload, and the nodes that they were taken off."""

    workload: Workload
    priority: int
    pods: int
    nodes: tuple[str, ...]

    def __str__(self) -> str:
        count = "" if self.workload.key.kind == "Pod" else f"{plural(self.pods, 'pod')} of "
        return f"{count}{self.workload} (priority {self.priority:,}, on {some(self.nodes)})"


class Preempts(Fact, frozen=True):
    """Every victim runs again, or has a negative priority."""

    code = "preempts-pods"
    preemptors: tuple[Workload, ...]
    victims: tuple[Victims, ...]

    def words(self) -> Words:
        message = f"To make room, the scheduler evicts {some(map(str, self.victims), 6)}."
        if all(victim.priority < 0 for victim in self.victims):
            remedy = "Nothing, if pods of negative priority are there to give way."
        else:
            message += " Those of priority 0 or more find room again."
            remedy = "Add room, or accept that those pods restart elsewhere."
        return Words(some(map(str, self.preemptors)), message, remedy)


class VictimsStranded(Obstacle, frozen=True):
    """`why` the first victim's replacement has no node is None where nothing replaces it."""

    code = "preempted-without-room"
    preemptors: tuple[Workload, ...]
    victims: tuple[Victims, ...]
    why: Rejection | None

    def words(self) -> Words:
        remedy = "Add room, or set preemptionPolicy: Never on its PriorityClass."
        return Words(some(map(str, self.preemptors)), str(self), remedy)

    def __str__(self) -> str:
        first = self.victims[0].workload.key.name
        after = f"{first} has no node: {self.why}" if self.why else f"nothing replaces {first}"
        listed = some(map(str, self.victims), 6)
        return f"To make room, the scheduler evicts {listed}. Afterwards, {after}."

    def brief(self) -> str:
        return f"it evicts {self.victims[0].workload}, which does not run again"

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return self.why.shortfalls if self.why else ()

    @property
    def blocked(self) -> Workload:
        return self.preemptors[0]


class PlaceholdersPending(Fact, frozen=True):
    code = "negative-priority-pending"
    severity = "info"
    workloads: tuple[Workload, ...]
    pods: int

    def words(self) -> Words:
        return Words(
            some(map(str, self.workloads)),
            f"There is no node for {plural(self.pods, 'pod')} of negative priority. Such pods "
            "are meant to give way, so the verdict is not affected.",
            "If they have to run, add room or give them a priority of 0 or more.",
        )
