"""The answer of `why`."""

from typing import ClassVar, Literal

from kuberoom.model.report import Record, Report, Verdict

FixKind = Literal["change-pod", "uncordon", "add-nodes", "raise-ceiling", "raise-quota", "advice"]


class Fix(Record, frozen=True):
    """It `places` so many of the pods that wait with this one. Advice cannot be tried: None."""

    kind: FixKind
    description: str
    places: int | None = None


class WaitReason(Record, frozen=True):
    """It rules out so many `nodes` that no more lasting reason does."""

    rule: str
    message: str
    nodes: int = 0


class ClosestNode(Record, frozen=True):
    """`obstacles` is all that keeps the pod off it."""

    name: str
    obstacles: str


class WaitingPod(Record, frozen=True):
    """A pod, or under its workload's name `count` pods that are not `created`.

    The first of the `reasons` decides. `remedies` is None where none was searched for.
    """

    verdict: Verdict
    reasons: tuple[WaitReason, ...]
    remedies: tuple[Fix, ...] | None = ()
    closest: ClosestNode | None = None
    autoscaler: str | None = None
    namespace: str = ""
    name: str = ""
    workload: str = ""
    created: bool = True
    count: int = 1


class WhyReport(Report, frozen=True):
    kind: ClassVar[str] = "Why"

    pods: tuple[WaitingPod, ...]
    not_checked: tuple[str, ...] = ()
