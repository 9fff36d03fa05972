"""Whether the nodes can take the requests that `rightsize` proposes."""

from msgspec.structs import replace

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import Finding
from kuberoom.quantity import describe_amount, format_amount


class FitUnchecked(Fact, frozen=True):
    code = "fit-unchecked"
    severity = "info"

    def words(self) -> Words:
        message = "The input has no nodes, so whether it fits was not checked."
        remedy = "Name a cluster that has nodes, or give their size with --node."
        return Words("the proposal", message, remedy)


class ProposalTooLarge(Fact, frozen=True):
    code = "unschedulable"
    severity = "error"
    container: str
    resource: str
    proposed: int
    largest: int

    def words(self) -> Words:
        return Words(
            self.container,
            f"The proposed {describe_amount(self.resource, self.proposed)} fits on no node: the "
            f"largest has {format_amount(self.resource, self.largest)} allocatable.",
            "Add a larger node, spread the load over more replicas, or set an override.",
        )


def as_before(finding: Finding) -> Finding:
    """An error that the current requests have too, and so is no fault of the proposal."""
    message = f"As with the current requests: {finding.message}"
    return replace(finding, severity="warning", message=message)
