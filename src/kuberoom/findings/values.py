"""Why a proposal was not written as Helm values."""

from collections.abc import Sequence
from typing import Literal

from kuberoom.findings.fact import Fact, Words

NotSetCause = Literal["no-value", "shared", "side-effect", "with-autoscaler"]


class ValueNotSet(Fact, frozen=True):
    """`key` is the value behind the field, and `other` a field that it changes too."""

    code = "no-value"
    owner: str
    field: str
    proposed: str
    cause: NotSetCause
    key: str
    other: str

    def words(self) -> Words:
        effect = f"gives the wrong {self.other}" if self.other else "makes the chart fail to render"
        why, remedy = {
            "no-value": (
                "no value was found that controls it",
                "Add a value for it to the chart, or remove the --set or patch that overrides it.",
            ),
            "shared": (
                f"{self.key} also sets {self.other}, which should differ",
                "Give each its own value in the chart, or set that one to the largest.",
            ),
            "side-effect": (f"setting {self.key} {effect}", "Make the change by hand."),
            "with-autoscaler": (
                "a request or target that its autoscaler also depends on cannot be set",
                "Change the requests and the target together.",
            ),
        }[self.cause]
        return Words(self.owner, f"{self.field} is not set to {self.proposed}: {why}.", remedy)


class AppNotEdited(Fact, frozen=True):
    code = "not-written"
    app: str
    cause: Literal["no-file", "shared-base", "unproved", "secret"]
    values: Sequence[str]
    file: str = ""
    other: str = ""

    def words(self) -> Words:
        why = {
            "no-file": "It is generated, or no file holds it under this name.",
            "shared-base": f"{self.file} is also part of {self.other}.",
            "unproved": f"With {self.file} edited, SOURCE would differ from the proposal.",
            "secret": "A whole list would be copied, and it may come from a Secret.",
        }[self.cause]
        return Words(
            self.app, f"It was not changed. {why}", f"Set these values: {', '.join(self.values)}."
        )
