"""A report laid out for people, before it becomes terminal text or Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from kuberoom.model.report import AcceptedFinding, Derivation, Finding, plural
from kuberoom.quantity import describe

Tone = Literal["plain", "strong", "dim", "good", "warn", "bad"]

VERDICT_TONES: Mapping[str, Tone] = {"pass": "good", "fail": "bad", "unknown": "warn"}

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Text(Struct, frozen=True):
    """A paragraph, or a table cell with a tone."""

    text: str
    tone: Tone = "plain"


class Bar(Struct, frozen=True):
    """A table cell that shows how full something is."""

    used: int | None
    total: int | None

    @property
    def share(self) -> float | None:
        return self.used / self.total if self.used is not None and self.total else None

    @property
    def percent(self) -> str:
        """Never 100% while something is left, nor when there is too much."""
        if self.used is None or not self.total:
            return "-"
        whole = 100 * self.used // self.total
        return f"{max(whole, 101) if self.used > self.total else whole}%"


class Figure(Struct, frozen=True):
    """A table cell with an amount of the resource `name`. The table as a whole decides its unit."""

    name: str
    amount: int | None
    tone: Tone = "plain"
    signed: bool = False
    before: str = ""
    after: str = ""


Cell = str | Text | Bar | Figure


class Column(Struct, frozen=True):
    """A `wide` column is left out of the default table.

    The figures of an `exact` one are to be copied, and stay in millicores and Mi at any size.
    """

    title: str
    right: bool = False
    wide: bool = False
    exact: bool = False


class Table(Struct, frozen=True):
    """The default table shows the first `most` rows, and always the `total`."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    total: Sequence[Cell] | None = None
    most: int = 40


class Code(Struct, frozen=True):
    """Text to copy, shown as it is."""

    text: str
    language: str = ""
    title: str = ""


class Fields(Struct, frozen=True):
    """Sentences under a title, each after its label."""

    title: str
    fields: Sequence[tuple[str, str]]


Block = Text | Table | Code | Fields


class Page(Struct, frozen=True):
    """`headline` follows the verdict. `records` are the rows of `-o csv`, with exact integers.

    The report's findings and explanations are added by the writers. The default table leaves out
    info findings whose codes are `summarised`, since the blocks already give their gist. It
    names the warnings whose codes are `folded` in one line, since they are about other things.

    `listing` is the table that `--sort-by` orders and `--no-headers` prints. Errors follow the
    headline, and so does the `cause` of an unknown.
    """

    headline: str
    blocks: Sequence[Block] = ()
    records: Iterable[Mapping[str, object]] = ()
    summarised: frozenset[str] = frozenset()
    folded: frozenset[str] = frozenset()
    listing: Table | None = None
    cause: Finding | None = None

    def split(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
        """Those that go before the blocks, and those that go after."""
        first = [f for f in findings if f.severity == "error" or f == self.cause]
        return first, [f for f in findings if f.severity != "error" and f != self.cause]


def accepted_blocks(accepted: Iterable[AcceptedFinding]) -> Iterator[Text]:
    counts = Counter((finding.code, finding.reason) for finding in accepted)
    parts = (f"{plural(n, f'{code} finding')} ({reason})" for (code, reason), n in counts.items())
    if counts:
        yield Text(f"Accepted in the settings: {'; '.join(parts)}.", "dim")


def printable(text: str) -> str:
    """Escape control characters, so that a name from a cluster cannot steer a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def grouped(findings: Iterable[Finding]) -> Iterable[list[Finding]]:
    """Findings of one code and severity together, in the order in which each first appears."""
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.severity, finding.code), []).append(finding)
    return groups.values()


def derivation_lines(derivation: Derivation) -> Iterator[str]:
    """The subject with its result, then one line for each step."""
    result = derivation.result
    yield derivation.subject + ("" if result is None else f": {describe(result)}")
    for step in derivation.steps:
        amounts = "" if step.amounts is None else f": {describe(step.amounts)}"
        yield step.label + amounts + (f" ({step.basis})" if step.basis else "")
