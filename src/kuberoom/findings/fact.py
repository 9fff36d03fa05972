"""What all findings have in common."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

from msgspec import Struct

from kuberoom.model.report import Finding, Severity


class Words(NamedTuple):
    subject: str
    message: str
    remedy: str


class Fact(Struct, frozen=True):
    """Something found. Its fields are names and figures, and `code` is its released name."""

    code: ClassVar[str]
    severity: ClassVar[Severity] = "warning"

    @abstractmethod
    def words(self) -> Words:
        """What it is about, what is so, and what to do."""

    def finding(self, severity: Severity | None = None) -> Finding:
        """The form that reports hold."""
        return Finding(self.code, severity or self.severity, *self.words())
