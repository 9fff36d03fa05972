"""`compute_allocatable`."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from kuberoom.analysis.reserve.allocatable import AllocatableReport, assess, on_platform
from kuberoom.errors import InputError
from kuberoom.findings.kubelet import DropInSkipped, FlagsNotRead
from kuberoom.formats.kubelet.config import drop_in_files, flags_layer, read_kubelet_file
from kuberoom.formats.settings import load_settings
from kuberoom.kube.kubelet.config import Layer, load_config
from kuberoom.kube.kubelet.flags import FLAGS, split_flag
from kuberoom.load.inputs import PathLike, as_paths
from kuberoom.model.report import Finding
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
    arguments = _one_flag_each(as_paths(kubelet_args))
    flags = dict(map(split_flag, arguments))
    if kubelet_config is not None and "config" in flags:
        raise InputError("give the main file once: --kubelet-config, or --kubelet-arg=--config")
    main_path = flags.get("config", kubelet_config)
    applied, skipped = drop_in_files(
        [*as_paths(drop_ins), *filter(None, [flags.get("config-dir")])]
    )
    main, layers = on_platform(
        capacity,
        platform,
        None if main_path is None else read_kubelet_file(main_path),
        [read_kubelet_file(path) for path in applied],
    )
    if "pods" in capacity and platform is None:
        layers = [*_pods_layer(capacity["pods"], main), *layers]
    loaded = load_config(main, layers, flags_layer(arguments))
    notes = [*_skipped_files(skipped), *_unread_flags(list(flags))]
    return assess(capacity, loaded, notes, compare=compare, explain=explain)


def _parse_node(node: str) -> tuple[Resources, str | None]:
    pairs = parse_pairs(node, "--node")
    platform = pairs.pop("platform", None)
    pairs.pop("count", None)
    capacity = parse_resources(pairs, "--node", required=("cpu", "memory"), parser=parse_supply)
    if not (capacity.cpu and capacity.memory):
        raise InputError("--node: cpu and memory must be above 0")
    return capacity, platform


def _one_flag_each(arguments: Sequence[str]) -> list[str]:
    """A command line may be pasted whole, as one argument."""
    return [flag for text in arguments for flag in re.split(r"[\s\\]+(?=--[a-z])", text.strip())]


def _pods_layer(pods: int, main: Layer | None) -> list[Layer]:
    """`pods=` stands for maxPods where the kubelet's own settings do not state it."""
    stated = main is not None and main.values.get("maxPods")
    return [] if stated else [Layer("--node", {"maxPods": pods})]


def _skipped_files(paths: Sequence[Path]) -> Iterator[Finding]:
    for path in paths:
        yield DropInSkipped(str(path)).finding()


def _unread_flags(names: Sequence[str]) -> Iterator[Finding]:
    others = [name for name in names if name not in {*FLAGS, "config", "config-dir"}]
    for name in others:
        if near := difflib.get_close_matches(name, FLAGS, n=1, cutoff=0.88):
            raise InputError(f"--kubelet-arg: there is no --{name}; did you mean --{near[0]}?")
    if others:
        yield FlagsNotRead(others).finding()
