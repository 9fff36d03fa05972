"""The `[review]` settings."""

from kuberoom.analysis.budget.settings import Name
from kuberoom.model.settings import Seconds, Section


class ReviewSettings(Section, frozen=True):
    """`owner_keys` are labels or annotations. `owners` maps workloads, and `tickets` owners."""

    title: str = "Capacity review"
    note: str = ""
    owner_keys: tuple[str, ...] = ()
    owners: dict[str, Name] = {}
    tickets: dict[str, Name] = {}
    stuck_after: Seconds = Seconds(3600)
