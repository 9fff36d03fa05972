"""The flags that size requests, laid over the settings."""

from kuberoom.analysis.rightsize.policies import chosen_policy
from kuberoom.analysis.rightsize.settings import LONGEST_WINDOW, SHORTEST_WINDOW, RightsizeSettings
from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings
from kuberoom.load.prometheus import Prometheus
from kuberoom.model.settings import Seconds


def with_window(settings: RightsizeSettings, prometheus: Prometheus) -> RightsizeSettings:
    if prometheus.window is None:
        return settings
    if not SHORTEST_WINDOW <= prometheus.window <= LONGEST_WINDOW:
        raise InputError("--window must be from 1m to 366d, as in 7d")
    return settings.with_flags(window=Seconds(prometheus.window))


def with_sizing_flags(
    settings: Settings,
    prometheus: Prometheus,
    policy: str | None,
    memory_limits: bool | None = None,
) -> Settings:
    """An unknown policy is refused here, before any long read."""
    sizing = with_window(settings.rightsize, prometheus)
    sizing = sizing.with_flags(policy=policy, memory_limits=memory_limits)
    chosen_policy(sizing)
    return settings.with_flags(rightsize=sizing)
