"""How a caller names manifests and clusters. Importing this module is cheap."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class HelmOptions:
    """How to render SOURCE.

    The first six are Helm's `--values`, `--set`, the release name, `--set-string`, `--set-json`
    and `--set-file`, for the charts that are named as sources. `kube_version` replaces the
    cluster's for every chart, and `api_versions` are added to its APIs.

    For Flux, Argo CD, Kustomize and helmfile: `charts` are paths by name and `repos` checkouts by
    URL; `pull` lets Helm fetch other charts; `variables` fill in `${NAME}`; and `environments`
    choose among destination clusters or a helmfile's environments.
    """

    values: Sequence[PathLike] = ()
    set_values: Sequence[str] = ()
    release: str | None = None
    set_strings: Sequence[str] = ()
    set_json: Sequence[str] = ()
    set_files: Sequence[str] = ()
    kube_version: str | None = None
    api_versions: Sequence[str] = ()
    charts: Mapping[str, PathLike] = field(default_factory=dict, hash=False)
    repos: Mapping[str, PathLike] = field(default_factory=dict, hash=False)
    pull: bool = False
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
    environments: Sequence[str] = ()


def sets_values(helm: HelmOptions) -> bool:
    """Whether it has anything that only a chart named as SOURCE can take."""
    sets = helm.set_values, helm.set_strings, helm.set_json, helm.set_files
    return bool(helm.values or helm.release or any(sets))


def without_values(helm: HelmOptions) -> HelmOptions:
    return replace(
        helm, values=(), set_values=(), release=None, set_strings=(), set_json=(), set_files=()
    )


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
