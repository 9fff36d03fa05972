"""A review's findings about its waves, about hygiene, and about what it could not see."""

from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import Verdict, plural, some
from kuberoom.model.settings import format_duration
from kuberoom.model.shortfall import Shortfall
from kuberoom.quantity import Units


class WaveUnsafe(Fact, frozen=True):
    """`placement` is the summary of the first scenario that has the wave's verdict."""

    code = "wave-unsafe"
    number: int
    name: str
    verdict: Verdict
    scenario: str
    placement: str

    def words(self) -> Words:
        judged = "does not fit" if self.verdict == "fail" else "is not shown to fit"
        return Words(
            f"wave {self.number} ({self.name})",
            f"It {judged} ({self.scenario}: {self.placement}).",
            "Settle that before you apply it; the order of changes has the details.",
        )


def too_large(shortfall: Shortfall) -> str:
    """Its `free` is the most that any node has allocatable."""
    name = shortfall.resource
    needed, most = (Units.PLAIN.both({name: n}) for n in (shortfall.needed, shortfall.free))
    there = f"the largest node for it has {most}" if shortfall.free else "no node for it has any"
    return f"a pod requests {needed}, and {there}"


class NoNodeSuits(Fact, frozen=True):
    """With no `shortfall`, it is the nodes' labels or taints that rule the pods out."""

    code = "no-node-suits"
    severity = "error"
    workload: str
    pods: int
    shortfall: Shortfall | None

    def words(self) -> Words:
        why, fix = "the nodes' labels or taints rule it out", "`kuberoom why` gives the fix."
        if self.shortfall:
            why, fix = too_large(self.shortfall), "Lower its request, or add a larger node."
        message = f"More nodes like today's would not help its {plural(self.pods, 'waiting pod')}"
        return Words(self.workload, f"{message}: {why}.", fix)


class FinishedPods(Fact, frozen=True):
    code = "finished-pods"
    severity = "info"
    namespace: str
    pods: int

    def words(self) -> Words:
        return Words(
            f"Namespace/{self.namespace}",
            f"It keeps {plural(self.pods, 'finished pod')}. Finished pods hold no capacity.",
            "Delete them, or set ttlSecondsAfterFinished on their Jobs.",
        )


class EmptyNamespace(Fact, frozen=True):
    code = "empty-namespace"
    severity = "info"
    namespace: str

    def words(self) -> Words:
        return Words(
            f"Namespace/{self.namespace}",
            "It has no pods, workloads or volume claims, and holds no capacity.",
            "Delete it, unless it keeps other objects, which were not read.",
        )


class UsageNotRead(Fact, frozen=True):
    code = "usage-not-read"

    def words(self) -> Words:
        return Words(
            "cluster",
            "No usage history was read, so requests are not compared with demand: nothing is "
            "known of over-requesting, under-requesting or throttling.",
            "Give --prometheus-url, --prometheus-service, --prometheus-discover or --usage.",
        )


class ShortWindow(Fact, frozen=True):
    code = "short-window"
    seconds: int
    under_a_day: bool

    def words(self) -> Words:
        return Words(
            "usage",
            f"The window is {format_duration(self.seconds)}, so it may miss the busiest "
            f"{'hour of a day' if self.under_a_day else 'day of a week'}.",
            "Review again with --window 7d or more.",
        )


class NothingToReview(Fact, frozen=True):
    code = "nothing-to-review"
    namespace: str

    def words(self) -> Words:
        message = "It has no workloads, so the review says nothing of any."
        return Words(f"Namespace/{self.namespace}", message, "Check the name after -n.")


class UndatedInput(Fact, frozen=True):
    code = "undated-input"
    severity = "info"

    def words(self) -> Words:
        return Words(
            "cluster",
            "The input does not say which cluster it is, or when it was read. The age of a pod is "
            "counted up to the newest pod's creation.",
            "Review the live cluster, or a file from `kuberoom snapshot`.",
        )


class TicketUnused(Fact, frozen=True):
    code = "ticket-unused"
    severity = "info"
    owners: Sequence[str]

    def words(self) -> Words:
        message = "No workload has this owner, so its ticket is not used."
        return Words(some(self.owners), message, "Check the spelling under [review.tickets].")
