"""`compute_allocatable`."""

from collections.abc import Sequence

from kuberoom.analysis.reserve.allocatable import AllocatableReport, allocatable_report
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.load.inputs import PathLike, as_paths
from kuberoom.load.kubelet_config import load_kubelet_config
from kuberoom.model.resources import Resources, parse_pairs, parse_resources
from kuberoom.quantity import parse_supply


def compute_allocatable(
    node: str,
    *,
    kubelet_config: PathLike | None = None,
    drop_ins: PathLike | Sequence[PathLike] = (),
    kubelet_args: Sequence[str] = (),
    compare: bool = False,
    config: PathLike | None = None,
    explain: bool = False,
) -> AllocatableReport:
    """What a kubelet leaves for pods on a machine of capacity `node`, like "cpu=4,memory=16Gi".

    `node` may name a `platform`, whose preset then lies under the other settings.
    `kubelet_config` is the kubelet's `--config` file or a saved `/configz`, `drop_ins` are files
    or folders, and `kubelet_args` are flags such as "--kube-reserved=cpu=100m". `compare` adds
    every preset on the same machine. The verdict is "fail" if the kubelet would not start.
    """
    load_settings(config)
    capacity, platform = _parse_node(node)
    loaded, notes = load_kubelet_config(
        capacity, platform, kubelet_config, as_paths(drop_ins), as_paths(kubelet_args)
    )
    return allocatable_report(capacity, loaded, notes, compare=compare, explain=explain)


def _parse_node(node: str) -> tuple[Resources, str | None]:
    pairs = parse_pairs(node, "--node")
    platform = pairs.pop("platform", None)
    pairs.pop("count", None)
    capacity = parse_resources(pairs, "--node", required=("cpu", "memory"), parser=parse_supply)
    if not (capacity.cpu and capacity.memory):
        raise InputError("--node: cpu and memory must be above 0")
    return capacity, platform
