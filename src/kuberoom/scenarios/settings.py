"""The `[jobs]`, `[drain]` and `[[pool]]` settings."""

from typing import Annotated

from msgspec import Meta

from kuberoom.model.settings import Seconds, Section


class JobSettings(Section, frozen=True):
    """How long CronJob runs take. `durations` maps NAME or NAMESPACE/NAME, with wildcards."""

    durations: dict[str, Seconds] = {}
    default_duration: Seconds | None = None


class DrainSettings(Section, frozen=True):
    """A dump of a cluster that has no disruption budgets looks like one that left them out."""

    no_disruption_budgets: bool = False


_CountOrPercent = Annotated[int, Meta(ge=0)] | Annotated[str, Meta(pattern=r"^(100|[0-9]{1,2})%$")]


class PoolSettings(Section, frozen=True):
    """What the cluster does not say of one node pool."""

    name: Annotated[str, Meta(pattern=r"\S")]
    max_nodes: Annotated[int, Meta(ge=0, le=10**6)] | None = None
    sizes: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    max_surge: _CountOrPercent | None = None
    max_unavailable: _CountOrPercent | None = None
