"""Findings about following a repository and rendering its charts."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.files import NotRead
from kuberoom.model.report import plural, some

_LOWER_BOUND = "so the totals are a lower bound"


class Missing(NamedTuple):
    """Something that an app needs from elsewhere. `origin` is where it comes from, if known."""

    sort: Literal["chart", "repository", "variable", "values"]
    name: str
    origin: str = ""

    def __str__(self) -> str:
        label = "the values in" if self.sort == "values" else self.sort
        return f"{label} {self.name}" + (f" (from {self.origin})" if self.origin else "")

    def flag(self) -> str:
        if self.sort == "values":
            return f"a readable copy of {self.name}"
        name = {"chart": "--chart", "repository": "--repo", "variable": "--var"}[self.sort]
        return f"{name} {self.name}={'VALUE' if self.sort == 'variable' else 'PATH'}"


def how_to_supply(missing: Sequence[Missing]) -> str:
    flags = ", ".join(dict.fromkeys(one.flag() for one in missing))
    pullable = any(one.sort == "chart" and one.origin for one in missing)
    return f"Give {flags}." + (" Or let helm fetch charts with --pull." if pullable else "")


def _how_to_ignore(app: str) -> str:
    return f' To leave an app out, put its name, as in "{app}", in footprint.ignore.'


class SourcesMissing(NotRead, frozen=True):
    """One finding for all apps. `path` is the first of them."""

    code = "uncounted-pods"

    apps: Sequence[str]
    missing: Sequence[Missing]
    is_app: bool

    def words(self) -> Words:
        several = len(self.apps) > 1
        whose = f"The pods of {some(self.apps)}" if several else "Its pods"
        return Words(
            plural(len(self.apps), "app") if several else self.path,
            f"{whose} are not all counted, {_LOWER_BOUND}. Not found locally: "
            f"{'; '.join(map(str, self.missing))}.",
            how_to_supply(self.missing) + _how_to_ignore(self.path) * self.is_app,
        )


class NotRendered(NotRead, frozen=True):
    code = "uncounted-pods"

    cause: str
    is_app: bool

    def words(self) -> Words:
        return Words(
            self.path,
            f"It could not be rendered in full, {_LOWER_BOUND}: {self.cause.rstrip('.')}.",
            "Correct that, or render it yourself and give the output in its place."
            + _how_to_ignore(self.path) * self.is_app,
        )


class Contested(NotRead, frozen=True):
    """`path` is the object's key."""

    code = "defined-twice"

    first: str
    last: str

    def words(self) -> Words:
        return Words(
            self.path,
            f"{self.first} and {self.last} define it differently, and nothing says which of them "
            "is applied. Only the later is counted.",
            "If they are for different clusters, ask about each alone. Otherwise rename one.",
        )


class OtherChartVersion(Fact, frozen=True):
    code = "chart-version-differs"

    chart: str
    wanted: str
    given: str

    def words(self) -> Words:
        return Words(
            f"chart {self.chart}",
            f"The repository asks for version {self.wanted}, and --chart gave {self.given}.",
            "Give that version, or use --pull.",
        )


class UpgradeNotRendered(Fact, frozen=True):
    code = "upgrade-render"
    severity = "info"

    chart: str
    cause: str

    def words(self) -> Words:
        return Words(
            self.chart,
            f"It does not render as an upgrade, so it is counted as installed: {self.cause}",
            "If it looks up a password in the cluster, give any value for that with --set.",
        )


class LargerOnUpgrade(Fact, frozen=True):
    code = "upgrade-render"
    severity = "info"

    workload: str

    def words(self) -> Words:
        return Words(
            self.workload,
            "Its chart makes it larger on an upgrade than on an install. The larger is counted.",
            "To count the install alone, pipe in the output of `helm template`.",
        )
