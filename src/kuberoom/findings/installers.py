"""Findings about the block that `embed` keeps in installer scripts."""

from collections.abc import Sequence

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import plural, some

_REMEDY = "Change kuberoom.toml or the records, never the block, and run embed without --check."


class BlockMissing(Fact, frozen=True):
    code = "block-missing"
    severity = "error"

    script: str

    def words(self) -> Words:
        return Words(self.script, "It has no kuberoom block.", "Run embed without --check.")


class BlockLagging(Fact, frozen=True):
    code = "block-lagging"
    severity = "error"

    behind: Sequence[str]
    current: Sequence[str]

    def words(self) -> Words:
        return Words(
            some(self.behind),
            f"It differs from {some(self.current)}: the installers would size nodes differently.",
            _REMEDY,
        )


class ConstantDrifted(Fact, frozen=True):
    code = "block-drifted"
    severity = "error"

    script: str
    line: int
    name: str
    found: str | None
    wanted: str

    def words(self) -> Words:
        found = "missing" if self.found is None else self.found or "blank"
        return Words(
            f"{self.script}:{self.line}",
            f"{self.name} is {found}, but should be {self.wanted}.",
            _REMEDY,
        )


class LinesDrifted(Fact, frozen=True):
    code = "block-drifted"
    severity = "error"

    script: str
    line: int
    present: Sequence[str]
    wanted: Sequence[str]

    def words(self) -> Words:
        present, wanted = self.present, self.wanted
        if not present:
            message = f"It lacks {plural(len(wanted), 'line')}, from `{wanted[0].strip()}`."
        elif not wanted:
            message = (
                f"It has {plural(len(present), 'line')} too many, from `{present[0].strip()}`."
            )
        elif present[0].strip() == wanted[0].strip():
            message = f"The spacing of `{wanted[0].strip()}` was changed."
        else:
            message = f"`{present[0].strip()}` should be `{wanted[0].strip()}`."
        return Words(f"{self.script}:{self.line}", message, _REMEDY)


class SignatureBroken(Fact, frozen=True):
    code = "signature-broken"

    script: str

    def words(self) -> Words:
        return Words(self.script, "Its signature no longer matches the script.", "Sign it again.")


class NoRecords(Fact, frozen=True):
    code = "no-records"
    severity = "info"

    def words(self) -> Words:
        return Words(
            "settings",
            "No platform has a record, so the scripts reserve nothing and warn at install time.",
            "Run `kuberoom reserve measure`, and list the record under [reserve].",
        )
