"""What `nodes` could not add to its table."""

from kuberoom.findings.fact import Fact, Words


class UseUnknown(Fact, frozen=True):
    code = "use-unknown"

    def words(self) -> Words:
        return Words(
            "nodes",
            "Neither metrics-server nor a kubelet said what is in use.",
            "Install metrics-server and apply deploy/optional-metrics.yaml.",
        )
