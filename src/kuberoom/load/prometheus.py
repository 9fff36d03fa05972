"""How a caller names a Prometheus. Importing this module is cheap."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kuberoom.load.inputs import PathLike


@dataclass(frozen=True, kw_only=True)
class Prometheus:
    """Where usage history is kept: Prometheus, or a store with its API, like Thanos or Mimir.

    Give one of `url`, `service` ("NAMESPACE/NAME[:PORT][/PATH]", reached through the API server)
    and `discover`. `user` is "NAME:PASSWORD", `headers` are like "X-Scope-OrgID: team", and
    `cluster_label` is "[LABEL=]NAME", for a store of several clusters. `window` is in seconds.
    """

    url: str | None = field(default=None, repr=False)
    service: str | None = None
    discover: bool = False
    token: str | None = field(default=None, repr=False)
    token_file: PathLike | None = None
    user: str | None = field(default=None, repr=False)
    headers: Sequence[str] = field(default=(), repr=False)
    ca_file: PathLike | None = None
    cluster_label: str | None = None
    window: int | None = None

    @property
    def is_named(self) -> bool:
        """Whether the caller asked for Prometheus at all."""
        return bool(self.url or self.service or self.discover)
