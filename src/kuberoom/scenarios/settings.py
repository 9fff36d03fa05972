"""The `[jobs]` and `[[pool]]` settings."""

from typing import Annotated

from msgspec import Meta

from kuberoom.model.settings import Seconds, Section


class JobSettings(Section, frozen=True):
    """How long CronJob runs take. `durations` maps NAME or NAMESPACE/NAME, with wildcards."""

    durations: dict[str, Seconds] = {}
    default_duration: Seconds | None = None


class PoolSettings(Section, frozen=True):
    """What the cluster does not say of one node pool."""

    name: Annotated[str, Meta(pattern=r"\S")]
    max_nodes: Annotated[int, Meta(ge=0)] | None = None
