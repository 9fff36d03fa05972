"""The `comparison` of `report.json`."""

from kuberoom.analysis.budget.report import Conclusion
from kuberoom.model.report import Record
from kuberoom.model.resources import Amounts


class Shift(Record, frozen=True):
    """A figure in the earlier review and in this one. None is a workload that one of them lacks."""

    name: str
    earlier: Amounts | None
    now: Amounts | None


class Mention(Record, frozen=True):
    code: str
    subject: str


class Comparison(Record, frozen=True):
    """`caveats` say why the two may not be alike. `applied` are earlier proposals now in force."""

    taken_at: str
    conclusion: Conclusion
    caveats: tuple[str, ...]
    figures: tuple[Shift, ...]
    workloads: tuple[Shift, ...]
    applied: tuple[str, ...]
    new_findings: tuple[Mention, ...]
    gone_findings: tuple[Mention, ...]
