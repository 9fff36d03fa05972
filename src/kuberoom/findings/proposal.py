"""What a change of requests does to a workload, and why it may have no patch."""

from collections.abc import Sequence
from typing import Literal

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import some
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import describe_amount

NoPatchCause = Literal["unknown-kind", "static-pod", "default-target"]


class NoPatch(Fact, frozen=True):
    code = "no-patch"
    severity = "info"
    workload: WorkloadKey
    cause: NoPatchCause

    def words(self) -> Words:
        messages = {
            "unknown-kind": f"Its pods are made from a {self.workload.kind}, whose fields are not "
            "known here.",
            "static-pod": "It is a static pod, whose manifest is a file on its node.",
            "default-target": "Its autoscaler's target must change too, and is a default that is "
            "not written down.",
        }
        return Words(str(self.workload), messages[self.cause], "Make the change by hand.")


class NotWritten(Fact, frozen=True):
    code = "not-written"
    no_patch: NoPatch

    def words(self) -> Words:
        subject, why, remedy = self.no_patch.words()
        return Words(subject, f"It was not changed. {why}", remedy)


class NotInFiles(Fact, frozen=True):
    code = "not-written"
    workload: str
    missing: str

    def words(self) -> Words:
        return Words(
            self.workload,
            f"It was not changed: {self.missing} must change too, and is not in these files.",
            "Add its file to SOURCE, or use --patches.",
        )


class NothingWritten(Fact, frozen=True):
    code = "not-written"
    paths: Sequence[str]

    def words(self) -> Words:
        message = "The proposal does not fit, so no file is edited."
        return Words(", ".join(self.paths), message, "Make room first.")


class InjectedContainers(Fact, frozen=True):
    code = "no-patch"
    severity = "info"
    workload: str
    containers: Sequence[str]

    def words(self) -> Words:
        message = f"The template does not hold {some(self.containers)}, which a webhook injects."
        return Words(self.workload, message, "Set those requests where the injector reads them.")


class ProposalRefused(Fact, frozen=True):
    code = "proposal-refused"
    workload: str
    refusals: Sequence[str]

    def words(self) -> Words:
        return Words(
            self.workload,
            "It was not changed, since the API server would refuse the pod: "
            f"{'; '.join(self.refusals)}.",
            "Change that limit, or set an override.",
        )


class QosChange(Fact, frozen=True):
    code = "qos-change"
    workload: str
    before: str
    after: str

    def words(self) -> Words:
        message = f"Its QoS class changes from {self.before} to {self.after}."
        remedy = "Recreate its pods, since a resize in place cannot change the class."
        if self.before == "Guaranteed":
            message += " It can then be evicted sooner, and loses any exclusive CPUs."
            remedy = "To stay Guaranteed, set each limit to its new request."
        return Words(self.workload, message, remedy)


class InitRequestKept(Fact, frozen=True):
    code = "init-sets-request"
    severity = "info"
    workload: str
    resource: str
    container: str

    def words(self) -> Words:
        return Words(
            self.workload,
            f"The pod's {self.resource} request comes from init container {self.container}, "
            "left as it is.",
            "Lower that container's request, if it needs less.",
        )


class HpaTarget(Fact, frozen=True):
    """Targets are in percent. `trigger` is the use of one pod at which it then scales."""

    code = "hpa-target"
    severity = "info"
    autoscaler: str
    current: int
    proposed: int
    resource: str
    trigger: int
    trigger_kept: bool

    def words(self) -> Words:
        at = f"{describe_amount(self.resource, self.trigger)} a pod"
        if self.current == self.proposed:
            return Words(
                self.autoscaler,
                f"Its target stays at {self.current}%, so with the new requests it scales at {at}.",
                "Check that it should scale at that use.",
            )
        nearest = "the closest possible, and it then scales"
        scales = "so that it still scales" if self.trigger_kept else nearest
        return Words(
            self.autoscaler,
            f"Its target goes from {self.current}% to {self.proposed}%, {scales} at {at}."
            + " Until then, pods may run above their requests." * (self.proposed > 100),
            "Change the target together with the requests.",
        )


class HpaStartsScaling(Fact, frozen=True):
    code = "hpa-starts-scaling"
    autoscaler: str
    resource: str
    trigger: int

    def words(self) -> Words:
        return Words(
            self.autoscaler,
            f"A missing request keeps it from measuring {self.resource} today. With the "
            f"proposal it scales at {describe_amount(self.resource, self.trigger)} a pod.",
            "Check that the target is the one that you want.",
        )
