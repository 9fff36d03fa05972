"""`explain_pending`."""

from collections.abc import Sequence

from kuberoom.analysis.why.explain import why_report
from kuberoom.analysis.why.report import WhyReport
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.kube.build.listing import EVERYTHING
from kuberoom.load.cluster import load_cluster
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.namespace import require_namespace
from kuberoom.model.progress import Progress, silent
from kuberoom.simulator.order import TooMuchWorkError


def explain_pending(
    names: str | Sequence[str] = (),
    cluster: Cluster | None = None,
    *,
    namespace: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> WhyReport:
    """Why pods are Pending or are not being created, and what would get them a node.

    `names` are pods, or workloads as in "deploy/api". With none, all are looked at, in `namespace`
    if one is given.
    """
    cluster, settings = cluster or Cluster(), load_settings(config)
    with collector_paused():
        snapshot = load_cluster(
            cluster, namespace, settings=settings, progress=progress, scope=EVERYTHING
        )
        require_namespace(snapshot, namespace)
        try:
            return why_report(snapshot, namespace, as_paths(names), explain, progress)
        except TooMuchWorkError:
            raise InputError("too many constrained pods are waiting to place one by one") from None
