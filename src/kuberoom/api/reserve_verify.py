"""`verify_reservation`."""

from collections.abc import Sequence

from kuberoom.analysis.reserve.kubelet import CgroupReading, Kubelet
from kuberoom.analysis.reserve.verify import VerifyReport, verify
from kuberoom.clients import cgroups
from kuberoom.clients.this_machine import is_this_node
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.kube.kubelet.config import RESERVING_MAPS, KubeletConfig
from kuberoom.load.inputs import Cluster, PathLike
from kuberoom.load.kubelet_file import open_form_file
from kuberoom.load.kubelets import load_kubelets
from kuberoom.model.progress import Progress, silent


def verify_reservation(
    file: PathLike,
    *,
    cluster: Cluster | None = None,
    node_names: Sequence[str] = (),
    cgroup_root: PathLike | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> VerifyReport:
    """Check that each node withholds exactly what `file` declares, and kept its other thresholds.

    `file` is in any form that `derive_reservation` emits. The pods' cgroup is checked too on the
    node where this runs, or for one node given its `cgroup_root`. What cannot be read is unknown.
    """
    settings, cluster = load_settings(config), cluster or Cluster()
    if cluster.nodes:
        raise InputError("--node describes no running kubelet; use `kuberoom allocatable` for it")
    layer = open_form_file(file, None, must_exist=True).declared()
    for cause in layer.refusals:
        raise InputError(f"{layer.origin}: the kubelet would not load it: {cause}")
    if not any(layer.values.get(field) for field in (*RESERVING_MAPS, "reservedSystemCPUs")):
        raise InputError(f"{layer.origin}: it declares no reservation and no hard threshold")
    root = None if cgroup_root is None else cgroups.cgroup_root(cgroup_root)
    kubelets, shared = load_kubelets(cluster, node_names, settings, progress)
    if root is not None and len(kubelets) > 1:
        raise InputError("--cgroup-root belongs to one node; choose it with --node-name")

    def reading(kubelet: Kubelet) -> CgroupReading:
        live = kubelet.config or KubeletConfig.of(layer.values)
        return cgroups.read_pods_cgroup(root or cgroups.MOUNT, live.cgroup_root, live.cgroup_driver)

    readings = {
        kubelet.node.name: reading(kubelet)
        for kubelet in kubelets
        if root is not None or (cluster.is_live and is_this_node(kubelet))
    }
    return verify(layer.origin, layer.values, kubelets, readings, shared, explain=explain)
