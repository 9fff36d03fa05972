"""A review's findings about capacity that is held, wasted or lacking."""

from collections.abc import Mapping, Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.settings import format_duration
from kuberoom.quantity import both


class InitHoldsRoom(Fact, frozen=True):
    code = "init-sets-request"
    workload: str
    containers: Sequence[str]
    held: Resources
    running: Mapping[str, int]

    def words(self) -> Words:
        return Words(
            self.workload,
            f"Each pod holds {both(self.held)} for init container {some(self.containers)}, long "
            "after that has ended. The containers that keep running request "
            f"{both(self.running) if any(self.running.values()) else 'none'}.",
            "Lower the init container's request, and give the others what they use.",
        )


class _Missized(Fact, frozen=True):
    severity = "info"
    workload: str
    pods: int
    each: Resources

    def _words(self, direction: str, more: str = "") -> Words:
        who = "Its pod" if self.pods == 1 else f"Each of its {self.pods:,} pods"
        message = f"{who} requests {both(self.each)} {direction} than its use calls for.{more}"
        return Words(self.workload, message, "Set the proposed requests.")


class OverRequested(_Missized, frozen=True):
    code = "over-requested"

    def words(self) -> Words:
        return self._words("more")


class UnderRequested(_Missized, frozen=True):
    code = "under-requested"
    exceeded: Sequence[str]

    def words(self) -> Words:
        used_more = f" Container {some(self.exceeded)} used more than it requests."
        return self._words("less", used_more if self.exceeded else "")


def _or_growth(remedy: str, pools: Sequence[str]) -> str:
    grows = f"Pool {some(pools)} can grow: the budget says whether that is enough. If not: "
    return f"{grows}{remedy[0].lower()}{remedy[1:]}" if pools else remedy


class CeilingBeyondNodes(Fact, frozen=True):
    code = "ceiling-beyond-nodes"
    workload: str
    ceiling: int
    room_for: int
    growing_pools: Sequence[str] = ()

    def words(self) -> Words:
        return Words(
            self.workload,
            f"Its autoscaler may go to {plural(self.ceiling, 'pod')}, and today "
            f"the nodes have room for {self.room_for:,} at most.",
            _or_growth(
                "Lower the ceiling, correct its requests, or add nodes.", self.growing_pools
            ),
        )


class CeilingsTogether(Fact, frozen=True):
    code = "ceiling-beyond-nodes"
    autoscalers: int
    short: Resources
    growing_pools: Sequence[str] = ()

    def words(self) -> Words:
        return Words(
            plural(self.autoscalers, "autoscaler"),
            f"Each ceiling fits alone, but together they need {both(self.short)} more than is "
            "free.",
            _or_growth("Lower the ceilings, correct requests, or add nodes.", self.growing_pools),
        )


class PodsCannotRun(Fact, frozen=True):
    """`older_than` is in seconds, and None where the input does not give their age."""

    code = "pods-cannot-run"
    workload: str
    pods: int
    older_than: int | None
    reasons: Sequence[str]
    held: Resources

    def words(self) -> Words:
        age = "of unknown age"
        if self.older_than is not None:
            age = f"created over {format_duration(self.older_than)} ago"
        return Words(
            self.workload,
            f"{plural(self.pods, 'pod')}, {age}, cannot run ({some(self.reasons)}). "
            f"The scheduler still keeps {both(self.held.amounts())} for that.",
            "Repair the image or the crash, or scale it to zero.",
        )


class LatentRequests(Fact, frozen=True):
    code = "latent-requests"
    severity = "info"
    workload: str
    pods: int
    needed: Resources

    def words(self) -> Words:
        return Words(
            self.workload,
            f"It is at zero replicas, and needs {both(self.needed)} to start "
            f"{plural(self.pods, 'pod')}.",
            "Delete it if it is retired, or else keep room for it in the budget.",
        )


class PoolReservesNothing(Fact, frozen=True):
    code = "nothing-reserved"
    pool: str
    nodes: int
    host_use: Resources | None

    def words(self) -> Words:
        used = "was not measured" if self.host_use is None else f"uses {both(self.host_use)}"
        return Words(
            f"pool {self.pool}",
            f"On {plural(self.nodes, 'node')} the kubelet reserves nothing, so pods are "
            f"promised the whole machine. What runs outside them {used}.",
            "Set kubeReserved; `kuberoom reserve derive` gives the values.",
        )
