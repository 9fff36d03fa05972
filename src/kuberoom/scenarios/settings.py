"""The `[jobs]` settings."""

from kuberoom.model.settings import Seconds, Section


class JobSettings(Section, frozen=True):
    """How long CronJob runs take. `durations` maps NAME or NAMESPACE/NAME, with wildcards."""

    durations: dict[str, Seconds] = {}
    default_duration: Seconds | None = None
