"""`load_cluster`."""

from kuberoom.formats.settings import load_settings
from kuberoom.load.cluster import kept_in_memory
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.model.progress import Progress, silent


def load_cluster(
    cluster: Cluster | None = None,
    *,
    namespace: str | None = None,
    config: PathLike | None = None,
    progress: Progress = silent,
) -> Cluster:
    """Read a cluster now. Given the result, other functions answer without reading it again.

    It holds what `take_snapshot` would read: with `namespace`, a live cluster's pods of every
    namespace and the other objects of that one. To see later changes, load it again.
    """
    return kept_in_memory(cluster or Cluster(), namespace, load_settings(config), progress)
