"""A cluster that charts need before they are rendered, and SOURCE's namespaces only after."""

import functools
from collections.abc import Iterable

from msgspec.structs import replace

from kuberoom.formats.files import STDIN
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.listing import Scope
from kuberoom.load.cluster import kept_in_memory, load_cluster
from kuberoom.load.inputs import Cluster, as_paths
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress


class DeferredCluster:
    """It is read a second time only where the first read left out one of those namespaces."""

    def __init__(
        self,
        cluster: Cluster,
        namespace: str | None,
        settings: Settings,
        progress: Progress,
        scope: Scope,
    ) -> None:
        if namespace and STDIN in as_paths(cluster.paths):
            cluster = kept_in_memory(cluster, namespace, settings, progress)
        self._load = functools.partial(
            load_cluster, cluster, namespace, settings=settings, progress=progress
        )
        self._scope = scope
        self._snapshot: Snapshot | None = None

    def early(self) -> Snapshot:
        self._snapshot = self._snapshot or self._load(scope=self._scope)
        return self._snapshot

    def with_namespaces(self, namespaces: Iterable[str]) -> Snapshot:
        wanted, first = set(namespaces), self._snapshot
        if first:
            coverage = first.coverage
            partly = (
                coverage.only_in.get(kind, ()) for kind in {*coverage.only_in, *coverage.refused}
            )
            if all(wanted <= set(read) for read in partly):
                return first
        self._snapshot = self._load(scope=replace(self._scope, namespaces=tuple(sorted(wanted))))
        return self._snapshot
