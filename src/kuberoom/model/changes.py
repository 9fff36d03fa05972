"""One difference between two footprints."""

from kuberoom.model.report import Record


class Shift(Record, frozen=True):
    """A total that differs. None is a total with no bound."""

    profile: str
    scenario: str
    resource: str
    before: int | None
    after: int | None

    @property
    def grew(self) -> bool:
        return self.after is None or (self.before is not None and self.after > self.before)


class Change(Record, frozen=True):
    """A field of a workload that differs, counted in `resource`.

    None is a container or workload that is not there, or an autoscaler with no ceiling.
    """

    profile: str
    workload: str
    container: str | None
    field: str
    resource: str
    before: int | None
    after: int | None

    @property
    def grew(self) -> bool:
        if self.field == "maxReplicas" and None in (self.before, self.after):
            return self.after is None
        return (self.after or 0) > (self.before or 0)
