"""How a caller names manifests and clusters. Importing this module is cheap."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class HelmOptions:
    """How to render charts: Helm's `--values` files, its `--set` expressions, the release name."""

    values: Sequence[PathLike] = ()
    set_values: Sequence[str] = ()
    release: str | None = None


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """Which cluster to ask about. With no arguments, the kubeconfig's current context.

    `paths` are snapshots, dumps or folders, and `nodes` are sizes like "cpu=4,memory=16Gi".
    `selector` picks nodes by label. `vm` is the real machine under nodes that share one.
    """

    paths: Sequence[PathLike] = ()
    nodes: Sequence[str] = ()
    kubeconfig: PathLike | None = None
    context: str | None = None
    as_user: str | None = None
    as_groups: Sequence[str] = ()
    request_timeout: float = 30
    selector: str | None = None
    vm: str | None = None

    @property
    def is_live(self) -> bool:
        return not (self.paths or self.nodes)

    @property
    def is_named(self) -> bool:
        """Whether the caller pointed at a cluster, rather than leaving it to the default."""
        return bool(self.paths or self.nodes or self.kubeconfig or self.context)


def as_paths(paths: PathLike | Sequence[PathLike]) -> list[str]:
    """Accept one path where several may be given."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [os.fspath(path) for path in several]
