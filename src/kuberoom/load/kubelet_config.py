"""A kubelet's settings, from a platform's preset, its files and its flags."""

import difflib
import re
from collections.abc import Iterator, Sequence

from kuberoom.analysis.reserve.allocatable import on_platform
from kuberoom.errors import InputError
from kuberoom.findings.kubelet import DropInSkipped, FlagsNotRead
from kuberoom.formats.kubelet.config import drop_in_files, flags_layer, read_kubelet_file
from kuberoom.kube.kubelet.config import Layer, Loaded, load_config
from kuberoom.kube.kubelet.flags import FLAGS, split_flag
from kuberoom.load.inputs import PathLike
from kuberoom.model.report import Finding
from kuberoom.model.resources import Resources


def load_kubelet_config(
    capacity: Resources,
    platform: str | None,
    kubelet_config: PathLike | None,
    drop_ins: Sequence[str],
    kubelet_args: Sequence[str],
) -> tuple[Loaded, list[Finding]]:
    """With a finding for each file and flag that was passed over."""
    arguments = _one_flag_each(kubelet_args)
    flags = dict(map(split_flag, arguments))
    if kubelet_config is not None and "config" in flags:
        raise InputError("give the main file once: --kubelet-config, or --kubelet-arg=--config")
    main_path = flags.get("config", kubelet_config)
    applied, skipped = drop_in_files([*drop_ins, *filter(None, [flags.get("config-dir")])])
    main, layers = on_platform(
        capacity,
        platform,
        None if main_path is None else read_kubelet_file(main_path),
        [read_kubelet_file(path) for path in applied],
    )
    if "pods" in capacity and platform is None:
        layers = [*_pods_layer(capacity["pods"], main), *layers]
    notes = [*(DropInSkipped(str(path)).finding() for path in skipped), *_unread_flags(list(flags))]
    return load_config(main, layers, flags_layer(arguments)), notes


def _one_flag_each(arguments: Sequence[str]) -> list[str]:
    """A command line may be pasted whole, as one argument."""
    return [flag for text in arguments for flag in re.split(r"[\s\\]+(?=--[a-z])", text.strip())]


def _pods_layer(pods: int, main: Layer | None) -> list[Layer]:
    """`pods=` stands for maxPods where the kubelet's own settings do not state it."""
    stated = main is not None and main.values.get("maxPods")
    return [] if stated else [Layer("--node", {"maxPods": pods})]


def _unread_flags(names: Sequence[str]) -> Iterator[Finding]:
    others = [name for name in names if name not in {*FLAGS, "config", "config-dir"}]
    for name in others:
        if near := difflib.get_close_matches(name, FLAGS, n=1, cutoff=0.88):
            raise InputError(f"--kubelet-arg: there is no --{name}; did you mean --{near[0]}?")
    if others:
        yield FlagsNotRead(others).finding()
