"""What the API server answered to a dry run, or why it was not asked."""

from kuberoom.findings.admission import listed_changes
from kuberoom.findings.fact import Fact, Words
from kuberoom.model.mutation import Mutation
from kuberoom.model.workload import WorkloadKey

_WITHOUT = "so it is judged without a dry run"


class ServerMutates(Fact, frozen=True):
    code = "mutated-pods"
    severity = "info"
    workload: WorkloadKey
    mutation: Mutation

    def words(self) -> Words:
        message = f"In a dry run, the API server gave its pod {listed_changes(self.mutation)}."
        return Words(str(self.workload), message, "")


class WebhookFails(Fact, frozen=True):
    code = "admission-unknown"
    workload: WorkloadKey
    said: str

    def words(self) -> Words:
        message = f'No pod can be created while a webhook fails: "{self.said}".'
        return Words(str(self.workload), message, "Repair the webhook, and run this again.")


class DryRunForbidden(Fact, frozen=True):
    code = "no-dry-run"
    namespace: str

    def words(self) -> Words:
        return Words(
            f"Namespace/{self.namespace}",
            "You may not create pods here, which a dry run needs, so webhooks and policies were "
            "not checked.",
            "Apply deploy/optional-dry-run.yaml in this namespace, and bind it.",
        )


class NotAnswered(Fact, frozen=True):
    code = "no-dry-run"
    workload: WorkloadKey
    said: str

    def words(self) -> Words:
        message = f'The API server said "{self.said}", {_WITHOUT}.'
        return Words(str(self.workload), message, "Run this again once that has changed.")


class NeedsApplying(Fact, frozen=True):
    code = "no-dry-run"
    workload: WorkloadKey
    kind: str

    def words(self) -> Words:
        message = f"SOURCE has a {self.kind} that the cluster does not have yet, {_WITHOUT}."
        return Words(str(self.workload), message, f"Apply the {self.kind} first.")


class NoTemplate(Fact, frozen=True):
    code = "no-dry-run"
    workload: WorkloadKey

    def words(self) -> Words:
        message = f"The input lacks its full pod template, {_WITHOUT}."
        return Words(
            str(self.workload), message, "Give its controller's manifest as SOURCE, in YAML."
        )
