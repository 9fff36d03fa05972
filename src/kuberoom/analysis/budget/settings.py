"""The `[budget]` settings."""

from typing import Annotated, Literal

from msgspec import Meta

from kuberoom.errors import InputError
from kuberoom.model.report import some
from kuberoom.model.resources import Resources
from kuberoom.model.settings import Bytes, Millicores, Section

RESOURCES = ("cpu", "memory")
STEADY, HOST, SURGE, AUTOSCALER, CRONJOBS = "steady", "host", "surge", "autoscaler", "cronjobs"
DERIVED = (STEADY, HOST, SURGE, AUTOSCALER, CRONJOBS)

Counts = Literal["requests", "use"]
Name = Annotated[str, Meta(pattern=r"\S")]

# The scenarios of `fit` that the lines correspond to are accepted as their names too.
_OTHER_NAMES = {"rollout": SURGE, "autoscale": AUTOSCALER, "jobs": CRONJOBS}
_DEFAULT_GROUPS = {SURGE: "disruptive", AUTOSCALER: "disruptive"}


def derived_name(text: str) -> str:
    name = _OTHER_NAMES.get(text.lower(), text.lower())
    if name not in DERIVED:
        raise InputError(f"{text!r} is not a derived line; they are {some(DERIVED, len(DERIVED))}")
    return name


class Item(Section, frozen=True):
    """A declared line. With `pods`, it is that many equal pods, which must also find nodes."""

    name: Name
    cpu: Millicores | None = None
    memory: Bytes | None = None
    group: str | None = None
    proposed: Resources | None = None
    replaces: str | None = None
    counts: Counts | None = None
    pool: str | None = None
    pods: Annotated[int, Meta(gt=0, le=10**6)] | None = None

    def __post_init__(self) -> None:
        if self.cpu is None and self.memory is None and not self.proposed:
            raise InputError(f"the line {self.name!r} needs cpu or memory")
        if others := sorted(set(self.proposed or ()) - set(RESOURCES)):
            raise InputError(f"proposed: a budget has cpu and memory, and not {some(others)}")
        if self.replaces is not None:
            derived_name(self.replaces)

    @property
    def replaced(self) -> str | None:
        return None if self.replaces is None else derived_name(self.replaces)

    @property
    def counted_as(self) -> Counts:
        return self.counts or ("use" if self.replaced == HOST else "requests")

    def amounts(self, *, proposed: bool) -> Resources:
        now = {"cpu": int(self.cpu or 0), "memory": int(self.memory or 0)}
        return Resources({**now, **(self.proposed or {})} if proposed else now)


class BudgetSettings(Section, frozen=True):
    """`groups` regroups derived lines, and `ceilings` are part of the proposal."""

    item: tuple[Item, ...] = ()
    groups: dict[str, str] = {}
    ceilings: dict[str, Annotated[int, Meta(gt=0)]] = {}
    pool_label: str | None = None

    def __post_init__(self) -> None:
        for name in self.groups:
            derived_name(name)

    def group_of(self, line: str) -> str:
        stated = {derived_name(name): group for name, group in self.groups.items()}
        return (_DEFAULT_GROUPS | stated).get(line, "")
