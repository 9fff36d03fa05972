"""Findings about the files of a folder that gave no objects."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import Finding, FindingWithFiles, Severity, plural, some

_WHY_SKIPPED = {
    "other": "it holds no Kubernetes objects",
    "hidden": "it is hidden",
    "copy": "its name marks a backup or an example",
    "invalid": "it does not parse, and shows no Kubernetes objects",
    "redacted": "redaction broke it, and it shows no pods, nodes or quotas",
    "special": "it is a broken link or no regular file",
}


class SkippedFile(NamedTuple):
    path: str
    why: Literal["other", "hidden", "copy", "invalid", "redacted", "special"]


class FilesSkipped(Fact, frozen=True):
    code = "files-skipped"
    severity = "info"

    side: Literal["SOURCE", "cluster"]
    files: Sequence[SkippedFile]

    def words(self) -> Words:
        names = some((file.path for file in self.files), most=2)
        message = f"Skipped {plural(len(self.files), 'file')}: {names}."
        return Words(self.side, message, "Nothing to do. --explain lists each with its reason.")

    def finding(self, severity: Severity | None = None) -> Finding:
        files = tuple(f"{file.path}: {_WHY_SKIPPED[file.why]}" for file in self.files)
        return FindingWithFiles(self.code, severity or self.severity, *self.words(), files)


class NotRead(Fact, frozen=True):
    """A file that probably stands for pods. Each of these makes the verdict unknown."""

    code = "file-not-read"

    path: str


class NeedsRendering(NotRead, frozen=True):
    sort: str

    def words(self) -> Words:
        return Words(
            self.path,
            f"It is {self.sort} and probably makes pods, which are not counted.",
            "Render it, and name the output and the other manifests instead of this folder.",
        )


class WorkloadWithoutKind(NotRead, frozen=True):
    def words(self) -> Words:
        message = "It holds a pod template in an object with no kind, which is not counted."
        return Words(self.path, message, "Add apiVersion and kind, or move it out of this folder.")


class RecordsFailure(NotRead, frozen=True):
    def words(self) -> Words:
        message = "It records a request to the API server that failed, so objects may be missing."
        return Words(self.path, message, "Dump them again, or remove this file.")
